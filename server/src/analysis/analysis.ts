// One pipeline as its files change. Each snapshot is what a cold load would give, and shares all it can with the last.

import { baseName, type Diagnostic } from '../base';
import {
  type Discovery,
  discoveryOf,
  isBelowAny,
  type LoadOptions,
  listedFiles,
  narrowedPlan,
  type Pipeline,
  type SourceFiles,
  type Sources,
  sourcesFor,
  type TaskTree,
  taskTreeOf,
} from '../project';
import type { RunContext } from '../render';
import { createChecker, FEW_TASKS, type Progress, type Report } from './checker';
import { snapshotOf } from './load';
import { keepsPlan } from './shape';
import type { State } from './state';

export type { Progress, Report };

export interface Analysis {
  /** An editor has other text for this file. */
  edited(file: string): void;
  /** This file or folder was written, made or deleted. */
  changed(path: string): void;
  pipeline(): Pipeline;
  /**
   * Enough to answer about one file, and at once: until a large pipeline's first check has ended, it has only that file
   * and the tasks that the file may name.
   */
  around(file: string): Pipeline;
  /** It may be given up at any step, and must be once anything changes. */
  check(context: RunContext): Generator<Progress, Report>;
  /** The problems of a file with tasks while a long check is under way: its own, and those that the graph last had. */
  foretell(file: string, context: RunContext): Diagnostic[] | undefined;
}

export function createAnalysis(disk: SourceFiles, options: LoadOptions): Analysis {
  const files = listedFiles(disk);
  const [edited, changed] = [new Set<string>(), new Set<string>()];
  const checker = createChecker((asked) => asked === state);
  let sources = sourcesFor(files, options);
  let discovery: Discovery | undefined;
  let plan: TaskTree | undefined;
  let state: State | undefined;
  let isChecked = false;
  let glimpse: { file: string; sources: Sources; discovery: Discovery; pipeline: Pipeline } | undefined;

  /** Takes in all that was reported since the last time, however much that is. */
  function surveyed(): Discovery {
    if (changed.size && files.relist(changed)) discovery = undefined;
    for (const path of changed.size ? sources.paths() : []) if (isBelowAny(changed, path)) edited.add(path);
    const before = sources;
    if (edited.size) sources = sourcesFor(files, options, before.reread(edited));
    const isKept = (file: string): boolean =>
      before.read(file) === sources.read(file) ||
      (plan !== undefined && keepsPlan(plan, file, before.read, sources.read));
    if (sources !== before) {
      if ([...(discovery?.wholeFiles ?? [])].some((file) => before.read(file) !== sources.read(file)))
        discovery = undefined;
      if (discovery && !sources.changedSince(before).every(isKept)) plan = undefined;
    }
    edited.clear();
    changed.clear();
    discovery ??= discoveryOf(files, sources.read, options);
    return discovery;
  }

  function current(): State {
    const now = surveyed();
    if (plan?.discovery !== now) {
      plan = taskTreeOf(now, sources.read);
      // Later snapshots must know of each file that the plan has read.
      plan.loaded();
    }
    if (state?.plan !== plan || state.sources !== sources) state = stateOf(plan, sources, checker.footprint);
    return state;
  }

  return {
    edited: (file) => void edited.add(file),
    changed: (path) => void changed.add(path),
    pipeline: () => current().pipeline,
    around(file) {
      const now = surveyed();
      if (isChecked || now.listing.sqlFiles.length <= FEW_TASKS) return current().pipeline;
      if (glimpse?.file !== file || glimpse.sources !== sources || glimpse.discovery !== now)
        glimpse = { file, sources, discovery: now, pipeline: narrowed(now, sources, file) };
      return glimpse.pipeline;
    },
    *check(context) {
      const now = surveyed();
      for (const file of plan?.discovery === now ? [] : now.listing.sqlFiles) {
        void sources.read(file)?.layer;
        yield 0;
      }
      const report = yield* checker.check(current(), context);
      [isChecked, glimpse] = [true, undefined];
      return report;
    },
    foretell: (file, context) => checker.foretell(current(), context, file),
  };
}

function stateOf(plan: TaskTree, sources: Sources, footprint: ReturnType<typeof createChecker>['footprint']): State {
  const state: State = { plan, sources, pipeline: snapshotOf(plan, sources.read, (_, task) => footprint(state, task)) };
  return state;
}

function narrowed(discovery: Discovery, { read }: Sources, file: string): Pipeline {
  const words = new Set(read(file)?.text.match(/[\p{L}\p{N}_-]+/gu));
  const isNear = (other: string): boolean => other === file || words.has(baseName(other).slice(0, -'.sql'.length));
  return snapshotOf(narrowedPlan(discovery, read, isNear), read);
}
