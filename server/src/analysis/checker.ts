// Gives what `checkPipeline` would, and does again only the work that an edit has undone.

import { type Diagnostic, type FilePosition, same } from '../base';
import { type Footprint, footprintOf } from '../catalog';
import { paramsUsedIn } from '../checks';
import type { Pipeline, Task } from '../project';
import type { RunContext } from '../render';
import { graphProblems, paramProblems, shown, taskProblems, tidied } from './diagnostics';
import { createLedger } from './ledger';
import { type PerTask, perTask } from './per-task';
import { isShifted, shiftBetween, shifted } from './shift';
import type { State } from './state';

/** The share of the work that is done, from 0 to 1. 'long' comes once, before more than a few tasks' worth of it. */
export type Progress = number | 'long';

export interface Report {
  pipeline: Pipeline;
  /** None is empty. */
  diagnostics: Map<string, Diagnostic[]>;
  /** The files whose diagnostics or text may differ from the last report's. */
  changed: Set<string>;
  /** That of the last report if the tasks, links and lineage are the same too, but for `moves`. */
  graph: object;
  moves: { from: FilePosition; to: FilePosition }[];
}

export interface Checker {
  /** For `snapshotOf`. */
  footprint(state: State, task: Task): Footprint;
  /** It may be given up at any step, and what it has worked out is kept. */
  check(state: State, context: RunContext): Generator<Progress, Report>;
  /** The problems of a file with tasks while a long check is under way: its own, and those that the graph last had. */
  foretell(state: State, context: RunContext, file: string): Diagnostic[] | undefined;
}

/** The result of the passes over the whole graph. */
interface Graph {
  identity: object;
  state: State;
  footprints: Footprint[];
  problems: Diagnostic[];
  params: Diagnostic[];
}

/** A pipeline of up to this many tasks is checked before anyone would miss it. */
export const FEW_TASKS = 200;
const FEW_STALE = 10;

export function createChecker(isLatest: (state: State) => boolean): Checker {
  const footprints = perTask(footprintOf);
  let lints: (PerTask<Diagnostic[]> & { context: RunContext }) | undefined;
  let graph: Graph | undefined;
  const ledger = createLedger();
  let reported: { state: State; context: RunContext } | undefined;

  function lintsFor(state: State, context: RunContext): PerTask<Diagnostic[]> {
    if (!lints || !same(lints.context, context)) lints = { ...perTask(linterFor(context)), context };
    lints.moveTo(state);
    return lints;
  }

  function* check(state: State, context: RunContext): Generator<Progress, Report> {
    const { pipeline, plan } = state;
    const linted = lintsFor(state, context);
    footprints.moveTo(state);
    const count = plan.placed.length;
    let mayBeLong = count > FEW_TASKS;
    if (mayBeLong && count - Math.min(footprints.size(), linted.size()) > FEW_STALE) {
      mayBeLong = false;
      yield 'long';
    }

    const scanned: Footprint[] = [];
    for (const { task } of plan.placed) {
      const known = footprints.known(task);
      if (!known) yield (0.5 * scanned.length) / count;
      scanned.push(known ?? footprints.get(task));
    }
    let next = graph && carried(graph, state, scanned);
    if (!next) {
      if (mayBeLong) yield 'long';
      next = { graph: yield* analysed(state, scanned), moves: [] };
      graph = next.graph;
      linted.forgetGraph();
    }

    const lists = [next.graph.problems, next.graph.params];
    for (const task of pipeline.tasks.values()) {
      const known = linted.known(task);
      if (!known) yield 0.6 + (0.4 * (lists.length - 2)) / count;
      lists.push(known ?? linted.get(task));
    }
    graph = next.graph;
    const { diagnostics, changed } = ledger.update(lists);
    // Other text moves lines, and another context or manifest has other secrets to mask.
    const isAlike = reported?.context === context && reported.state.plan.discovery.manifest === plan.discovery.manifest;
    for (const file of reported && isAlike ? state.sources.changedSince(reported.state.sources) : diagnostics.keys())
      changed.add(file);
    reported = { state, context };
    return { pipeline, diagnostics, changed, graph: graph.identity, moves: next.moves };
  }

  return {
    check,
    footprint(state, task) {
      if (!isLatest(state)) return footprintOf(state.pipeline, task);
      footprints.moveTo(state);
      return footprints.get(task);
    },
    foretell(state, context, file) {
      const { pipeline, plan } = state;
      const own = [...pipeline.tasks.values()].filter((task) => (task.file ?? task.declaration.file) === file);
      if ((!own.length && !plan.discovery.wholeFiles.has(file)) || own.length > FEW_TASKS) return undefined;
      const isHere = (found: Diagnostic): boolean => found.file === file;
      const linted = lintsFor(state, context);
      const lists = [shown(pipeline, plan.findings().diagnostics.filter(isHere)), ...own.map(linted.get)];
      linted.forgetGraph();
      if (graph) {
        const shift = shiftBetween(graph.state.pipeline, pipeline);
        const planned = new Set(graph.state.plan.findings().diagnostics.filter(isHere).map(wordsOf));
        const earlier = [...graph.problems, ...graph.params].filter((one) => isHere(one) && !planned.has(wordsOf(one)));
        lists.push(earlier.map((one) => shifted(one, shift)));
      }
      return tidied(lists.flat().filter(isHere));
    },
  };
}

/** It stands apart so that it holds on to no snapshot. */
function linterFor(context: RunContext): (pipeline: Pipeline, task: Task) => Diagnostic[] {
  return (pipeline, task) => taskProblems(pipeline, task, context);
}

function wordsOf({ span, message }: Diagnostic): string {
  return `${span.start} ${message}`;
}

/** Each pass is a step of its own. */
function* analysed(state: State, footprints: Footprint[]): Generator<Progress, Graph> {
  const { pipeline } = state;
  yield 0.5;
  void pipeline.lineage;
  yield 0.53;
  void pipeline.links;
  yield 0.56;
  return { identity: {}, state, footprints, problems: graphProblems(pipeline), params: paramProblems(pipeline) };
}

/** The same graph in a later snapshot; undefined if more than the places of things has changed. */
function carried(
  graph: Graph,
  state: State,
  footprints: Footprint[],
): { graph: Graph; moves: Report['moves'] } | undefined {
  if (graph.state.plan !== state.plan) return undefined;
  const [before, after] = [graph.state.pipeline, state.pipeline];
  const shift = shiftBetween(before, after);
  const moves: Report['moves'] = [];
  const isSame = graph.footprints.every((old, index) => {
    const fresh = footprints[index] ?? old;
    return (
      old === fresh ||
      isShifted(old, fresh, shift, ({ file, span }, { start }) => {
        const [from, to] = [before.position(file, span.start), after.position(file, start)];
        if (from.line !== to.line || from.column !== to.column) moves.push({ from, to });
      })
    );
  });
  if (!isSame) return undefined;
  const paramsIn = (pipeline: Pipeline, file: string): Set<string> | undefined => {
    const used = paramsUsedIn(pipeline.template(file));
    return used && new Set(used);
  };
  const usesSameParams = state.sources
    .changedSince(graph.state.sources)
    .every((file) => same(paramsIn(before, file), paramsIn(after, file)));
  const problems = graph.problems.map((found) => shifted(found, shift));
  const params = usesSameParams ? graph.params : paramProblems(after);
  return { graph: { identity: graph.identity, state, footprints, problems, params }, moves };
}
