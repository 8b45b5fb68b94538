// The nesting, order and wording that the tree and the graph share.

import { type Link, linksAt, sortTasks } from '../../../server/src/graph';
import type { EdgeView, TaskView } from '../../../server/src/lsp/protocol';
import type { Graph } from './messages';

export type Entry = TaskEntry | GroupEntry;

export interface TaskEntry extends TaskView, Ranked {
  type: 'task';
}

export type GroupEntry = Graph['groups'][number] & Ranked & Contents & { type: 'group' };

interface Ranked {
  /** How many of its siblings run one after another before it. */
  step: number;
}

interface Problems {
  errors: number;
  warnings: number;
}

interface Contents extends Problems {
  children: Entry[];
  /** The ids of the tasks in it, at any depth. */
  tasks: string[];
  hasUnknownTables: boolean;
}

/** The top-level tasks and groups. Siblings come in run order, and a group has the problems of all that is in it. */
export function outline({ tasks, groups, edges }: Pick<Graph, 'tasks' | 'groups' | 'edges'>): Entry[] {
  const entries: Entry[] = [
    ...groups.map((group): GroupEntry => ({ ...group, ...contentsOf([]), type: 'group', step: 0 })),
    ...tasks.map((task): TaskEntry => ({ ...task, type: 'task', step: 0 })),
  ];
  const parents = new Map(entries.map((entry) => [keyOf(entry), parentKey(entry)]));
  const steps = stepsOf(
    [...parents.keys()],
    edges.flatMap((edge) => siblingLinks(edge, parents)),
  );
  for (const entry of entries) entry.step = steps.get(keyOf(entry)) ?? 0;

  const siblings = groupBy(
    entries.toSorted((a, b) => a.step - b.step),
    parentKey,
  );
  const childrenOf = (parent: string): Entry[] =>
    (siblings.get(parent) ?? []).map((entry) =>
      entry.type === 'task' ? entry : { ...entry, ...contentsOf(childrenOf(keyOf(entry))) },
    );
  return childrenOf('');
}

export function contentsOf(children: Entry[]): Contents {
  return {
    children,
    tasks: children.flatMap((child) => (child.type === 'task' ? child.id : child.tasks)),
    errors: children.reduce((sum, { errors }) => sum + errors, 0),
    warnings: children.reduce((sum, { warnings }) => sum + warnings, 0),
    hasUnknownTables: children.some(({ hasUnknownTables }) => hasUnknownTables),
  };
}

/** A task and a group with one id are an error, but both are still shown. */
export function keyOf({ type, id }: Pick<Entry, 'type' | 'id'>): string {
  return `${type}:${id}`;
}

/** As in "2 errors, 1 warning"; empty when there is none. */
export function describeProblems({ errors, warnings }: Problems): string {
  return [errors && count(errors, 'error'), warnings && count(warnings, 'warning')].filter(Boolean).join(', ');
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en-US')} ${noun}${amount === 1 ? '' : 's'}`;
}

/** The task's trigger rule, unless it is the default. */
export function unusualRule({ triggerRule }: TaskView): string | undefined {
  return triggerRule === 'all_success' ? undefined : triggerRule;
}

/** The codicon and the words for each kind of task but a plain script. */
export const KINDS = {
  table: { icon: 'table', words: 'table model' },
  view: { icon: 'eye', words: 'view model' },
  check: { icon: 'checklist', words: 'check' },
  branch: { icon: 'git-branch', words: 'branch' },
  operator: { icon: 'extensions', words: 'other operator' },
} as const satisfies Record<Exclude<TaskView['kind'], 'script'>, unknown>;

export function kindOf({ kind }: TaskView) {
  return kind === 'script' ? undefined : KINDS[kind];
}

export function groupBy<Item, Key>(items: Iterable<Item>, by: (item: Item) => Key): Map<Key, Item[]> {
  const found = new Map<Key, Item[]>();
  for (const item of items) if (!found.get(by(item))?.push(item)) found.set(by(item), [item]);
  return found;
}

function parentKey(entry: Entry): string {
  const id = entry.type === 'task' ? entry.group : entry.parent;
  return id ? keyOf({ type: 'group', id }) : '';
}

/** An edge orders the siblings at which the ancestries of its ends part. */
function siblingLinks(edge: EdgeView, parents: Map<string, string>): Link[] {
  const byParent = (ids: string[]) => {
    const keys = new Set(ids.map((id) => keyOf({ type: 'task', id })));
    for (const key of keys) keys.add(parents.get(key) || key);
    return groupBy(keys, (key) => parents.get(key));
  };
  const link = (from: string[], to: string[]): Link[] =>
    from.length && to.length ? [{ from: { tasks: from }, to: { tasks: to }, reasons: [] }] : [];
  const targets = byParent(edge.to);
  return [...byParent(edge.from)].flatMap(([parent, from]) => {
    const to = targets.get(parent) ?? [];
    const ends = new Set(to);
    const shared = new Set(from.filter((key) => ends.has(key)));
    const apart = (keys: string[]) => keys.filter((key) => !shared.has(key));
    return [...link(apart(from), to), ...link([...shared], apart(to))];
  });
}

function stepsOf(keys: string[], links: Link[]): Map<string, number> {
  const incoming = linksAt(links, 'to');
  const steps = new Map<string, number>();
  const reached = new Map<Link, number>();
  const stepAfter = (link: Link): number => {
    const step = reached.get(link) ?? link.from.tasks.reduce((most, key) => Math.max(most, steps.get(key) ?? 0), 0) + 1;
    reached.set(link, step);
    return step;
  };
  for (const key of sortTasks(keys, links).order) {
    steps.set(
      key,
      (incoming.get(key) ?? []).reduce((most, link) => Math.max(most, stepAfter(link)), 0),
    );
  }
  return steps;
}
