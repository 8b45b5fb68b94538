// What trigger rules say about the runs in which a task takes part.
import { linksAt, sortTasks } from './graph';
import type { Link, Task, TriggerRule } from './model';

/** Under these, a task doesn't run after an upstream failure, and counts as failed itself. */
export function stopsAtFailure(rule: TriggerRule | undefined): boolean {
  return rule === 'all_success' || rule === 'none_failed' || rule === 'none_failed_min_one_success';
}

export function waitsForFailure(rule: TriggerRule | undefined): boolean {
  return rule === 'one_failed' || rule === 'all_failed';
}

/** The tasks that run only after a failure, each with the task that waits for that failure: itself, or one before it. */
export function failureHandlers(tasks: Map<string, Task>, links: Link[]): Map<string, string> {
  const handlers = new Map<string, string>();
  if (![...tasks.values()].some(({ settings }) => waitsForFailure(settings.triggerRule))) return handlers;
  const incoming = linksAt(links, 'to');
  const behind = new Map<Link, string | undefined>();
  const handlerBehind = (link: Link): string | undefined => {
    if (!behind.has(link)) behind.set(link, link.from.tasks.map((id) => handlers.get(id)).find(Boolean));
    return behind.get(link);
  };
  for (const id of sortTasks([...tasks.keys()], links).order) {
    const rule = tasks.get(id)?.settings.triggerRule;
    const inherited = rule === 'all_success' ? incoming.get(id)?.map(handlerBehind).find(Boolean) : undefined;
    const handler = waitsForFailure(rule) ? id : inherited;
    if (handler) handlers.set(id, handler);
  }
  return handlers;
}
