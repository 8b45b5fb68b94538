import { type Diagnostic, groupBy, isError, weaklyMemoized } from '../base';
import { MANIFEST } from '../config';
import type { Pipeline, Task } from '../project';
import type { RunContext } from '../render';
import { graphProblems, taskProblems, tidied } from './diagnostics';

const graphErrors = weaklyMemoized((pipeline: Pipeline) =>
  groupBy(graphProblems(pipeline).filter(isError), ({ file }) => file),
);

/** The errors that `check` shows in a task's file and in those that it loads, but for those about other tasks. */
export function ownErrors(pipeline: Pipeline, task: Task, context: RunContext): Diagnostic[] {
  const files = new Set([task.file ?? MANIFEST, ...pipeline.loadedWith(task.scriptPath)]);
  const isOwn = (error: Diagnostic): boolean => (error.task ? error.task === task.id : error.file !== MANIFEST);
  const found = [
    ...taskProblems(pipeline, task, context).filter(isError),
    ...[...files].flatMap((file) => graphErrors(pipeline).get(file) ?? []).filter(isOwn),
  ];
  return [...groupBy(found, ({ file }) => file).values()].flatMap(tidied);
}
