// How the upstream tasks of each task stand, at a cost that grows with the lists and not with the edges that they mean.
import { append, memoized } from '../../base';
import type { FinalState } from '../events';
import type { UpstreamCounts } from './trigger-rules';

interface Downstream {
  upstream: string[][];
  /** It counts each state once for each list in which that state occurs. A rule asks only for any or all. */
  counts: UpstreamCounts;
}

interface List<Task> {
  counts: Record<FinalState | 'unfinished', number>;
  waiters: Task[];
}

const NO_ENDS = { success: 0, skipped: 0, failed: 0, upstream_failed: 0 };

export function noUpstream(): UpstreamCounts {
  return { all: 0, ...NO_ENDS };
}

export function upstreamLists<Task extends Downstream>(tasks: Task[]) {
  const listsWith = new Map<string, List<Task>[]>();
  const listOf = memoized((ids: string[]) => {
    const list: List<Task> = { counts: { unfinished: ids.length, ...NO_ENDS }, waiters: [] };
    for (const id of ids) append(listsWith, id, list);
    return list;
  });
  for (const task of tasks) {
    for (const ids of task.upstream.filter(({ length }) => length > 0)) {
      listOf(ids).waiters.push(task);
      task.counts.all++;
    }
  }

  function count({ counts, waiters }: List<Task>, state: FinalState | 'unfinished', change: 1 | -1): Task[] {
    const occurred = counts[state] > 0;
    counts[state] += change;
    if (occurred === counts[state] > 0) return [];
    for (const task of waiters) {
      task.counts.all += change;
      if (state !== 'unfinished') task.counts[state] += change;
    }
    return waiters;
  }

  return {
    /** A task has ended, or ended anew. Gives the tasks whose counts that changes. */
    record: (id: string, before: FinalState | undefined, state: FinalState) =>
      (listsWith.get(id) ?? []).flatMap((list) =>
        count(list, state, 1).concat(count(list, before ?? 'unfinished', -1)),
      ),
    hasDownstream: (id: string, counts: (task: Task) => boolean) =>
      listsWith.get(id)?.some(({ waiters }) => waiters.some(counts)) ?? false,
  };
}
