// The runs that the panel can show.
import type { Selection } from '../../../server/src/run/events';
import type { Remedy } from '../connections';
import type { RunSummary, TaskSummary } from './messages';
import type { RunState } from './states';
import { createTranscript, limitsFor, type Transcript } from './transcript';

const RUNS_KEPT = 30;
const SIZE_KEPT = 40_000_000;

export interface Timed {
  state: RunState;
  /** Milliseconds since 1970. */
  startedAt?: number;
  endedAt?: number;
}

export interface Run extends Timed {
  id: number;
  /** The `path` of its pipeline. */
  path: string;
  dagId: string;
  title: string;
  runId: string;
  environment?: string;
  /** What running it again runs. Absent for a part of a file. */
  selection?: Selection;
  startedAt: number;
  /** In the plan's order. Never empty. */
  tasks: TaskRun[];
}

export interface TaskRun extends Timed {
  id: number;
  task: string;
  server?: string;
  source?: string;
  /** Of its last try. */
  sql?: string;
  transcript: Transcript;
  remedy?: Remedy;
}

let lastId = Date.now();

/** Runs and tasks share these numbers. They differ from the last window's, which the page may remember. */
export function nextId(): number {
  return ++lastId;
}

export function waitingTasks(ids: string[]): TaskRun[] {
  const limits = limitsFor(ids.length);
  return ids.map((task) => ({ id: nextId(), task, state: 'waiting', transcript: createTranscript(limits) }));
}

export function titleOf(selection: Selection, dagId: string): string {
  if (selection.kind === 'all') return dagId;
  if (selection.kind === 'resume') return `${dagId}, resumed`;
  if (selection.kind === 'group') return `Group ${selection.group}`;
  if (selection.kind === 'span') return `Selection in ${selection.file.split('/').at(-1)}`;
  const { tasks, upstream, downstream } = selection;
  const named = tasks.length > 1 ? `${tasks.length} tasks` : `${tasks[0]}`;
  return `${named}${upstream ? ' and upstream' : ''}${downstream ? ' and downstream' : ''}`;
}

/** Of runs listed newest first, those that are worth their memory. The newest always is. */
export function recentRuns(runs: Run[]): Run[] {
  let size = 0;
  return runs.slice(0, RUNS_KEPT).filter((run, index) => {
    const own = run.tasks.reduce((sum, { transcript, sql = '' }) => sum + transcript.size() + sql.length, 0);
    if (index > 0 && size + own > SIZE_KEPT) return false;
    size += own;
    return true;
  });
}

export function elapsedOf({ startedAt, endedAt }: Timed, now: number): number | undefined {
  return startedAt === undefined ? undefined : (endedAt ?? now) - startedAt;
}

export function summaryOfRun(run: Run, now: number): RunSummary {
  const { id, dagId, title, runId, state, startedAt } = run;
  return { id, dagId, title, runId, state, startedAt, elapsed: elapsedOf(run, now) };
}

export function summaryOfTask(run: TaskRun, now: number): TaskSummary {
  const { id, task, state, server, source, sql, remedy } = run;
  const elapsed = elapsedOf(run, now);
  return { id, task, state, elapsed, server, source, hasSql: sql !== undefined, remedy: remedy?.label };
}
