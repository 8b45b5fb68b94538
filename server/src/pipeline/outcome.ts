// Airflow judges a run by its last tasks alone, so a failure has to reach one of them.
import { diagnostic } from './diagnostic';
import { linksAt, sortTasks } from './graph';
import type { Diagnostic, Link, Pipeline } from './model';
import { listed } from './names';
import { failureHandlers, stopsAtFailure } from './rules';

export function hiddenFailures({ tasks, links, lineage }: Pipeline): Diagnostic[] {
  if ([...tasks.values()].every(({ settings }) => stopsAtFailure(settings.triggerRule))) return [];
  const [incoming, outgoing] = [linksAt(links, 'to'), linksAt(links, 'from')];
  const handlers = failureHandlers(tasks, links);
  const { order } = sortTasks([...tasks.keys()], links);
  /** Whether a task fails, or counts as failed, whenever one upstream task does. */
  const passesOn = (id: string): boolean => {
    const rule = tasks.get(id)?.settings.triggerRule;
    const hasOneUpstream = new Set(incoming.get(id)?.flatMap(({ from }) => from.tasks.slice(0, 2))).size === 1;
    // After a handler that was skipped, a task is skipped at once, whatever its other upstream tasks do later.
    if (stopsAtFailure(rule)) return !handlers.has(id) || hasOneUpstream;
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

  return [...hiddenBy].flatMap(([id, hidden]) => {
    const task = tasks.get(id);
    if (!task) return [];
    const names = listed(hidden.toReversed(), 'or');
    const message =
      `If ${names} fails, the run can still end as a success: Airflow looks only at the last tasks, and ${id} is ` +
      `${stopsAtFailure(task.settings.triggerRule) ? 'skipped with the failure handler before it' : task.settings.triggerRule}. Add a last task with the default rule after ${hidden.length > 1 ? 'them' : names}.`;
    return [diagnostic('hidden-failure', { ...task.settingAt('trigger_rule'), task: id }, message)];
  });
}
