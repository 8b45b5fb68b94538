// The tasks and edges of a pipeline in memory, in a form that is short to write down.
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { upstreamIds } from '../../server/src/graph/task-graph';
import { type Files, pipelineOf } from './fixture';

export const scripts = (...paths: string[]): Files => Object.fromEntries(paths.map((path) => [path, 'SELECT 1']));

export const idsOf = (files: Files): string[] => [...pipelineOf(files).tasks.keys()].sort();

export function edgesOf(files: Files): string[] {
  return [...upstreamIds(pipelineOf(files))]
    .flatMap(([to, sources]) => sources.map((from) => `${from} > ${to}`))
    .sort();
}

/** The edges of lines such as `a > b > c`. */
export function chains(...lines: string[]): string[] {
  const steps = lines.map((line) => line.split(' > '));
  return steps.flatMap((ids) => ids.slice(1).map((id, index) => `${ids[index]} > ${id}`)).sort();
}

/** Each error and warning as `file:line: code: message`. */
export function messagesOf(files: Files): string[] {
  const pipeline = pipelineOf(files);
  return checkPipeline(pipeline)
    .filter(({ severity }) => severity !== 'info')
    .map(({ file, span, code, message }) => `${file}:${pipeline.position(file, span.start).line}: ${code}: ${message}`);
}
