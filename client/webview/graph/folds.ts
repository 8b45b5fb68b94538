// Which groups are open. A large pipeline starts folded, and its long lists are cut into parts that fold as groups do.
import type { Graph } from '../../src/graph/messages';
import { contentsOf, type Entry, type GroupEntry, groupBy, outline } from '../../src/graph/outline';

/** The user's choices by group id; true is folded. */
export type Folds = Record<string, boolean>;

/** More nodes than this are slow to lay out, and too small to read. */
const MOST_NODES = 120;
/** A large pipeline starts with no more. */
const OVERVIEW_NODES = 30;
const PART_SIZE = 20;

export function isLarge({ tasks }: Graph): boolean {
  return tasks.length > MOST_NODES;
}

/** A folder that holds all there is would only be a frame around the picture. */
export function treeOf(graph: Graph): Entry[] {
  let top = outline(graph);
  while (top.length === 1 && top[0]?.type === 'group') top = top[0].children;
  return isLarge(graph) ? inParts(top, '') : top;
}

export function groupsIn(entries: Entry[]): GroupEntry[] {
  return entries.flatMap((entry) => (entry.type === 'group' ? [entry, ...groupsIn(entry.children)] : []));
}

/** The ids of the open groups. Those around `revealed` are open for as long as it is, unless the user folds them. */
export function openGroups(tree: Entry[], folds: Folds, revealed?: string): Set<string> {
  const fits = contentsOf(tree).tasks.length <= MOST_NODES;
  const byDefault = openWithin(tree, fits ? Infinity : OVERVIEW_NODES);
  const isOpen = ({ id, tasks }: GroupEntry) =>
    Object.hasOwn(folds, id) ? !folds[id] : byDefault.has(id) || tasks.includes(revealed ?? '');
  return new Set(
    groupsIn(tree)
      .filter(isOpen)
      .map(({ id }) => id),
  );
}

export function withRevealed(tree: Entry[], folds: Folds, task: string): Folds {
  const around = new Set(groupsIn(tree).flatMap(({ id, tasks }) => (tasks.includes(task) ? id : [])));
  return Object.fromEntries(Object.entries(folds).filter(([id, isFolded]) => !(isFolded && around.has(id))));
}

/** A group that is all there is stays open. */
export function allFolded(tree: Entry[]): Folds {
  const open = openWithin(tree, 0);
  return Object.fromEntries(groupsIn(tree).map(({ id }) => [id, !open.has(id)]));
}

/** In a large pipeline, as many levels as can be drawn. */
export function allUnfolded(tree: Entry[]): Folds {
  const fits = contentsOf(tree).tasks.length <= MOST_NODES;
  return Object.fromEntries([...openWithin(tree, fits ? Infinity : MOST_NODES)].map((id) => [id, false]));
}

/** Opens level after level, while that shows no more than `most` nodes. */
function openWithin(tree: Entry[], most: number): Set<string> {
  const open = new Set<string>();
  for (let shown = tree; ; ) {
    const groups = shown.filter((entry) => entry.type === 'group');
    const next = shown.flatMap((entry) => (entry.type === 'group' ? entry.children : entry));
    if (!groups.length || (shown.length > 1 && next.length > most)) return open;
    for (const { id } of groups) open.add(id);
    shown = next;
  }
}

function inParts(siblings: Entry[], parent: string): Entry[] {
  const entries = siblings.length > OVERVIEW_NODES ? runsOf(siblings).map(partOf) : siblings;
  return entries.map((entry) =>
    entry.type === 'group' ? { ...entry, children: inParts(entry.children, entry.id) } : entry,
  );

  function partOf(run: Entry[], index: number): Entry {
    const [first, last] = [run[0], run.at(-1)] as [Entry, Entry];
    if (first === last) return first;
    const name = `${first.name} … ${last.name}`;
    // No real id has a slash.
    return { ...contentsOf(run), type: 'group', id: `${parent}/${index}`, name, step: first.step };
  }
}

/** Stretches of the run order, so that no edge leads back to an earlier one: a step each if there are few steps. */
function runsOf(siblings: Entry[]): Entry[][] {
  const steps = [...groupBy(siblings, ({ step }) => step).values()];
  if (steps.length > 1 && steps.length <= PART_SIZE) return steps;
  const size = PART_SIZE * Math.ceil(siblings.length / PART_SIZE ** 2);
  return Array.from({ length: Math.ceil(siblings.length / size) }, (_, at) =>
    siblings.slice(at * size, (at + 1) * size),
  );
}
