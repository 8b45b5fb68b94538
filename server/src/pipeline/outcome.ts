// Airflow judges a run by its last tasks alone, so a failure has to reach one of them.
import { type Choice, choicesOf, joinsOfArms } from './branches';
import { diagnostic } from './diagnostic';
import { linksAt, sortTasks } from './graph';
import type { Diagnostic, Link, Pipeline } from './model';
import { listed } from './names';
import { reachability } from './reach';
import { failureHandlers, stopsAtFailure } from './rules';

export function hiddenFailures(pipeline: Pipeline): Diagnostic[] {
  const { tasks, links } = pipeline;
  const choices = choicesOf(tasks, links).flat();
  if (!choices.length && [...tasks.values()].every(({ settings }) => stopsAtFailure(settings.triggerRule))) return [];
  const joins = joinsOfArms(tasks, links);
  const byRules = hiders(pipeline, joins, () => false);
  return [
    ...[...byRules].flatMap(([id, hidden]) => byRule(pipeline, id, hidden)),
    ...byChoices(pipeline, choices, joins, byRules),
  ];
}

function byRule({ tasks }: Pipeline, id: string, hidden: string[]): Diagnostic[] {
  const task = tasks.get(id);
  if (!task) return [];
  const names = listed(hidden.toReversed(), 'or');
  const { triggerRule } = task.settings;
  const why = stopsAtFailure(triggerRule) ? 'skipped with the failure handler before it' : triggerRule;
  const message =
    `If ${names} fails, the run can still end as a success: Airflow looks only at the last tasks, and ${id} is ` +
    `${why}. Add a last task with the default rule after ${hidden.length > 1 ? 'them' : names}.`;
  return [diagnostic('hidden-failure', { ...task.settingAt('trigger_rule'), task: id }, message)];
}

/** A task that is skipped at once never learns that a task beside the branch has failed. */
function byChoices(
  pipeline: Pipeline,
  choices: Choice[],
  joins: Set<string>,
  byRules: Map<string, string[]>,
): Diagnostic[] {
  if (!choices.length) return [];
  const { tasks, links } = pipeline;
  const ruleOf = (id: string) => tasks.get(id)?.settings.triggerRule;
  const stops = reachability([...tasks.keys()], links, (id) => stopsAtFailure(ruleOf(id)));
  const reported = new Set([...byRules.values()].flat());
  return choices.flatMap(({ branch, value, refused, skipped }) => {
    const isDeaf = (id: string): boolean => refused.has(id) || (skipped.has(id) && ruleOf(id) === 'all_success');
    const counts = (id: string): boolean =>
      id !== branch.id && !skipped.has(id) && !reported.has(id) && !stops(id, branch.id);
    return [...hiders(pipeline, joins, isDeaf)].flatMap(([hider, all]) => {
      const hidden = all.filter(counts).toReversed();
      if (!hidden.length) return [];
      for (const id of hidden) reported.add(id);
      const advice = hidden.some((id) => stops(branch.id, id))
        ? `Give ${hider} 'trigger_rule: none_failed_min_one_success'`
        : `Make ${branch.id} depend on ${listed(hidden)}`;
      const message =
        `If ${listed(hidden, 'or')} fails, the run can still end as a success: Airflow looks only at the last tasks, ` +
        `and ${hider} is skipped when ${branch.id} takes '${value}'. ${advice}.`;
      return [diagnostic('hidden-failure', { ...branch.settingAt('branch'), task: branch.id }, message)];
    });
  });
}

/** Each task at which a failure ends, with the tasks whose failure that is. `isDeaf` ones pass none on. */
function hiders(
  { tasks, links, lineage }: Pipeline,
  joins: Set<string>,
  isDeaf: (id: string) => boolean,
): Map<string, string[]> {
  const [incoming, outgoing] = [linksAt(links, 'to'), linksAt(links, 'from')];
  const handlers = failureHandlers(tasks, links);
  const { order } = sortTasks([...tasks.keys()], links);
  /** Whether a task fails, or counts as failed, whenever one upstream task does. */
  const passesOn = (id: string): boolean => {
    if (isDeaf(id)) return false;
    const rule = tasks.get(id)?.settings.triggerRule;
    const hasOneUpstream = new Set(incoming.get(id)?.flatMap(({ from }) => from.tasks.slice(0, 2))).size === 1;
    // After a handler that was skipped, a task is skipped at once, whatever its other upstream tasks do later.
    if (stopsAtFailure(rule)) return !handlers.has(id) || hasOneUpstream;
    if (rule === 'one_success' && joins.has(id)) return true;
    if (rule === 'one_success' || rule === 'all_done_min_one_success') return hasOneUpstream;
    return lineage.alwaysFailing.has(id) && (rule === 'one_failed' || (rule === 'all_failed' && hasOneUpstream));
  };

  const failsRun = new Set<string>();
  const carries = new Map<Link, boolean>();
  const carriesFailure = (link: Link): boolean => {
    if (!carries.has(link))
      carries.set(
        link,
        link.to.tasks.some((id) => failsRun.has(id) && passesOn(id)),
      );
    return carries.get(link) ?? false;
  };
  const hiddenBy = new Map<string, string[]>();
  for (const id of order.toReversed()) {
    const onward = outgoing.get(id);
    if (!onward || onward.some(carriesFailure)) failsRun.add(id);
    if (failsRun.has(id) || handlers.has(id)) continue;
    // Where the failure goes on to a task that is in the same plight, that task's report covers it.
    const next = onward?.flatMap(({ to }) => to.tasks) ?? [];
    const hider = next.some((other) => passesOn(other) && !handlers.has(other))
      ? undefined
      : (next.find((other) => !passesOn(other)) ?? next[0]);
    if (hider && !hiddenBy.get(hider)?.push(id)) hiddenBy.set(hider, [id]);
  }
  return hiddenBy;
}
