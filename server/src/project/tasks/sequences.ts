// Order that a list of scripts gives: a sqlcmd runner's, or that of a tool's conventions.
import type { FileSpan } from '../../base';
import type { Candidate } from './candidates';
import type { PlacedTask } from './folders';

export interface Sequence<Member = Candidate> {
  kind: 'written' | 'numbered';
  /** The file, if it is a sqlcmd runner. */
  runner?: string;
  /** The tasks of one step run side by side. `at` is the place that puts them after the step before. */
  steps: { tasks: Member[]; at: FileSpan /** Another sequence already does so. */; isJoined?: boolean }[];
  reason(before: string, after: string): string;
}

/** Without the steps that have no task left. */
export function placedSequence(sequence: Sequence, placedAs: Map<Candidate, PlacedTask>): Sequence<PlacedTask> {
  const steps = sequence.steps.map((step) => ({
    ...step,
    tasks: step.tasks.flatMap((one) => placedAs.get(one) ?? []),
  }));
  return { ...sequence, steps: steps.filter(({ tasks }) => tasks.length) };
}
