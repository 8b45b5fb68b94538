import type { Remedy } from '../connections';
import type { RunSummary } from './messages';
import type { Transcript } from './transcript';

const RUNS_KEPT = 30;
const SIZE_KEPT = 48_000_000;

/** One run of one task. */
export interface TaskRun extends Omit<RunSummary, 'elapsed' | 'remedy'> {
  /** The `path` of its pipeline. */
  path: string;
  endedAt?: number;
  transcript: Transcript;
  remedy?: Remedy;
}

/** Of runs listed newest first, those that are worth their memory. The newest always is. */
export function recentRuns(runs: TaskRun[]): TaskRun[] {
  let size = 0;
  return runs.slice(0, RUNS_KEPT).filter((run, index) => {
    size += run.transcript.size();
    return index === 0 || size <= SIZE_KEPT;
  });
}

export function summaryOf(run: TaskRun, now: number): RunSummary {
  const { id, dagId, task, name, runId, state, startedAt, server, source } = run;
  const elapsed = (run.endedAt ?? now) - startedAt;
  return { id, dagId, task, name, runId, state, startedAt, elapsed, server, source, remedy: run.remedy?.label };
}
