import { graphOf, reachOf } from '../../graph';
import type { Pipeline } from '../../project';

/** A task's neighbours on one side. Tasks share these lists, so an edge between two large groups stays small. */
export function neighbours(pipeline: Pipeline, side: 'upstream' | 'downstream', id: string): string[][] {
  const graph = graphOf(pipeline);
  const links = (side === 'upstream' ? graph.incoming() : graph.outgoing()).get(id) ?? [];
  return links.map(({ from, to }) => (side === 'upstream' ? from : to).tasks);
}

/** The tasks themselves, and all that the edges lead to. */
export function reachedFrom(pipeline: Pipeline, side: 'upstream' | 'downstream', ids: Iterable<string>): Set<string> {
  const reached = new Set(ids);
  const followed = new Set<string[]>();
  for (const id of reached) {
    for (const list of neighbours(pipeline, side, id)) {
      if (!followed.has(list)) for (const next of list) reached.add(next);
      followed.add(list);
    }
  }
  return reached;
}

/** As in Airflow: each direct child of a branch that is neither chosen nor downstream of a chosen task. */
export function skippedByBranch(pipeline: Pipeline, branch: string, chosen: string[]): string[] {
  const graph = graphOf(pipeline);
  const followed = graph.setOf(chosen);
  const unchosen = graph.setOf(neighbours(pipeline, 'downstream', branch).flat()).without(followed);
  return graph.idsIn(unchosen).filter((id) => reachOf(graph).before(id).within(followed).isEmpty);
}
