// Which pipeline a file lies in, and which tasks it is.
import { groupBy, weaklyMemoized } from '../../server/src/base';
import { MANIFEST } from '../../server/src/config';
import type { PipelineView, TaskView } from '../../server/src/lsp';
import { isInside, pathKey, pathWithin } from './paths';

export interface TaskInFile {
  pipeline: PipelineView;
  task: TaskView;
}

const tasksByFile = weaklyMemoized(({ tasks }: PipelineView) =>
  groupBy(tasks, ({ location }) => pathKey(location.file)),
);

/** The tasks whose SQL is this file. */
export function tasksIn(pipelines: PipelineView[], file: string): TaskInFile[] {
  return pipelines.flatMap((pipeline) => {
    const inside = pathWithin(pipeline.root, file);
    if (inside === undefined || pathKey(inside) === MANIFEST) return [];
    return (tasksByFile(pipeline).get(pathKey(inside)) ?? []).map((task) => ({ pipeline, task }));
  });
}

/** The innermost, as pipelines may nest. */
export function pipelineHolding(pipelines: PipelineView[], file: string): PipelineView | undefined {
  return pipelines.filter(({ path }) => isInside(path, file)).sort((a, b) => b.path.length - a.path.length)[0];
}

/** A file outside every pipeline, which a command made a pipeline of its own. */
export function isLoneFile({ path, root }: PipelineView): boolean {
  return path !== root;
}
