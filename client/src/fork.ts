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
