// What the branches of a pipeline say about which tasks take part in one run.
import { groupBy, memoized, weaklyMemoized } from '../base';
import type { TriggerRule } from '../config';
import type { Task } from '../project';
import type { Graph } from './graph';
import { type Link, linksAt } from './link';

export interface Arms {
  /** Whether two tasks belong to different choices of some branch. */
  apart(a: string, b: string): boolean;
  /** The same for tasks that the same cases lead to, so that one can answer `apart` for them all. */
  placeOf(id: string): string;
}

/** One case of one branch, and the tasks that are skipped when it is taken and nothing fails. */
export interface Choice {
  /** The branch's id. */
  branch: string;
  value: string;
  /** The branch's direct downstream tasks that it skips itself, whatever their rules. */
  refused: Set<string>;
  skipped: Set<string>;
}

const SKIPPED_BY_ONE = new Set<TriggerRule | undefined>(['all_success', 'none_skipped', 'all_done_min_one_success']);
const SKIPPED_BY_ALL = new Set<TriggerRule | undefined>(['none_failed_min_one_success', 'one_success', 'one_done']);

/** Cases times tasks, since each case is followed through the whole graph. */
export const MOST_BRANCH_WORK = 10_000_000;

/** The branch with which there are too many cases to follow any. */
export function branchPastLimit({ tasks }: Graph): Task | undefined {
  let cases = 0;
  for (const task of tasks.values()) {
    cases += task.branch?.cases.size ?? 0;
    if (cases * tasks.size > MOST_BRANCH_WORK) return task;
  }
  return undefined;
}

/** By the written links alone: no case that leads to one of the two leads to the other. Undefined with no branch. */
export function armsOf(unlinked: Graph, written: () => Link[]): Arms | undefined {
  const branches = [...unlinked.tasks.values()].filter(({ branch }) => branch);
  if (!branches.length || branchPastLimit(unlinked)) return undefined;
  const outgoing = linksAt(written(), 'from');
  // For each task and each branch before it, a bit for every case that leads to it.
  const casesTo = new Map<string, Map<number, bigint>>();
  branches.forEach(({ branch }, index) => {
    [...(branch?.cases.values() ?? [])].forEach((targets, bit) => {
      for (const id of followed(outgoing, targets)) {
        const cases = casesTo.get(id) ?? new Map<number, bigint>();
        casesTo.set(id, cases.set(index, (cases.get(index) ?? 0n) | (1n << BigInt(bit))));
      }
    });
  });
  return {
    apart(a, b) {
      const others = casesTo.get(b);
      for (const [branch, cases] of casesTo.get(a) ?? []) if (!(cases & (others?.get(branch) ?? cases))) return true;
      return false;
    },
    placeOf: memoized((id) => [...(casesTo.get(id) ?? [])].join(' ')),
  };
}

/** The tasks that are apart from the same others, together. */
export function byArm<Item>(arms: Arms, items: Iterable<Item>, idOf: (item: Item) => string): [Item, ...Item[]][] {
  return [...groupBy(items, (item) => arms.placeOf(idOf(item))).values()];
}

/** For each branch, its choices. */
export const choicesOf = weaklyMemoized((graph: Graph): Choice[][] =>
  (branchPastLimit(graph) ? [] : [...graph.tasks.values()])
    .filter(({ branch }) => branch?.cases.size)
    .map((task) =>
      [...(task.branch?.cases ?? [])].map(([value, targets]) => ({
        branch: task.id,
        value,
        ...skippedBy(graph, task, targets),
      })),
    ),
);

function skippedBy(graph: Graph, branch: Task, targets: string[]) {
  const [incoming, outgoing] = [graph.incoming(), graph.outgoing()];
  const kept = followed(outgoing, targets);
  const children = outgoing.get(branch.id)?.flatMap(({ to }) => to.tasks) ?? [];
  const refused = new Set(children.filter((id) => !kept.has(id) && graph.ruleOf(id) !== 'always'));
  const skipped = new Set<string>();
  const skippedSources = new Map<Link, number>();
  const skip = (id: string): void => {
    skipped.add(id);
    for (const link of outgoing.get(id) ?? []) skippedSources.set(link, (skippedSources.get(link) ?? 0) + 1);
  };
  refused.forEach(skip);
  const hasAny = (link: Link): boolean => skippedSources.has(link);
  const hasAll = (link: Link): boolean => skippedSources.get(link) === link.from.tasks.length;
  for (const id of graph.sorted().order) {
    const into = incoming.get(id);
    if (!into?.some(hasAny) || skipped.has(id)) continue;
    if (SKIPPED_BY_ONE.has(graph.ruleOf(id)) || (SKIPPED_BY_ALL.has(graph.ruleOf(id)) && into.every(hasAll))) skip(id);
  }
  return { refused, skipped };
}

/** Whether at most one of a task's upstream tasks runs, whatever some branch chooses. */
export function joinsArms(graph: Graph): (id: string) => boolean {
  const branches = choicesOf(graph);
  const twoThatRun = memoized(({ skipped }: Choice) =>
    memoized(({ from }: Link) => from.tasks.filter((id) => !skipped.has(id)).slice(0, 2)),
  );
  return memoized((id) => {
    const into = graph.incoming().get(id);
    const runsOneAtMost = (choice: Choice): boolean => new Set(into?.flatMap(twoThatRun(choice))).size <= 1;
    return into !== undefined && branches.some((choices) => choices.every(runsOneAtMost));
  });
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
