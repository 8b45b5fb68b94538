import type { OutputJob, OutputResults } from '../../../server/src/lsp';
import { forkScript } from '../fork';

/** Runs one job in the process at `script`. It rejects if the job fails or `signal` ends it. */
export function runOutputJob<Action extends OutputJob['action']>(
  script: string,
  job: OutputJob & { action: Action },
  signal?: AbortSignal,
): Promise<OutputResults[Action]> {
  return new Promise((resolve, reject) => {
    const child = forkScript(script, 'ignore', signal);
    child.on('message', (reply: { result: OutputResults[Action] } | { error: string }) =>
      'result' in reply ? resolve(reply.result) : reject(new Error(reply.error)),
    );
    child.on('error', reject);
    child.on('close', (status, cause) => reject(new Error(`The generator stopped unexpectedly (${cause ?? status}).`)));
    child.send(job);
  });
}
