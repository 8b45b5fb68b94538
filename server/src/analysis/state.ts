// The snapshot after some files have changed, and what tells it from an earlier one.
import { memoized, same } from '../base';
import type { Pipeline, Sources, TaskTree } from '../project';

export interface State {
  plan: TaskTree;
  sources: Sources;
  pipeline: Pipeline;
}

/** Whether any answer that a pipeline gives about a file or template differs. */
export function fileComparer(before: State, after: State): (path: string) => boolean {
  if (before.plan === after.plan) {
    const edited = new Set(after.sources.changedSince(before.sources));
    return (path) => edited.has(path);
  }
  return memoized((path) => !same(answersOn(before, path), answersOn(after, path)));
}

function answersOn({ pipeline, plan }: State, path: string): unknown[] {
  const template = pipeline.template(path);
  const place = plan.index.virtual.get(path)?.at;
  const references = pipeline
    .taskReferences(path)
    .map(({ name, node, tasks, object }) => [name, node.span, tasks, object]);
  return [place ?? pipeline.text(path), template?.text, template?.plain, references];
}
