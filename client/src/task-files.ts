// Which pipeline a file lies in, and which tasks it is.

import { MANIFEST } from '../../server/src/config';
import type { PipelineView, TaskView } from '../../server/src/lsp/protocol';
import { groupBy } from './graph/outline';
import { isInside, pathKey, pathWithin } from './paths';

export interface TaskInFile {
  pipeline: PipelineView;
  task: TaskView;
}

const indexes = new WeakMap<PipelineView, Map<string, TaskView[]>>();

/** The tasks whose SQL is this file. */
export function tasksIn(pipelines: PipelineView[], file: string): TaskInFile[] {
  return pipelines.flatMap((pipeline) => {
    const inside = pathWithin(pipeline.root, file);
    if (inside === undefined || pathKey(inside) === MANIFEST) return [];
    const index = indexes.get(pipeline) ?? groupBy(pipeline.tasks, ({ location }) => pathKey(location.file));
    indexes.set(pipeline, index);
    return (index.get(pathKey(inside)) ?? []).map((task) => ({ pipeline, task }));
  });
}

/** The innermost, as pipelines may nest. */
export function pipelineHolding(pipelines: PipelineView[], file: string): PipelineView | undefined {
  return pipelines.filter(({ path }) => isInside(path, file)).sort((a, b) => b.path.length - a.path.length)[0];
}
