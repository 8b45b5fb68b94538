// What a pipeline with `data_edges: false` lacks: the order that its tables surely need, and its edges don't give.

import { groupBy, memoized } from '../../base';
import type { DataObject } from '../../catalog';
import type { Reach } from '../../graph';
import {
  type Concurrent,
  failureHandlers,
  type Graph,
  graphOf,
  type Need,
  reachOf,
  sureNeeds,
  TaskSet,
} from '../../graph';
import { lineageOf } from '../../lineage';
import type { Pipeline } from '../../project';

/** Someone chose each of these edges, so a guess, or two tasks that both keep a table up, is no news. */
export function unwrittenNeeds(pipeline: Pipeline, awaited: Reach, concurrent: Concurrent): Need[] {
  const graph = graphOf(pipeline);
  const reach = reachOf(graph);
  const handlers = graph.setOf(failureHandlers(graph).keys());
  const otherArms = armsOfOperators(graph);
  const sharing = groupBy(pipeline.tasks.values(), ({ templatePath }) => templatePath);
  const twinsOf = memoized((path: string) => graph.setOf(sharing.get(path)?.map(({ id }) => id) ?? []));
  const found: Need[] = [];
  for (const needs of sureNeeds(lineageOf(pipeline), awaited)) {
    for (const need of needs) {
      const { task, minor } = need.use;
      if (!need.ofRows || handlers.has(graph.indexOf(task))) continue;
      const open = concurrent(task, need.sources);
      if (open.isEmpty || (need.sources.size > 1 && (minor || isLog(need.object)))) continue;
      // Tasks that share a file most likely have a part of the table each, and this one waits for its own.
      const twins = graph
        .idsIn(need.sources.within(reach.before(task)))
        .map((id) => twinsOf(pipeline.tasks.get(id)?.templatePath ?? ''));
      const sources = open.without(TaskSet.of([], [handlers, reach.after(task, open), otherArms(task), ...twins]));
      if (!sources.isEmpty) found.push({ ...need, sources });
    }
  }
  return found;
}

/** Rows are added to it, and none comes from another table. */
function isLog({ uses, mentions }: DataObject): boolean {
  return uses.some(({ verb }) => verb === 'insert') && !mentions.some(({ loads }) => loads);
}

/** Python makes such a branch's choice, so tasks that none of its next tasks leads to both of may never meet. */
export function armsOfOperators(graph: Graph): (id: string) => TaskSet {
  const all = graph.setOf(graph.ids);
  const branches = [...graph.tasks.values()]
    .filter(({ operator }) => /branch[^.]*$/i.test(operator ?? ''))
    .map(({ id }) =>
      (graph.outgoing().get(id) ?? [])
        .flatMap(({ to }) => to.tasks)
        .map((first) => graph.setOf([first], [reachOf(graph).after(first, all)])),
    );
  return (id) => {
    const apart = branches.flatMap((arms) => {
      const own = arms.filter((arm) => arm.has(graph.indexOf(id)));
      return own.length ? TaskSet.of([], arms).without(TaskSet.of([], own)) : [];
    });
    return TaskSet.of([], apart);
  };
}
