import { memoized } from '../../../server/src/base';
import { coalesced, type PipelineRename, rekeyed } from '../../../server/src/run';
import { elapsedOf, type PanelRun, type RunKey, runKey, type Timed } from './runs';
import type { RunState, TaskProgress } from './states';

const GATHERING = 100;
const MAY_HAVE_COMMITTED: RunState[] = ['cancelled_late', 'cancel_unconfirmed', 'unfinished'];

/** How each task stands under its pipeline's current run id. The tree and the graph show it. */
export type TaskStates = ReturnType<typeof createTaskStates>;

export function createTaskStates() {
  const byRun = new Map<string, Map<string, Timed & { since: number }>>();
  const current = new Map<string, RunKey>();
  const listeners = new Set<(path: string) => void>();

  function isCurrent(run: RunKey): boolean {
    const { runId, environment } = current.get(run.path) ?? {};
    return runId === run.runId && environment === run.environment;
  }

  function under(run: RunKey | undefined): Map<string, TaskProgress> {
    const tasks = [...((run && byRun.get(runKey(run))) ?? [])];
    return new Map(tasks.map(([id, task]) => [id, { state: task.state, elapsed: elapsedOf(task, Date.now()) }]));
  }

  /** Changes that come close together are told once, since each redraws the tree. */
  const changesIn = memoized((path: string) => {
    const tell = () => {
      for (const listener of listeners) listener(path);
    };
    return coalesced(tell, () => GATHERING);
  });

  return {
    /** Like `of`, for any run id and environment. */
    under,
    /** By task id. A task that was never planned under the current run id is absent. */
    of: (path: string) => under(current.get(path)),
    /** The tasks whose last try under that run id may have committed, though it didn't succeed. */
    cutOffUnder: (run: RunKey): string[] =>
      [...(byRun.get(runKey(run)) ?? [])].flatMap(([id, { state, isCutOff }]) =>
        isCutOff || MAY_HAVE_COMMITTED.includes(state) ? id : [],
      ),
    rename(rename: PipelineRename): void {
      for (const [key, tasks] of [...byRun]) {
        const [path, runId, environment] = JSON.parse(key);
        if (path !== rename.from) continue;
        byRun.delete(key);
        byRun.set(runKey({ path: rename.to, runId, environment }), rekeyed(tasks, rename.tasks));
      }
      changesIn(rename.to).soon();
    },
    environmentOf: (path: string) => current.get(path)?.environment,
    /** Gives the `path` of a pipeline in which a state changed. */
    onDidChange(listener: (path: string) => void) {
      listeners.add(listener);
      return { dispose: () => void listeners.delete(listener) };
    },
    setCurrent(run: RunKey): void {
      if (isCurrent(run)) return;
      current.set(run.path, run);
      changesIn(run.path).soon();
    },
    /** Takes the states from a run, unless a later one has the same task. A part of a file says nothing of its task. */
    note(run: PanelRun): void {
      if (!run.selection) return;
      const tasks = byRun.get(runKey(run)) ?? new Map();
      byRun.set(runKey(run), tasks);
      const changed = run.tasks.filter(({ task, state }) => {
        const known = tasks.get(task);
        return !known || known.since < run.startedAt || (known.since === run.startedAt && known.state !== state);
      });
      for (const { task, state, startedAt, endedAt, isCutOff } of changed) {
        tasks.set(task, { state, startedAt, endedAt, isCutOff, since: run.startedAt });
      }
      if (changed.length && isCurrent(run)) changesIn(run.path).soon();
    },
  };
}
