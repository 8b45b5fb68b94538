// What trigger rules say about the runs in which a task takes part.

import { groupBy, memoized } from '../base';
import type { TriggerRule } from '../config';
import type { Task } from '../project';
import { joinsArms } from './branches';
import type { Graph } from './graph';
import type { Link } from './link';
import { Reach, reachOf } from './reach';
import { TaskSet } from './task-set';

const EAGER_RULES = new Set<TriggerRule>(['always', 'one_success', 'one_done']);

/** Under these, a task doesn't run after an upstream failure, and counts as failed itself. */
export function stopsAtFailure(rule: TriggerRule | undefined): boolean {
  return rule === 'all_success' || rule === 'none_failed' || rule === 'none_failed_min_one_success';
}

function waitsForFailure(rule: TriggerRule | undefined): boolean {
  return rule === 'one_failed' || rule === 'all_failed';
}

/** The paths along which a failure keeps every task from running. */
export function failurePaths(graph: Graph): Reach {
  return new Reach(graph, (id) => stopsAtFailure(graph.ruleOf(id)));
}

/**
 * The paths by which a task is sure to have ended before another starts. An `always` task waits for nothing, and one
 * that needs only one of its upstream tasks waits just for what all of those wait for, unless only one of them runs.
 */
export function awaitedPaths(graph: Graph): Reach {
  const reach = reachOf(graph);
  const isJoin = joinsArms(graph);
  const isEager = ({ id, settings: { triggerRule } }: Task): boolean =>
    EAGER_RULES.has(triggerRule) && (triggerRule === 'always' || !isJoin(id));
  const eager = [...graph.tasks.values()].filter(isEager);
  if (!eager.length) return reach;
  const eagerIds = new Set(eager.map(({ id }) => id));
  const patient = graph.links.map((link) => ({
    ...link,
    to: { tasks: link.to.tasks.filter((id) => !eagerIds.has(id)) },
  }));
  const behindAll = memoized(({ from }: Link) =>
    TaskSet.sharedBy(from.tasks.map((id) => graph.setOf([id], [reach.before(id)]))),
  );
  const interned = TaskSet.interner();
  const awaitedBy = ({ id, settings }: Task): TaskSet =>
    interned(TaskSet.sharedBy((settings.triggerRule !== 'always' && graph.incoming().get(id)?.map(behindAll)) || []));
  const common = [...groupBy(eager, awaitedBy)]
    .filter(([awaited]) => !awaited.isEmpty)
    .map(([awaited, tasks]) => ({
      from: { tasks: graph.idsIn(awaited) },
      to: { tasks: tasks.map(({ id }) => id) },
      reasons: [],
    }));
  return new Reach(graph.with([...patient, ...common]));
}

/** The tasks that run only after a failure, each with the task that waits for that failure: itself, or one before it. */
export function failureHandlers(graph: Graph): Map<string, string> {
  const handlers = new Map<string, string>();
  if (![...graph.tasks.values()].some(({ settings }) => waitsForFailure(settings.triggerRule))) return handlers;
  const handlerBehind = memoized((link: Link) => link.from.tasks.map((id) => handlers.get(id)).find(Boolean));
  for (const id of graph.sorted().order) {
    const rule = graph.ruleOf(id);
    const inherited = rule === 'all_success' ? graph.incoming().get(id)?.map(handlerBehind).find(Boolean) : undefined;
    const handler = waitsForFailure(rule) ? id : inherited;
    if (handler) handlers.set(id, handler);
  }
  return handlers;
}
