import { type ChildProcess, fork } from 'node:child_process';

/** Starts one of our scripts, which speaks over IPC. */
export function forkScript(script: string, stderr: 'pipe' | 'ignore', signal?: AbortSignal): ChildProcess {
  return fork(script, {
    // On the desktop our executable is Electron, and our own flags may hold a debugger's port.
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    execArgv: [],
    stdio: ['ignore', 'ignore', stderr, 'ipc'],
    signal,
  });
}

/** Sends a script one job, and gives its answer. It rejects if the job fails or `signal` ends it. */
export function askScript<Result>(script: string, job: object, signal?: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const child = forkScript(script, 'ignore', signal);
    child.on('message', (reply: { result: Result } | { error: string }) =>
      'result' in reply ? resolve(reply.result) : reject(new Error(reply.error)),
    );
    child.on('error', reject);
    child.on('close', (status, cause) => reject(new Error(`Its process stopped unexpectedly (${cause ?? status}).`)));
    child.send(job);
  });
}
