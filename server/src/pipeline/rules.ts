// What trigger rules say about the runs in which a task takes part.
import { joinsOfArms } from './branches';
import { linksAt, sortTasks } from './graph';
import type { Link, Pipeline, Task, TriggerRule } from './model';
import { reachability } from './reach';

/** Under these, a task doesn't run after an upstream failure, and counts as failed itself. */
export function stopsAtFailure(rule: TriggerRule | undefined): boolean {
  return rule === 'all_success' || rule === 'none_failed' || rule === 'none_failed_min_one_success';
}

export function waitsForFailure(rule: TriggerRule | undefined): boolean {
  return rule === 'one_failed' || rule === 'all_failed';
}

/**
 * The links by which a task is sure to have ended before another starts. An `always` task waits for nothing, and one
 * that needs only one of its upstream tasks waits just for what all of those wait for, unless only one of them runs.
 */
export function awaitedLinks({ tasks, links }: Pipeline): Link[] {
  const ruleOf = (id: string): TriggerRule | undefined => tasks.get(id)?.settings.triggerRule;
  const eager = new Set([...tasks.keys()].filter((id) => /^(always|one_success|one_done)$/.test(ruleOf(id) ?? '')));
  for (const id of eager.size ? joinsOfArms(tasks, links) : []) if (ruleOf(id) !== 'always') eager.delete(id);
  if (!eager.size) return links;
  const ids = [...tasks.keys()];
  const [precedes, incoming] = [reachability(ids, links), linksAt(links, 'to')];
  const patient = links.map((link) => ({ ...link, to: { tasks: link.to.tasks.filter((id) => !eager.has(id)) } }));
  const common = [...eager].flatMap((id): Link[] => {
    const upstream = ruleOf(id) === 'always' ? [] : (incoming.get(id)?.flatMap(({ from }) => from.tasks) ?? []);
    const awaited = ids.filter(
      (other) => upstream.length && upstream.every((one) => one === other || precedes(other, one)),
    );
    return awaited.length ? [{ from: { tasks: awaited }, to: { tasks: [id] }, reasons: [] }] : [];
  });
  return [...patient, ...common];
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
