// Turns edges between folders and tasks into links between tasks, as Airflow expands them.
import { groupBy, memoized } from '../../base';
import { type Entry, type Folder, foldersSharedWith, labelOf } from '../../project';
import type { Graph } from '../graph';
import type { Hop, Link, LinkEnd } from '../link';
import { Reach } from '../reach';
import { TaskSet } from '../task-set';
import type { Edge, End } from './edge';

interface ScopedLink extends Link {
  edge: Edge;
}

type Side = 'from' | 'to';

/** `unlinked` is the graph of the same tasks. */
export function linkTasks(unlinked: Graph, edges: Edge[]): { links: Link[]; cycles: Hop[][] } {
  const expanded = expandEdges(edges);
  const graph = unlinked.with(expanded);
  const { cycles } = graph.sorted();
  const links = cycles.length ? expanded : dropImplied(graph, expanded);

  // Dropping an edge inside a group can change its leaves and roots, so they are worked out again.
  const boundary = boundaries();
  for (const link of links) boundary.add(link);
  const named = (own: LinkEnd, end: End, side: Side): LinkEnd => {
    if (Array.isArray(end) || !end.group) return own;
    const { tasks } = own;
    const whole = boundary.of(end, side);
    const isWhole = whole.length === tasks.length && whole.every((id, index) => id === tasks[index]);
    return isWhole ? { tasks, group: end.group.id } : own;
  };
  return {
    links: links.map(({ from, to, reasons, edge }) => ({
      from: named(from, edge.from, 'from'),
      to: named(to, edge.to, 'to'),
      reasons,
    })),
    cycles,
  };
}

/** Innermost first, since a folder's leaves and roots depend on the edges inside it. */
export function expandEdges(edges: Edge[]): ScopedLink[] {
  const boundary = boundaries();
  const links = new Map<string, ScopedLink>();
  for (const edge of edges.toSorted((a, b) => b.scope.depth - a.scope.depth)) {
    const key = `${keyOf(edge.from)}>${keyOf(edge.to)}`;
    const known = links.get(key);
    if (known) {
      known.reasons.push(edge.reason);
      continue;
    }
    const from = { tasks: boundary.of(edge.from, 'from') };
    const to = { tasks: boundary.of(edge.to, 'to') };
    const link = { from, to, reasons: [edge.reason], edge };
    links.set(key, link);
    boundary.add(link);
  }
  return [...links.values()];
}

function keyOf(end: End | Entry): string {
  if (Array.isArray(end)) return end.length === 1 ? keyOf(end[0] as Entry) : end.map(keyOf).join();
  return 'task' in end ? end.id : `${end.path}/`;
}

/** Tracks each folder's leaves (`from`) and roots (`to`). Ask for a folder's only once the links inside it are added. */
function boundaries(): { add(link: ScopedLink): void; of(end: End, side: Side): string[] } {
  const deepestScope = { from: new Map<string, number>(), to: new Map<string, number>() };
  const known = { from: new Map<Folder, string[]>(), to: new Map<Folder, string[]>() };
  const unseen: ScopedLink[] = [];
  const see = (link: ScopedLink, side: Side): void => {
    const depths = deepestScope[side];
    const scopes = link.edge.scattered && scopeDepths(link, side);
    for (const id of link[side].tasks)
      depths.set(id, Math.max(depths.get(id) ?? -1, scopes?.get(id) ?? link.edge.scope.depth));
  };
  const ofFolder = (folder: Folder, side: Side): string[] => {
    for (const link of unseen.splice(0)) {
      see(link, 'from');
      see(link, 'to');
    }
    const found =
      known[side].get(folder) ?? folder.tasks.filter((id) => (deepestScope[side].get(id) ?? -1) < folder.depth);
    known[side].set(folder, found);
    // A folder that is all one cycle has no boundary, but its edges should still be drawn.
    return found.length ? found : folder.tasks;
  };
  return {
    add: (link) => unseen.push(link),
    of(end, side) {
      if (!Array.isArray(end)) return ofFolder(end, side);
      if (end.every((entry) => 'task' in entry)) return end.map(labelOf);
      return end.flatMap((entry) => ('task' in entry ? entry.id : ofFolder(entry, side)));
    },
  };
}

/** For each task at one end of a scattered link, the depth of the innermost folder that it shares with the other end. */
function scopeDepths(link: ScopedLink, side: Side): Map<string, number> {
  const entriesAt = (at: Side): Entry[] => {
    const ids = new Set(link[at].tasks);
    return [link.edge[at]].flat().filter((entry) => ids.has(labelOf(entry)));
  };
  const folderOf = foldersSharedWith(entriesAt(side === 'from' ? 'to' : 'from'));
  return new Map(entriesAt(side).map((entry) => [labelOf(entry), folderOf(entry)?.depth ?? 0]));
}

/**
 * Drops the numbered and data edges that a longer path of `all_success` tasks implies; under another rule, or from a
 * branch, the direct edge changes when a task runs.
 */
function dropImplied(graph: Graph, links: ScopedLink[]): ScopedLink[] {
  const isPlain = (id: string): boolean => graph.ruleOf(id) === 'all_success';
  const reach = new Reach(graph, isPlain);
  const incoming = graph.incoming();
  const behind = memoized(({ from }: Link) =>
    TaskSet.of(
      [],
      from.tasks.map((id) => reach.before(id)),
    ),
  );
  const implied = new Map<Link, Map<string, TaskSet>>();
  const droppable = memoized(({ from, reasons }: Link) =>
    graph.setOf(
      reasons.some(({ kind }) => kind === 'written') ? [] : from.tasks.filter((id) => !graph.tasks.get(id)?.branch),
    ),
  );
  const interned = TaskSet.interner();
  const { depths } = graph.sorted();
  const leastOf = memoized((ids: string[]) =>
    ids.reduce((least, id) => Math.min(least, depths.get(id) ?? 0), Infinity),
  );
  const leastDepth = ({ from }: Link): number =>
    from.tasks.length === 1 ? (depths.get(from.tasks[0] as string) ?? 0) : leastOf(from.tasks);
  for (const [id, into] of incoming) {
    // No longer path leads here from a task that is only one level up.
    if (!isPlain(id) || into.every((link) => leastDepth(link) + 1 === depths.get(id))) continue;
    const indirect = TaskSet.of([], into.map(behind));
    for (const link of indirect.isEmpty ? [] : into) {
      const sources = droppable(link).within(indirect);
      if (!sources.isEmpty) implied.set(link, (implied.get(link) ?? new Map()).set(id, interned(sources)));
    }
  }
  if (!implied.size) return links;
  return links.flatMap((link) => {
    const dropped = implied.get(link);
    if (!dropped) return [link];
    return [...groupBy(link.to.tasks, (id) => dropped.get(id))]
      .map(([sources, targets]) => ({
        ...link,
        from: { tasks: link.from.tasks.filter((id) => !sources?.has(graph.indexOf(id))) },
        to: { tasks: targets },
      }))
      .filter(({ from }) => from.tasks.length);
  });
}
