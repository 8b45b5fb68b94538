// Which tasks can be running at the same time.

import { groupBy, memoized, once } from '../base';
import { type Choice, choicesOf } from './branches';
import type { Graph } from './graph';
import type { Reach } from './reach';
import { TaskSet } from './task-set';
import { failureHandlers, failurePaths } from './trigger-rules';

/** Those of `among` that can be running while a task is. */
export type Concurrent = (id: string, among: TaskSet) => TaskSet;

export function concurrency(linked: Graph, awaited: Reach): Concurrent {
  const { graph } = awaited;
  const branches = choicesOf(linked);
  const isModel = (id: string): boolean => graph.tasks.get(id)?.model !== undefined;
  const all = once(() => graph.setOf(graph.ids));
  const models = once(() => graph.setOf(graph.ids.filter(isModel)));
  const skippedBy = memoized(({ skipped }: Choice) => graph.setOf(skipped));
  /** Those that each choice of a branch skips, unless it skips this task. */
  const otherArms = (id: string, choices: Choice[]): TaskSet => {
    const running = choices.filter(({ skipped }) => !skipped.has(id));
    return running.length ? TaskSet.sharedBy(running.map(skippedBy)) : all();
  };
  const choices = branches.flat();
  const byKind = new Map<string, TaskSet>();
  const alternativesTo = memoized((id: string): TaskSet => {
    const kind = [isModel(id), ...choices.map(({ skipped }) => skipped.has(id))].map(Number).join('');
    // Two models of one name have an error of their own.
    const found =
      byKind.get(kind) ??
      TaskSet.of([], [isModel(id) ? models() : TaskSet.EMPTY, ...branches.map((own) => otherArms(id, own))]);
    byKind.set(kind, found);
    return found;
  });
  const excludedBy = once(() => exclusions(linked));
  return (id, among) => {
    const unordered = awaited.beside(id, among);
    return unordered.isEmpty ? unordered : unordered.without(alternativesTo(id)).without(excludedBy()(id));
  };
}

/** Gives the tasks that never run with this one, since one of the two runs only after a failure that stops the other. */
function exclusions(graph: Graph): (id: string) => TaskSet {
  const stops = failurePaths(graph);
  const all = graph.setOf(graph.ids);
  const handlers = failureHandlers(graph);
  const stoppedWith = (waiting: string): TaskSet => {
    const causes =
      graph
        .incoming()
        .get(waiting)
        ?.flatMap(({ from }) => from.tasks) ?? [];
    const stopped = causes.map((cause) => stops.after(cause, all));
    const needsAll = graph.ruleOf(waiting) === 'all_failed';
    return needsAll ? TaskSet.of([], stopped) : TaskSet.sharedBy(stopped);
  };
  const teams = [...groupBy(handlers.keys(), (id) => handlers.get(id) ?? '')].map(([waiting, ids]) => ({
    members: graph.setOf(ids),
    stopped: stoppedWith(waiting),
  }));
  return (id) => {
    const index = graph.indexOf(id);
    const own = teams.filter(({ members }) => members.has(index)).map(({ stopped }) => stopped);
    const others = teams.filter(({ stopped }) => stopped.has(index)).map(({ members }) => members);
    return TaskSet.of([], [...own, ...others]);
  };
}
