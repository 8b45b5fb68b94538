// Which data edges trigger rules and branches leave room for.

import { memoized } from '../../base';
import type { TriggerRule } from '../../config';
import type { Pipeline } from '../../project';
import { type Arms, choicesOf } from '../branches';
import type { Graph } from '../graph';
import { TaskSet } from '../task-set';
import { failureHandlers, stopsAtFailure } from '../trigger-rules';

/** Of the tasks that one should wait for, those that may get an edge to it. */
export type EdgeFilter = (task: string, sources: TaskSet) => TaskSet;

export interface EdgeFilters {
  /** For tasks with the pipeline's own rule: all but failure handlers and other arms. */
  plain: EdgeFilter;
  /** Edges that change only when a task runs, and not whether. */
  harmless: EdgeFilter;
  /** Those of them that `plain` doesn't decide. */
  ruled: EdgeFilter;
  /** Those of them that can't hide a failure either, and so cause no error. */
  safe: EdgeFilter;
}

/** Under these a task waits for every upstream task, and one more that succeeds changes nothing. */
const WAITING_RULES = new Set<TriggerRule>([
  'all_success',
  'none_failed',
  'none_skipped',
  'all_done',
  'all_done_setup_success',
]);

/** These wait for all too, but one more success can make the task run. They mean nothing until it has an upstream task. */
const JOINING_RULES = new Set<TriggerRule>(['none_failed_min_one_success', 'all_done_min_one_success']);

/** `graph` has the order so far. */
export function edgeFilters({ tasks, settings }: Pipeline, graph: Graph, arms: Arms | undefined): EdgeFilters {
  const handlers = failureHandlers(graph);
  const handlerSet = graph.setOf(handlers.keys());
  const ruleOf = (id: string): TriggerRule => tasks.get(id)?.settings.triggerRule ?? 'all_success';
  const isPlain = (id: string): boolean => ruleOf(id) === 'all_success' || ruleOf(id) === settings.defaults.triggerRule;
  const inOtherArms = arms ? graph.relatedByKind(arms.placeOf, arms.apart) : () => TaskSet.EMPTY;
  const choices = arms ? choicesOf(graph).flat() : [];
  const skipsOf = memoized((id: string) => choices.map(({ skipped }) => Number(skipped.has(id))).join(''));
  const isSkippedWithout = (one: string, other: string): boolean =>
    choices.some(({ skipped }) => skipped.has(one) && !skipped.has(other));
  const skippedWithout = graph.relatedByKind(skipsOf, (task, source) => isSkippedWithout(source, task));
  const runningWithout = graph.relatedByKind(skipsOf, isSkippedWithout);
  const branches = graph.setOf(choices.map(({ branch }) => branch));

  const eligible: EdgeFilter = (task, sources) =>
    handlers.has(task) ? TaskSet.EMPTY : sources.without(handlerSet).without(inOtherArms(task));
  const harmless: EdgeFilter = (task, sources) => {
    const rule = ruleOf(task);
    const isIdleJoin = JOINING_RULES.has(rule) && !graph.incoming().has(task);
    if (!WAITING_RULES.has(rule) && !isIdleJoin) return TaskSet.EMPTY;
    const open = eligible(task, sources).without(branches);
    return arms && (rule === 'all_success' || rule === 'none_skipped') ? open.without(skippedWithout(task)) : open;
  };
  return {
    plain: (task, sources) => (isPlain(task) ? eligible(task, sources) : TaskSet.EMPTY),
    harmless,
    ruled: (task, sources) => (isPlain(task) ? TaskSet.EMPTY : harmless(task, sources)),
    safe(task, sources) {
      const open = stopsAtFailure(ruleOf(task)) ? harmless(task, sources) : TaskSet.EMPTY;
      return arms ? open.without(runningWithout(task)) : open;
    },
  };
}
