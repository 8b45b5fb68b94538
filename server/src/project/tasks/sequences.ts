// Order that a list of scripts gives: a sqlcmd runner's, or that of a tool's conventions.
import { type FileSpan, listed } from '../../base';
import { type Edge, type Reason, scatteredEdge } from '../../graph';
import type { Candidate } from './candidates';
import { commonFolder, type Entry, type PlacedTask } from './folders';

export interface Sequence {
  kind: Reason['kind'];
  /** The file, if it is a sqlcmd runner. */
  runner?: string;
  /** The tasks of one step run side by side. `at` is the place that puts them after the step before. */
  steps: { tasks: Candidate[]; at: FileSpan /** Another sequence already does so. */; isJoined?: boolean }[];
  reason(before: string, after: string): string;
}

/** What sequences say, which wins over the numbers in names. */
export interface Sequenced {
  edges: Edge[];
  /** Each runner's tasks, in its order. */
  runners: Map<string, PlacedTask[]>;
  /** For the tasks of a sequence that has one in each step, that sequence. */
  chainOf: Map<Entry, Sequence>;
  /** The tasks that are a runner's own SQL. */
  sections: Set<PlacedTask>;
}

export function sequenced(sequences: Sequence[], placedAs: Map<Candidate, PlacedTask>): Sequenced {
  const result: Sequenced = { edges: [], runners: new Map(), chainOf: new Map(), sections: new Set() };
  const names = (tasks: PlacedTask[]): string => listed(tasks.map(({ task }) => task.name));
  for (const sequence of sequences) {
    const { kind, runner, steps, reason } = sequence;
    const placedSteps = steps
      .map(({ tasks, ...step }) => ({ ...step, tasks: tasks.flatMap((one) => placedAs.get(one) ?? []) }))
      .filter(({ tasks }) => tasks.length);
    placedSteps.forEach(({ at, tasks: to, isJoined }, index) => {
      const from = placedSteps[index - 1]?.tasks.filter((task) => !to.includes(task)) ?? [];
      if (!from.length || isJoined) return;
      const why = { kind, text: reason(names(from), names(to)), ...at };
      const scope = from.length + to.length === 2 && commonFolder(from[0] as PlacedTask, to[0] as PlacedTask);
      result.edges.push(scope ? { from, to, scope, reason: why } : scatteredEdge(from, to, why));
    });
    if (placedSteps.every(({ tasks }) => tasks.length === 1))
      for (const { tasks } of placedSteps) result.chainOf.set(tasks[0] as PlacedTask, sequence);
    if (runner)
      result.runners.set(
        runner,
        placedSteps.flatMap(({ tasks }) => tasks),
      );
  }
  for (const [{ section }, placed] of sequences.length ? placedAs : []) if (section) result.sections.add(placed);
  return result;
}
