// The edges that a list of scripts gives: a sqlcmd runner's, or that of a tool's conventions.

import { listed } from '../../base';
import type { Entry, PlacedTask, Sequence } from '../../project';
import { type Edge, edgeBetween } from './edge';

/** What sequences say, which wins over the numbers in names. */
export interface Sequenced {
  edges: Edge[];
  /** Each runner's tasks, in its order. */
  runners: Map<string, PlacedTask[]>;
  /** For the tasks of a sequence that has one in each step, that sequence. */
  chainOf: Map<Entry, Sequence<PlacedTask>>;
}

export function sequenced(sequences: Sequence<PlacedTask>[]): Sequenced {
  const result: Sequenced = { edges: [], runners: new Map(), chainOf: new Map() };
  const names = (tasks: PlacedTask[]): string => listed(tasks.map(({ task }) => task.name));
  for (const sequence of sequences) {
    const { kind, runner, steps, reason } = sequence;
    steps.forEach(({ at, tasks: to, isJoined }, index) => {
      const from = steps[index - 1]?.tasks.filter((task) => !to.includes(task)) ?? [];
      if (!from.length || isJoined) return;
      result.edges.push(edgeBetween(from, to, { kind, text: reason(names(from), names(to)), at }));
    });
    if (steps.every(({ tasks }) => tasks.length === 1))
      for (const { tasks } of steps) result.chainOf.set(tasks[0] as PlacedTask, sequence);
    if (runner)
      result.runners.set(
        runner,
        steps.flatMap(({ tasks }) => tasks),
      );
  }
  return result;
}
