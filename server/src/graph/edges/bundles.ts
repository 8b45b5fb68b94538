// Edges between two large sets of tasks are kept as one, since those of each pair would grow with the square.
import { groupBy } from '../../base';
import type { Entry, Folder } from '../../project';
import type { Edge } from './edge';

/** Up to this many edges for each task, every edge keeps a reason of its own. */
const EDGES_PER_TASK = 16;

export function needsBundling(sources: number, targets: number): boolean {
  return sources * targets > EDGES_PER_TASK * (sources + targets);
}

/** Makes one edge of those that join a large folder to each of many tasks, as a folder's `depends_on` does. */
export function bundled(edges: Edge[]): Edge[] {
  return bundledAt(bundledAt(edges, 'from', 'to'), 'to', 'from');
}

function bundledAt(edges: Edge[], hub: 'from' | 'to', rim: 'from' | 'to'): Edge[] {
  const spokes = edges.filter((edge) => !Array.isArray(edge[hub]) && Array.isArray(edge[rim]));
  const replaced = new Map<Edge, Edge[]>();
  for (const [folder, atFolder] of groupBy(spokes, (edge) => edge[hub] as Folder)) {
    for (const alike of groupBy(atFolder, ({ scope }) => scope).values()) {
      const entries = [...new Set(alike.flatMap((edge) => edge[rim] as Entry[]))];
      if (!needsBundling(folder.tasks.length, entries.length)) continue;
      const [first] = alike;
      const reason = { ...first.reason, text: `${first.reason.text}, and likewise for ${entries.length - 1} more` };
      for (const edge of alike) replaced.set(edge, edge === first ? [{ ...first, [rim]: entries, reason }] : []);
    }
  }
  return replaced.size ? edges.flatMap((edge) => replaced.get(edge) ?? [edge]) : edges;
}
