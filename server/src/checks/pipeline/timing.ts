// What several checks need to know of when tasks run.

import { type Diagnostic, query } from '../../base';
import {
  awaitedPaths,
  type Concurrent,
  concurrency,
  edgeProblemsOf,
  failureHandlers,
  graphOf,
  guessedNeeds,
  type Need,
  type Reach,
  sharedNeeds,
  sureNeeds,
  TaskSet,
} from '../../graph';
import { lineageOf } from '../../lineage';
import type { Pipeline } from '../../project';
import { unwrittenNeeds } from './written-order';

export interface Timing {
  /** The paths by which a task is sure to have ended before another starts. */
  awaited: Reach;
  concurrent: Concurrent;
  hasCycle: boolean;
  /** Tables give edges, and no cycle has left any out, each of which would be reported again. */
  derivesOrder: boolean;
  missing: MissingEdge[];
}

export interface MissingEdge extends Need {
  /** The task writes it too, and nothing tells who should go first. */
  isMutual: boolean;
}

/** Undefined if there were too many data edges: without them, nearly every use would be reported as unordered. */
const timingOf = query((pipeline: Pipeline): Timing | undefined => {
  const has = (wanted: string): boolean => edgeProblemsOf(pipeline).some(({ code }) => code === wanted);
  if (has('too-many-uses') && !pipeline.allow.includes('too-many-uses')) return undefined;
  const awaited = awaitedPaths(graphOf(pipeline));
  const concurrent = concurrency(graphOf(pipeline), awaited);
  const hasCycle = has('data-cycle') || has('cycle');
  const derivesOrder = pipeline.settings.dataEdges && !pipeline.lone && !hasCycle;
  const unwritten = () => unwrittenNeeds(pipeline, awaited, concurrent).map((need) => ({ ...need, isMutual: false }));
  const missing = derivesOrder
    ? missingEdges(pipeline, awaited, concurrent)
    : pipeline.lone || hasCycle
      ? []
      : unwritten();
  return { awaited, concurrent, hasCycle, derivesOrder, missing };
});

/** Makes the `pipeline` of a check that needs it. */
export function withTiming(
  lint: (pipeline: Pipeline, timing: Timing) => Diagnostic[],
): (pipeline: Pipeline) => Diagnostic[] {
  return (pipeline) => {
    const timing = timingOf(pipeline);
    return timing ? lint(pipeline, timing) : [];
  };
}

function missingEdges(pipeline: Pipeline, awaited: Reach, concurrent: Concurrent): MissingEdge[] {
  const [{ tasks, allow }, { graph }] = [pipeline, awaited];
  const handlers = failureHandlers(graph);
  const handlerSet = graph.setOf(handlers.keys());
  const connectionOf = (task: string): string => tasks.get(task)?.settings.connId ?? '';
  const sharesOnPurpose = (task: string): boolean =>
    [allow, tasks.get(task)?.allow].some((codes) => codes?.includes('overlapping-writes'));
  // On two connections, tasks that each keep up a table of one name most likely have one each.
  const onConnection = graph.relatedByKind(connectionOf, (one, other) => connectionOf(one) === connectionOf(other));
  const found: MissingEdge[] = [];
  for (const source of [sureNeeds, sharedNeeds, guessedNeeds('itself'), guessedNeeds('same name')]) {
    for (const needs of source(lineageOf(pipeline), awaited)) {
      for (const need of needs) {
        const { task } = need.use;
        if (!need.ofRows || handlers.has(task)) continue;
        const open = (among = TaskSet.EMPTY): TaskSet => {
          const beside = concurrent(task, among);
          return beside.isEmpty ? beside : beside.without(handlerSet).without(graph.setOf([task]));
        };
        const [sources, rivals] = [open(need.sources), open(need.rivals?.within(onConnection(task)))];
        if (!sources.isEmpty) found.push({ ...need, sources, isMutual: false });
        else if (!rivals.isEmpty && !sharesOnPurpose(task)) found.push({ ...need, sources: rivals, isMutual: true });
      }
    }
  }
  return found;
}
