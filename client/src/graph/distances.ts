import { append } from '../../../server/src/base';
import type { EdgeView } from '../../../server/src/lsp';

/** The other tasks on one side of these, each with how many edges away it is. */
export function distancesFrom(
  edges: EdgeView[],
  starts: string[],
  side: 'upstream' | 'downstream',
): Map<string, number> {
  const [near, far] = side === 'upstream' ? (['to', 'from'] as const) : (['from', 'to'] as const);
  const touching = new Map<string, EdgeView[]>();
  for (const edge of edges) for (const id of edge[near]) append(touching, id, edge);
  const distances = new Map(starts.map((id) => [id, 0]));
  const followed = new Set<EdgeView>();
  for (const [id, distance] of distances) {
    for (const edge of touching.get(id) ?? []) {
      if (followed.has(edge)) continue;
      followed.add(edge);
      for (const other of edge[far]) if (!distances.has(other)) distances.set(other, distance + 1);
    }
  }
  for (const id of starts) distances.delete(id);
  return distances;
}
