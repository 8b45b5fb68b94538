// A task's upstream and downstream: to light them, or to show nothing else.
import type { TableUse } from '../../../server/src/lsp';
import { distancesFrom } from '../../src/graph/distances';
import type { GraphView } from '../../src/graph/messages';
import { isLarge } from '../../src/graph/parts';
import { type Dependency, type Scene, type SceneEdge, type SceneNode, tasksOf } from './scene';

export type Relatives = ReturnType<typeof relativesOf>;

/** How many tasks a focused view of a large pipeline shows. */
const NEAREST = 30;

/** Each with how many edges away it is. */
export function relativesOf({ edges }: GraphView, task: string) {
  return {
    task,
    upstream: distancesFrom(edges, [task], 'upstream'),
    downstream: distancesFrom(edges, [task], 'downstream'),
  };
}

/** The nodes and edges on a way to or from the task. */
export function litIn(scene: Scene, { task, upstream, downstream }: Relatives): Set<SceneNode | SceneEdge> {
  const any = (ids: string[], among: Map<string, number>) => ids.some((id) => among.has(id));
  const isLit = ({ from, to }: Dependency) =>
    from.includes(task) ||
    to.includes(task) ||
    (any(from, upstream) && any(to, upstream)) ||
    (any(from, downstream) && any(to, downstream));
  const lit = new Set<SceneNode | SceneEdge>();
  for (const node of scene.byKey.values()) {
    if (tasksOf(node).some((id) => id === task || upstream.has(id) || downstream.has(id))) lit.add(node);
  }
  const fits = (end: SceneNode) => lit.has(end) || !tasksOf(end).length;
  const edges = scene.edges.filter(({ from, to, flows }) => fits(from) && fits(to) && flows.some(isLit));
  for (const edge of edges) lit.add(edge).add(edge.from).add(edge.to);
  return lit;
}

/** The graph of the task and its relatives alone. */
export function focusOn(graph: GraphView, { task, upstream, downstream }: Relatives): GraphView {
  const byDistance = [...upstream, ...downstream].sort(([, a], [, b]) => a - b).map(([id]) => id);
  return partWith(graph, new Set([task, ...byDistance].slice(0, isLarge(graph) ? NEAREST : undefined)));
}

/** The graph of these tasks alone. */
export function partWith(graph: GraphView, kept: Set<string>): GraphView {
  const tasks = graph.tasks.filter(({ id }) => kept.has(id));
  const groups = new Set(tasks.map(({ group }) => group));
  for (const { id, parent } of graph.groups.toReversed()) if (groups.has(id)) groups.add(parent);
  const keptIds = (ids: string[]) => ids.filter((id) => kept.has(id));
  const keptUses = (uses: TableUse[]) => uses.filter((use) => kept.has(use.task));
  return {
    ...graph,
    tasks,
    groups: graph.groups.filter(({ id }) => groups.has(id)),
    edges: graph.edges
      .map((edge) => ({ ...edge, from: keptIds(edge.from), to: keptIds(edge.to) }))
      .filter(({ from, to }) => from.length && to.length),
    tables: graph.tables.map((table) => ({
      ...table,
      writers: keptUses(table.writers),
      readers: keptUses(table.readers),
    })),
  };
}
