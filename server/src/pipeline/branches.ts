// What the branches of a pipeline say about which tasks take part in one run.
import { linksAt, sortTasks } from './graph';
import type { Link, Task, TriggerRule } from './model';

/** Whether two tasks belong to different choices of some branch. */
export type Apart = (a: string, b: string) => boolean;

/** One case of one branch, and the tasks that are skipped when it is taken and nothing fails. */
export interface Choice {
  branch: Task;
  value: string;
  /** The branch's direct downstream tasks that it skips itself, whatever their rules. */
  refused: Set<string>;
  skipped: Set<string>;
}

const SKIPPED_BY_ONE = new Set<TriggerRule | undefined>(['all_success', 'none_skipped', 'all_done_min_one_success']);
const SKIPPED_BY_ALL = new Set<TriggerRule | undefined>(['none_failed_min_one_success', 'one_success', 'one_done']);

/** By the written links alone: no case that leads to one of the two leads to the other. Undefined with no branch. */
export function armsOf(tasks: Map<string, Task>, written: () => Link[]): Apart | undefined {
  const branches = [...tasks.values()].flatMap(({ branch }) => branch ?? []);
  if (!branches.length) return undefined;
  const outgoing = linksAt(written(), 'from');
  const reached = branches.map(({ cases }) => [...cases.values()].map((targets) => followed(outgoing, targets)));
  return (a, b) =>
    reached.some(
      (arms) =>
        arms.some((arm) => arm.has(a)) &&
        arms.some((arm) => arm.has(b)) &&
        !arms.some((arm) => arm.has(a) && arm.has(b)),
    );
}

/** For each branch, its choices. */
export function choicesOf(tasks: Map<string, Task>, links: Link[]): Choice[][] {
  const branches = [...tasks.values()].filter(({ branch }) => branch?.cases.size);
  if (!branches.length) return [];
  const [incoming, outgoing] = [linksAt(links, 'to'), linksAt(links, 'from')];
  const { order } = sortTasks([...tasks.keys()], links);
  const ruleOf = (id: string): TriggerRule | undefined => tasks.get(id)?.settings.triggerRule;
  const choice = (branch: Task, value: string, targets: string[]): Choice => {
    const kept = followed(outgoing, targets);
    const children = outgoing.get(branch.id)?.flatMap(({ to }) => to.tasks) ?? [];
    const refused = new Set(children.filter((id) => !kept.has(id) && ruleOf(id) !== 'always'));
    const skipped = new Set(refused);
    const isSkipped = (id: string): boolean => skipped.has(id);
    for (const id of order) {
      const into = incoming.get(id);
      if (SKIPPED_BY_ONE.has(ruleOf(id)) && into?.some(({ from }) => from.tasks.some(isSkipped))) skipped.add(id);
      if (SKIPPED_BY_ALL.has(ruleOf(id)) && into?.every(({ from }) => from.tasks.every(isSkipped))) skipped.add(id);
    }
    return { branch, value, refused, skipped };
  };
  return branches.map((task) => [...(task.branch?.cases ?? [])].map(([value, ids]) => choice(task, value, ids)));
}

/** The tasks of whose upstream tasks at most one runs, whatever some branch chooses. */
export function joinsOfArms(tasks: Map<string, Task>, links: Link[]): Set<string> {
  const branches = choicesOf(tasks, links);
  const joins = [...linksAt(branches.length ? links : [], 'to')].filter(([, into]) => {
    const upstream = [...new Set(into.flatMap(({ from }) => from.tasks))];
    return branches.some((choices) =>
      choices.every(({ skipped }) => upstream.filter((id) => !skipped.has(id)).length <= 1),
    );
  });
  return new Set(joins.map(([id]) => id));
}

/** These tasks and all that comes after them. */
function followed(outgoing: Map<string, Link[]>, targets: string[]): Set<string> {
  const [found, seen] = [new Set(targets), new Set<Link>()];
  for (const id of found) {
    for (const link of outgoing.get(id) ?? []) {
      if (!seen.has(link)) for (const next of link.to.tasks) found.add(next);
      seen.add(link);
    }
  }
  return found;
}
