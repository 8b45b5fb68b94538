// Edges between two large sets of tasks are kept as one, since those of each pair would grow with the square.
import { groupBy } from '../../base';
import { type Entry, type Folder, foldersSharedWith, type PlacedTask } from '../../project';
import type { Reason } from '../graph';
import type { Edge } from './written';

/** Up to this many edges for each task, every edge keeps a reason of its own. */
const EDGES_PER_TASK = 16;

export function needsBundling(sources: number, targets: number): boolean {
  return sources * targets > EDGES_PER_TASK * (sources + targets);
}

/** One edge between two sets of tasks that have none in common, in whatever folders they lie. */
export function scatteredEdge(from: PlacedTask[], to: PlacedTask[], reason: Reason): Edge {
  const folders = from.flatMap(foldersSharedWith(to)) as Folder[];
  const scope = folders.reduce((deepest, folder) => (folder.depth > deepest.depth ? folder : deepest));
  return { from, to, scope, scattered: true, reason };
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
