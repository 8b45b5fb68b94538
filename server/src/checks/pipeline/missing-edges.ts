// Readers that don't wait for a writer, since an edge would change what a rule means or has no clear direction.

import { type Diagnostic, type Fix, groupBy, listed, reporter } from '../../base';
import { type DataObject, withSpan } from '../../catalog';
import type { TriggerRule } from '../../config';
import { choicesOf, graphOf, TaskSet } from '../../graph';
import { inWords } from '../../lineage';
import type { Pipeline } from '../../project';
import type { Check } from '../check';
import { type Timing, withTiming } from './timing';
import { waitFix } from './wait-fix';

const { codes, diagnostic } = reporter({
  'missing-edge': { severity: 'warning' },
});

export const missingEdges: Check = { codes, pipeline: withTiming(missingEdgeWarnings) };

/** For each rule that doesn't wait for all upstream tasks, the nearest that does. */
const PATIENT_RULES: Partial<Record<TriggerRule, TriggerRule>> = {
  always: 'all_done',
  one_done: 'all_done',
  one_success: 'none_failed_min_one_success',
};
const MOST_FIXES = 5;

/** One for each task, since its header mends them all. */
function missingEdgeWarnings(pipeline: Pipeline, { awaited: { graph }, missing }: Timing): Diagnostic[] {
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
    return diagnostic('missing-edge', withSpan(pipeline, use), message, fixes);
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
  const wouldSkip = choicesOf(graphOf(pipeline)).some((choices) =>
    choices.some(({ skipped }) => skipped.has(source) && !skipped.has(task)),
  );
  const waiting = pipeline.tasks.get(task);
  const patient = rule === 'all_success' && wouldSkip ? 'none_failed' : PATIENT_RULES[rule];
  return waiting ? waitFix(pipeline, waiting, source, patient) : [];
}
