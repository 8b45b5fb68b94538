import { expect } from 'vitest';
import { spanOf } from '../../server/src/catalog';
import { upstreamReasons } from '../../server/src/graph';
import { upstreamIds } from '../../server/src/graph/task-graph';
import type { Pipeline } from '../../server/src/project/pipeline';
import { type Files, pipelineOf } from './fixture';

export const edgesOf = (pipeline: Pipeline) =>
  [...upstreamIds(pipeline)].flatMap(([to, sources]) => sources.map((from) => `${from} > ${to}`)).sort();

/** Each key but the manifest's is a task's path without `.sql`. */
export const filesOf = (tasks: Record<string, string>): Files =>
  Object.fromEntries(Object.entries(tasks).map(([name, sql]) => [name.includes('.') ? name : `${name}.sql`, sql]));

export const checkEdges = (tasks: Record<string, string>, expected: string[]) =>
  expect(edgesOf(pipelineOf(filesOf(tasks)))).toEqual(expected.toSorted());

/** The reasons of one edge, each with its file and span. */
export function reasonsOf(files: Files, from: string, to: string) {
  const pipeline = pipelineOf(files);
  return upstreamReasons(pipeline)
    .get(to)
    .get(from)
    .map(({ at, ...reason }) => ({ ...reason, ...spanOf(pipeline, at) }));
}
