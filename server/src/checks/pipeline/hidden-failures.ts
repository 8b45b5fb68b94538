// Airflow judges a run by its last tasks alone, so a failure has to reach one of them.

import { append, type Diagnostic, listed, memoized, reporter } from '../../base';
import {
  type Choice,
  choicesOf,
  failureHandlers,
  failurePaths,
  graphOf,
  joinsArms,
  type Link,
  stopsAtFailure,
} from '../../graph';
import { lineageOf } from '../../lineage';
import { type Pipeline, settingAt } from '../../project';
import type { Check } from '../check';

const { codes, diagnostic } = reporter({
  'hidden-failure': { severity: 'error' },
});

export const hiddenFailures: Check = { codes, pipeline: lintHiddenFailures };

/** Each task at which a failure ends, with the tasks whose failure that is. `isDeaf` ones pass none on. */
type Hiders = (isDeaf: (id: string) => boolean) => Map<string, string[]>;

function lintHiddenFailures(pipeline: Pipeline): Diagnostic[] {
  const choices = choicesOf(graphOf(pipeline)).flat();
  const stopsAlways = [...pipeline.tasks.values()].every(({ settings }) => stopsAtFailure(settings.triggerRule));
  if (!choices.length && stopsAlways) return [];
  const hiders = hidersIn(pipeline);
  const byRules = hiders(() => false);
  return [
    ...[...byRules].flatMap(([id, hidden]) => byRule(pipeline, id, hidden)),
    ...byChoices(pipeline, choices, hiders, byRules),
  ];
}

function byRule(pipeline: Pipeline, id: string, hidden: string[]): Diagnostic[] {
  const task = pipeline.tasks.get(id);
  if (!task) return [];
  const names = listed(hidden.toReversed(), 'or');
  const { triggerRule } = task.settings;
  const why = stopsAtFailure(triggerRule) ? 'skipped with the failure handler before it' : triggerRule;
  const message =
    `If ${names} fails, the run can still end as a success: Airflow looks only at the last tasks, and ${id} is ` +
    `${why}. Add a last task with the default rule after ${hidden.length > 1 ? 'them' : names}.`;
  return [diagnostic('hidden-failure', { ...settingAt(pipeline, task, 'trigger_rule'), task: id }, message)];
}

/** A task that is skipped at once never learns that a task beside the branch has failed. */
function byChoices(
  pipeline: Pipeline,
  choices: Choice[],
  hiders: Hiders,
  byRules: Map<string, string[]>,
): Diagnostic[] {
  const { tasks } = pipeline;
  const ruleOf = (id: string) => tasks.get(id)?.settings.triggerRule;
  const stops = failurePaths(graphOf(pipeline)).precedes;
  const reported = new Set([...byRules.values()].flat());
  return choices.flatMap(({ branch: branchId, value, refused, skipped }) => {
    const branch = tasks.get(branchId);
    if (!branch) return [];
    const isDeaf = (id: string): boolean => refused.has(id) || (skipped.has(id) && ruleOf(id) === 'all_success');
    const counts = (id: string): boolean =>
      id !== branch.id && !skipped.has(id) && !reported.has(id) && !stops(id, branch.id);
    return [...hiders(isDeaf)].flatMap(([hider, all]) => {
      const hidden = all.filter(counts).toReversed();
      if (!hidden.length) return [];
      for (const id of hidden) reported.add(id);
      const advice = hidden.some((id) => stops(branch.id, id))
        ? `Give ${hider} 'trigger_rule: none_failed_min_one_success'`
        : `Make ${branch.id} depend on ${listed(hidden)}`;
      const message =
        `If ${listed(hidden, 'or')} fails, the run can still end as a success: Airflow looks only at the last tasks, ` +
        `and ${hider} is skipped when ${branch.id} takes '${value}'. ${advice}.`;
      return [diagnostic('hidden-failure', { ...settingAt(pipeline, branch, 'branch'), task: branch.id }, message)];
    });
  });
}

function hidersIn(pipeline: Pipeline): Hiders {
  const graph = graphOf(pipeline);
  const outgoing = graph.outgoing();
  const handlers = failureHandlers(graph);
  const failsWithUpstream = memoized(failsWithUpstreamIn(pipeline, handlers));
  const backwards = graph.sorted().order.toReversed();
  // Airflow passes over such a teardown, so the task before it is a last one.
  const counts = (id: string): boolean => {
    const { role, failsRun } = pipeline.tasks.get(id)?.settings ?? {};
    return role !== 'teardown' || failsRun === true;
  };
  const leadsOn = memoized(({ to }: Link) => to.tasks.some(counts));
  return (isDeaf) => {
    const passesOn = (id: string): boolean => !isDeaf(id) && failsWithUpstream(id);
    const failsRun = new Set<string>();
    const carriesFailure = memoized(({ to }: Link) => to.tasks.some((id) => failsRun.has(id) && passesOn(id)));
    const goesOn = memoized(({ to }: Link) => to.tasks.some((id) => passesOn(id) && !handlers.has(id)));
    const firstToStop = memoized(({ to }: Link) => to.tasks.find((id) => counts(id) && !passesOn(id)));
    const hiddenBy = new Map<string, string[]>();
    for (const id of backwards) {
      const onward = outgoing.get(id)?.filter(leadsOn) ?? [];
      if (!onward.length || onward.some(carriesFailure)) failsRun.add(id);
      // Where the failure goes on to a task that is in the same plight, that task's report covers it.
      else if (counts(id) && !handlers.has(id) && !onward.some(goesOn))
        append(hiddenBy, onward.map(firstToStop).find(Boolean) ?? onward[0]?.to.tasks[0], id);
    }
    return hiddenBy;
  };
}

/** Whether a task fails, or counts as failed, whenever one upstream task does. */
function failsWithUpstreamIn(pipeline: Pipeline, handlers: Map<string, string>): (id: string) => boolean {
  const incoming = graphOf(pipeline).incoming();
  const isJoin = joinsArms(graphOf(pipeline));
  const hasOneUpstream = (id: string): boolean =>
    new Set(incoming.get(id)?.flatMap(({ from }) => from.tasks.slice(0, 2))).size === 1;
  return (id) => {
    const rule = pipeline.tasks.get(id)?.settings.triggerRule;
    // After a handler that was skipped, a task is skipped at once, whatever its other upstream tasks do later.
    if (stopsAtFailure(rule)) return !handlers.has(id) || hasOneUpstream(id);
    if (rule === 'one_success' && isJoin(id)) return true;
    if (rule === 'one_success' || rule === 'all_done_min_one_success') return hasOneUpstream(id);
    return (
      lineageOf(pipeline).alwaysFailing.has(id) &&
      (rule === 'one_failed' || (rule === 'all_failed' && hasOneUpstream(id)))
    );
  };
}
