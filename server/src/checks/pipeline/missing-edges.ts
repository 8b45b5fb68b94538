// Tasks that don't wait for one that they need: the edge isn't written, would change a rule, or has no clear direction.

import { type Diagnostic, type Fix, groupBy, listed, replacement, reporter } from '../../base';
import { type DataObject, spanOf, summaryOf, withSpan } from '../../catalog';
import type { Mention, TriggerRule } from '../../config';
import { choicesOf, graphOf, reachOf, TaskSet } from '../../graph';
import { inWords } from '../../lineage';
import { type Pipeline, settingAt, type Task } from '../../project';
import { pullsInArgs } from '../../render';
import type { Check } from '../check';
import { type Timing, withTiming } from './timing';
import { waitFix } from './wait-fix';
import { armsOfOperators } from './written-order';

const { codes, diagnostic, misspelling } = reporter({
  'missing-edge': { severity: 'warning' },
  'unknown-pull': { severity: 'warning' },
});

export const missingEdges: Check = {
  codes,
  pipeline: withTiming((pipeline, timing) => [
    ...missingEdgeWarnings(pipeline, timing),
    ...unawaitedTasks(pipeline, timing),
  ]),
};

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
    const { dataEdges } = pipeline.settings;
    const writers =
      dataEdges || use.through
        ? `${doneBy(graph.idsIn(sources, 1)[0] ?? '')} ${graph.listed(sources)}`
        : `which ${graph.listed(sources)} ${sources.size > 1 ? 'write' : 'writes'}`;
    const message =
      `${task} ${inWords(object, use)}, ${writers}, and doesn't wait for ` +
      `${sources.size > 1 ? 'them' : 'it'}.${others.length ? ` The same goes for ${listed(others)}.` : ''}` +
      (dataEdges ? ` ${whyNoEdge(pipeline, task, isMutual, object)}` : '');
    const fixes = graph
      .idsIn(all, MOST_FIXES)
      .flatMap((source) => [
        ...waitingFor(pipeline, task, source),
        ...(isMutual ? waitingFor(pipeline, source, task) : []),
      ]);
    return diagnostic('missing-edge', withSpan(pipeline, use), message, fixes);
  });
}

/** With `discover: false`, neither a pull nor a branch gives an edge. */
function unawaitedTasks(pipeline: Pipeline, { hasCycle, concurrent }: Timing): Diagnostic[] {
  if (pipeline.settings.discover || hasCycle) return [];
  const graph = graphOf(pipeline);
  const { precedes } = reachOf(graph);
  const otherArms = armsOfOperators(graph);
  const ofPull = (task: Task, { name, ...at }: Mention): Diagnostic | [] => {
    const place = { ...at, task: task.id };
    if (!pipeline.tasks.has(name)) return unknownPull(pipeline, { name, ...place });
    // One of an earlier run needs no edge.
    if (name === task.id || precedes(name, task.id) || pipeline.text(at.file)?.includes('include_prior_dates'))
      return [];
    const start = `${task.id} pulls the XCom of ${name}`;
    if (precedes(task.id, name))
      return diagnostic('missing-edge', place, `${start}, which runs later, so it gets None.`);
    if (concurrent(task.id, graph.setOf([name])).without(otherArms(task.id)).isEmpty) return [];
    return diagnostic('missing-edge', place, `${start}, and doesn't wait for it.`, waitingFor(pipeline, task.id, name));
  };
  const ofBranch = (task: Task): Diagnostic[] =>
    [...new Set([...(task.branch?.cases.values() ?? [])].flat())]
      .filter((target) => !precedes(task.id, target))
      .map((target) => {
        const message = `${task.id} branches to ${target}, which doesn't wait for it, and so runs whatever it chooses.`;
        const waiting = pipeline.tasks.get(target);
        const fixes =
          waiting && target !== task.id && !precedes(target, task.id) ? waitFix(pipeline, waiting, task.id) : [];
        return diagnostic('missing-edge', { ...settingAt(pipeline, task, 'branch'), task: task.id }, message, fixes);
      });
  return [...pipeline.tasks.values()].flatMap((task) => [
    ...pullsOf(pipeline, task).flatMap((pull) => ofPull(task, pull)),
    ...ofBranch(task),
  ]);
}

function pullsOf(pipeline: Pipeline, task: Task): Mention[] {
  const inSql = summaryOf(pipeline, task).pulls.map(({ name, at }) => ({ ...spanOf(pipeline, at), name }));
  return [...inSql, ...pullsInArgs(pipeline, task)];
}

function unknownPull({ tasks }: Pipeline, pull: Mention): Diagnostic {
  const message = `No task has the id '${pull.name}', so this pull gets None.`;
  const [meant, another] = [...tasks.values()].filter(({ name }) => name === pull.name);
  if (!meant || another) return misspelling('unknown-pull', pull, tasks.keys(), message);
  const fix = replacement(`Use '${meant.id}'`, pull, meant.id);
  return diagnostic('unknown-pull', pull, `${message} Write the full id, '${meant.id}'.`, [fix]);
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
  // A branch skips whatever comes directly after it and isn't chosen.
  if (rule === 'all_skipped' || (!pipeline.settings.dataEdges && pipeline.tasks.get(source)?.branch)) return [];
  const wouldSkip = choicesOf(graphOf(pipeline)).some((choices) =>
    choices.some(({ skipped }) => skipped.has(source) && !skipped.has(task)),
  );
  const waiting = pipeline.tasks.get(task);
  const patient = rule === 'all_success' && wouldSkip ? 'none_failed' : PATIENT_RULES[rule];
  return waiting ? waitFix(pipeline, waiting, source, patient) : [];
}
