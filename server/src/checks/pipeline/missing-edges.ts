// Readers that don't wait for a writer, since an edge would change what a rule means or has no clear direction.

import { type Diagnostic, diagnostic, type Fix, groupBy, listed } from '../../base';
import type { DataObject } from '../../catalog';
import type { TriggerRule } from '../../config';
import {
  choicesOf,
  failureHandlers,
  guessedNeeds,
  type Need,
  type Reach,
  sharedNeeds,
  sureNeeds,
  TaskSet,
} from '../../graph';
import { inWords } from '../../lineage';
import type { Pipeline } from '../../project';
import type { Concurrent } from './overlaps';
import { waitFix } from './wait-fix';

export interface MissingEdge extends Need {
  /** The task writes it too, and nothing tells who should go first. */
  isMutual: boolean;
}

/** For each rule that doesn't wait for all upstream tasks, the nearest that does. */
const PATIENT_RULES: Partial<Record<TriggerRule, TriggerRule>> = {
  always: 'all_done',
  one_done: 'all_done',
  one_success: 'none_failed_min_one_success',
};
const MOST_FIXES = 5;

export function missingEdges(
  { lineage, tasks, allow }: Pipeline,
  awaited: Reach,
  concurrent: Concurrent,
): MissingEdge[] {
  const { graph } = awaited;
  const handlers = failureHandlers(tasks, graph);
  const handlerSet = graph.setOf(handlers.keys());
  const connectionOf = (task: string): string => tasks.get(task)?.settings.connId ?? '';
  const sharesOnPurpose = (task: string): boolean =>
    [allow, tasks.get(task)?.allow].some((codes) => codes?.includes('overlapping-writes'));
  // On two connections, tasks that each keep up a table of one name most likely have one each.
  const onConnection = graph.relatedByKind(connectionOf, (one, other) => connectionOf(one) === connectionOf(other));
  const found: MissingEdge[] = [];
  for (const source of [sureNeeds, sharedNeeds, guessedNeeds('itself'), guessedNeeds('same name')]) {
    for (const needs of source(lineage, awaited)) {
      for (const need of needs) {
        const { task } = need.use;
        if (!need.ofRows || handlers.has(task)) continue;
        const open = (among = TaskSet.EMPTY): TaskSet =>
          among.isEmpty ? among : concurrent(task, among.without(handlerSet).without(graph.setOf([task])));
        const [sources, rivals] = [open(need.sources), open(need.rivals?.within(onConnection(task)))];
        if (!sources.isEmpty) found.push({ ...need, sources, isMutual: false });
        else if (!rivals.isEmpty && !sharesOnPurpose(task)) found.push({ ...need, sources: rivals, isMutual: true });
      }
    }
  }
  return found;
}

/** One for each task, since its header mends them all. */
export function missingEdgeWarnings(pipeline: Pipeline, { graph }: Reach, missing: MissingEdge[]): Diagnostic[] {
  return [...groupBy(missing, ({ use }) => use.task)].map(([task, [first, ...more]]) => {
    const { object, use, sources, doneBy, isMutual } = first;
    const all = TaskSet.of([], [sources, ...more.map((one) => one.sources)]);
    const others = [...new Set(more.map((one) => one.object.label))].filter((label) => label !== object.label);
    const message =
      `${task} ${inWords(object, use)}, ${doneBy(graph.idsIn(sources, 1)[0] ?? '')} ${graph.listed(sources)}, and doesn't wait for ` +
      `${sources.size > 1 ? 'them' : 'it'}.${others.length ? ` The same goes for ${listed(others)}.` : ''} ` +
      whyNoEdge(pipeline, task, isMutual, object);
    const fixes = graph
      .idsIn(all, MOST_FIXES)
      .flatMap((source) => [
        ...waitingFor(pipeline, task, source),
        ...(isMutual ? waitingFor(pipeline, source, task) : []),
      ]);
    return diagnostic('missing-edge', use, message, fixes);
  });
}

function whyNoEdge({ tasks }: Pipeline, task: string, isMutual: boolean, { lookalikes }: DataObject): string {
  const rule = tasks.get(task)?.settings.triggerRule;
  const advice = `Say which runs first, with 'depends_on' or 'flow'${lookalikes.length ? ", or list what differs under 'distinct'" : ''}.`;
  if (isMutual)
    return `It writes that table too, so nothing tells who should go first. ${advice} If each has rows of its own, allow 'overlapping-writes'.`;
  if (rule !== 'all_success' && rule !== 'none_failed') return `An edge would change what '${rule}' means. ${advice}`;
  return `An edge would close a cycle, or change what a branch skips. ${advice}`;
}

function waitingFor(pipeline: Pipeline, task: string, source: string): Fix[] {
  const rule = pipeline.tasks.get(task)?.settings.triggerRule ?? 'all_success';
  if (rule === 'all_skipped') return [];
  const wouldSkip = choicesOf(pipeline).some((choices) =>
    choices.some(({ skipped }) => skipped.has(source) && !skipped.has(task)),
  );
  const waiting = pipeline.tasks.get(task);
  const patient = rule === 'all_success' && wouldSkip ? 'none_failed' : PATIENT_RULES[rule];
  return waiting ? waitFix(pipeline, waiting, source, patient) : [];
}
