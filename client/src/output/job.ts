import type { OutputJob, OutputResults } from '../../../server/src/lsp';
import { askScript } from '../fork';

/** Runs one job in the process at `script`. It rejects if the job fails or `signal` ends it. */
export function runOutputJob<Action extends OutputJob['action']>(
  script: string,
  job: OutputJob & { action: Action },
  signal?: AbortSignal,
): Promise<OutputResults[Action]> {
  return askScript(script, job, signal);
}
