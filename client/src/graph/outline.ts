// The nesting, order and wording that the tree and the graph share.
import type { TaskView } from '../../../server/src/lsp/protocol';
import type { Graph } from './messages';

export type Entry = TaskEntry | GroupEntry;

export interface TaskEntry extends TaskView {
  kind: 'task';
  /** How many of its siblings run one after another before it. */
  step: number;
}

export type GroupEntry = Graph['groups'][number] & Problems & { kind: 'group'; children: Entry[] };

interface Problems {
  errors: number;
  warnings: number;
}

/** The top-level tasks and groups. Siblings come in run order, and a group has the problems of all that is in it. */
export function outline({ tasks, groups, edges }: Pick<Graph, 'tasks' | 'groups' | 'edges'>): Entry[] {
  const groupEntries = groups.map(
    (group): GroupEntry => ({ ...group, kind: 'group', children: [], errors: 0, warnings: 0 }),
  );
  const entries: Entry[] = [...groupEntries, ...tasks.map((task): TaskEntry => ({ ...task, kind: 'task', step: 0 }))];
  const groupById = new Map(groupEntries.map((group) => [group.id, group]));
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const parentOf = (entry: Entry) => groupById.get((entry.kind === 'task' ? entry.group : entry.parent) ?? '');
  const ancestry = (entry: Entry | undefined): Entry[] => (entry ? [...ancestry(parentOf(entry)), entry] : []);

  // An edge orders the two siblings at which the ancestries of its ends part.
  const upstream = new Map(entries.map((entry): [Entry, Entry[]] => [entry, []]));
  for (const edge of edges) {
    const from = ancestry(byId.get(edge.from));
    const to = ancestry(byId.get(edge.to));
    const fork = from.findIndex((entry, level) => entry !== to[level]);
    const [before, after] = [from[fork], to[fork]];
    if (before && after) upstream.get(after)?.push(before);
  }

  const depths = new Map<Entry, number>();
  function depth(entry: Entry): number {
    if (!depths.has(entry)) {
      depths.set(entry, 0); // Ends the walk around a cycle.
      depths.set(entry, Math.max(-1, ...(upstream.get(entry) ?? []).map(depth)) + 1);
    }
    return depths.get(entry) ?? 0;
  }

  const top: Entry[] = [];
  for (const entry of entries.toSorted((a, b) => depth(a) - depth(b))) {
    (parentOf(entry)?.children ?? top).push(entry);
    if (entry.kind === 'group') continue;
    entry.step = depth(entry);
    for (const group of ancestry(parentOf(entry))) {
      group.errors += entry.errors;
      group.warnings += entry.warnings;
    }
  }
  return top;
}

/** As in "2 errors, 1 warning"; empty when there is none. */
export function describeProblems({ errors, warnings }: Problems): string {
  return [errors && count(errors, 'error'), warnings && count(warnings, 'warning')].filter(Boolean).join(', ');
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** The task's trigger rule, unless it is the default. */
export function unusualRule({ triggerRule }: TaskView): string | undefined {
  return triggerRule === 'all_success' ? undefined : triggerRule;
}
