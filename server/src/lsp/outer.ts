import { ifSame, isAbove, query } from '../base';
import { outerPathsOf, type Pipeline, searchPathOf, tasksOfFile, templatePaths } from '../project';
import type { PipelineView } from './protocol';

/** What a pipeline reads outside its folder. */
export const outerOf = query((pipeline: Pipeline): PipelineView['outer'] => {
  const paths = [...outerPathsOf(pipeline.files)];
  if (!paths.length) return undefined;
  const folders = searchPathOf(pipeline.files).filter(isAbove);
  return {
    folders,
    named: paths.filter((path) => !folders.includes(path)),
    loaded: templatePaths(pipeline).filter((file) => isAbove(file) && !tasksOfFile(pipeline, file).length),
  };
}, ifSame);
