// Which groups are open. A large pipeline starts folded.
import type { GraphView } from '../../src/graph/messages';
import { contentsOf, type GroupEntry, type OutlineEntry, outline } from '../../src/graph/outline';
import { inParts, isLarge, MOST_NODES, OVERVIEW_NODES } from '../../src/graph/parts';

/** The user's choices by group id; true is folded. */
export type Folds = Record<string, boolean>;

/** More tasks take too long to lay out, even when the user asks for them. */
export const MOST_UNFOLDED = 1000;

/** A folder that holds all there is would only be a frame around the picture. */
export function treeOf(graph: GraphView): OutlineEntry[] {
  let top = outline(graph);
  while (top.length === 1 && top[0]?.type === 'group') top = top[0].children;
  return isLarge(graph) ? inParts(top, '') : top;
}

export function groupsIn(entries: OutlineEntry[]): GroupEntry[] {
  return entries.flatMap((entry) => (entry.type === 'group' ? [entry, ...groupsIn(entry.children)] : []));
}

/** The ids of the open groups. Those around the `revealed` tasks are open for as long as they are, unless the user folds them. */
export function openGroups(tree: OutlineEntry[], folds: Folds, revealed: string[] = []): Set<string> {
  const fits = contentsOf(tree).tasks.length <= MOST_NODES;
  const byDefault = openWithin(tree, fits ? Infinity : OVERVIEW_NODES);
  const isOpen = ({ id, tasks }: GroupEntry) =>
    Object.hasOwn(folds, id) ? !folds[id] : byDefault.has(id) || revealed.some((task) => tasks.includes(task));
  return new Set(
    groupsIn(tree)
      .filter(isOpen)
      .map(({ id }) => id),
  );
}

export function withRevealed(tree: OutlineEntry[], folds: Folds, task: string): Folds {
  const around = new Set(groupsIn(tree).flatMap(({ id, tasks }) => (tasks.includes(task) ? id : [])));
  return Object.fromEntries(Object.entries(folds).filter(([id, isFolded]) => !(isFolded && around.has(id))));
}

/** A group that is all there is stays open. */
export function allFolded(tree: OutlineEntry[]): Folds {
  const open = openWithin(tree, 0);
  return Object.fromEntries(groupsIn(tree).map(({ id }) => [id, !open.has(id)]));
}

/** Of more than `MOST_UNFOLDED` tasks, as many levels as make a legible picture. */
export function allUnfolded(tree: OutlineEntry[]): Folds {
  const fits = contentsOf(tree).tasks.length <= MOST_UNFOLDED;
  return Object.fromEntries([...openWithin(tree, fits ? Infinity : MOST_NODES)].map((id) => [id, false]));
}

/** Opens level after level, while that shows no more than `most` nodes. */
function openWithin(tree: OutlineEntry[], most: number): Set<string> {
  const open = new Set<string>();
  for (let shown = tree; ; ) {
    const groups = shown.filter((entry) => entry.type === 'group');
    const next = shown.flatMap((entry) => (entry.type === 'group' ? entry.children : entry));
    if (!groups.length || (shown.length > 1 && next.length > most)) return open;
    for (const { id } of groups) open.add(id);
    shown = next;
  }
}
