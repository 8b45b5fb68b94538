// Turns edges between folders and tasks into links between tasks, as Airflow expands them.
import { linksAt, sortTasks } from './graph';
import type { Diagnostic, Link, LinkEnd, Task } from './model';
import type { Edge, End } from './order';
import { type Folder, labelOf } from './outline';

interface ScopedLink extends Link {
  edge: Edge;
}

type Side = 'from' | 'to';

export function linkTasks(tasks: Map<string, Task>, edges: Edge[], diagnostics: Diagnostic[]): Link[] {
  const expanded = expandEdges(edges);
  const { order, cycles } = sortTasks([...tasks.keys()], expanded);
  diagnostics.push(...cycles);
  const links = cycles.length ? expanded : dropImplied(tasks, order, expanded);

  // Dropping an edge inside a group can change its leaves and roots, so they are worked out again.
  const boundary = boundaries();
  for (const link of links) boundary.add(link);
  const named = ({ edge, ...link }: ScopedLink, side: Side): LinkEnd => {
    const [end, { tasks }] = [edge[side], link[side]];
    if (Array.isArray(end) || !end.group) return { tasks };
    const whole = boundary.of(end, side);
    const isWhole = whole.length === tasks.length && whole.every((id, index) => id === tasks[index]);
    return isWhole ? { tasks, group: end.group.id } : { tasks };
  };
  return links.map((link) => ({ from: named(link, 'from'), to: named(link, 'to'), reasons: link.reasons }));
}

/** Innermost first, since a folder's leaves and roots depend on the edges inside it. */
export function expandEdges(edges: Edge[]): ScopedLink[] {
  const boundary = boundaries();
  const links = new Map<string, ScopedLink>();
  const keyOf = (end: End): string => (Array.isArray(end) ? end.map(labelOf).join() : `${end.path}/`);
  for (const edge of edges.toSorted((a, b) => b.scope.depth - a.scope.depth)) {
    const key = `${keyOf(edge.from)}>${keyOf(edge.to)}`;
    const known = links.get(key);
    if (known) {
      known.reasons.push(edge.reason);
      continue;
    }
    const [from, to] = [{ tasks: boundary.of(edge.from, 'from') }, { tasks: boundary.of(edge.to, 'to') }];
    const link = { from, to, reasons: [edge.reason], edge };
    links.set(key, link);
    boundary.add(link);
  }
  return [...links.values()];
}

/** Tracks each folder's leaves (`from`) and roots (`to`). Ask for a folder's only once the links inside it are added. */
function boundaries(): { add(link: ScopedLink): void; of(end: End, side: Side): string[] } {
  const deepestScope = { from: new Map<string, number>(), to: new Map<string, number>() };
  const known = { from: new Map<Folder, string[]>(), to: new Map<Folder, string[]>() };
  return {
    add(link) {
      for (const side of ['from', 'to'] as const) {
        const depths = deepestScope[side];
        for (const id of link[side].tasks) depths.set(id, Math.max(depths.get(id) ?? -1, link.edge.scope.depth));
      }
    },
    of(end, side) {
      if (Array.isArray(end)) return end.map(labelOf);
      const found = known[side].get(end) ?? end.tasks.filter((id) => (deepestScope[side].get(id) ?? -1) < end.depth);
      known[side].set(end, found);
      // A folder that is all one cycle has no boundary, but its edges should still be drawn.
      return found.length ? found : end.tasks;
    },
  };
}

/**
 * Drops the numbered and data edges that a longer path of `all_success` tasks implies; under another rule, or from a
 * branch, the direct edge changes when a task runs. Sets of tasks are bit masks, so a link between two large groups costs one pass over each.
 */
function dropImplied(tasks: Map<string, Task>, order: string[], links: ScopedLink[]): ScopedLink[] {
  const isDroppable = (link: Link): boolean => link.reasons.every((reason) => reason.kind !== 'written');
  if (!links.some(isDroppable)) return links;
  const position = new Map(order.map((id, index) => [id, BigInt(index)]));
  const bit = (id: string): bigint => 1n << (position.get(id) ?? 0n);
  const branches = order.reduce((mask, id) => (tasks.get(id)?.branch ? mask | bit(id) : mask), 0n);
  const ancestors = new Map<string, bigint>();
  const masks = new Map<Link, { direct: bigint; indirect: bigint }>();
  const masksOf = (link: Link): { direct: bigint; indirect: bigint } => {
    const found = masks.get(link) ?? {
      direct: link.from.tasks.reduce((mask, id) => mask | bit(id), 0n),
      indirect: link.from.tasks.reduce((mask, id) => mask | (ancestors.get(id) ?? 0n), 0n),
    };
    masks.set(link, found);
    return found;
  };

  const incoming = linksAt(links, 'to');
  const implied = new Map<Link, Map<string, bigint>>();
  for (const id of order) {
    if (tasks.get(id)?.settings.triggerRule !== 'all_success') continue;
    const into = incoming.get(id) ?? [];
    const indirect = into.reduce((mask, link) => mask | masksOf(link).indirect, 0n);
    ancestors.set(
      id,
      into.reduce((mask, link) => mask | masksOf(link).direct, indirect),
    );
    for (const link of into.filter(isDroppable)) {
      const sources = masksOf(link).direct & indirect & ~branches;
      if (sources) implied.set(link, (implied.get(link) ?? new Map()).set(id, sources));
    }
  }

  return links.flatMap((link) => {
    const dropped = implied.get(link);
    if (!dropped) return [link];
    // Keyed by text: V8 hashes only the low bits of a bigint.
    const targets = new Map<string, { sources: bigint; ids: string[] }>();
    for (const id of link.to.tasks) {
      const sources = dropped.get(id) ?? 0n;
      const key = sources.toString(32);
      if (!targets.get(key)?.ids.push(id)) targets.set(key, { sources, ids: [id] });
    }
    return [...targets.values()]
      .map(({ sources, ids }) => ({
        ...link,
        from: { tasks: link.from.tasks.filter((id) => !(sources & bit(id))) },
        to: { tasks: ids },
      }))
      .filter(({ from }) => from.tasks.length);
  });
}
