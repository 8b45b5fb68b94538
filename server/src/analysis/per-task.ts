// Keeps what was worked out for each task until something that the work asked of the pipeline changes.

import { same } from '../base';
import type { Basics, Pipeline, Task } from '../project';
import { fileComparer, type State } from './state';

export interface PerTask<Result> {
  /** Makes this the snapshot that results are for, and forgets those that don't hold in it. */
  moveTo(state: State): void;
  known(task: Task): Result | undefined;
  get(task: Task): Result;
  /** Forgets the results that depend on the graph. */
  forgetGraph(): void;
  size(): number;
}

interface Needs {
  files: Set<string>;
  /** Names that were looked up as tasks. */
  names?: Set<string>;
  plan: boolean;
  graph: boolean;
}

export function perTask<Result>(compute: (pipeline: Pipeline, task: Task) => Result): PerTask<Result> {
  let kept = new Map<Task, Omit<Needs, 'files'> & { files: string[]; result: Result }>();
  let current: { state: State; watched: Pipeline } | undefined;
  let needs = noNeeds();
  return {
    moveTo(state) {
      const before = current?.state;
      if (before === state) return;
      current = { state, watched: watching(state.pipeline, () => needs) };
      if (!before) return;
      const differs = fileComparer(before, state);
      if (before.plan === state.plan) {
        for (const [task, { files }] of kept) if (files.some(differs)) kept.delete(task);
        return;
      }
      const earlier = same(basicsOf(before), basicsOf(state)) ? kept : [];
      const meansOther = (name: string) => before.pipeline.resolveTask(name) !== state.pipeline.resolveTask(name);
      kept = new Map();
      for (const [old, entry] of earlier) {
        const task = state.pipeline.tasks.get(old.id);
        if (!task || entry.plan || entry.graph || [...(entry.names ?? [])].some(meansOther)) continue;
        if (same(old, task) && !entry.files.some(differs)) kept.set(task, entry);
      }
    },
    known: (task) => kept.get(task)?.result,
    get(task) {
      const known = kept.get(task);
      if (known) return known.result;
      if (!current) throw new Error('There is no snapshot yet.');
      needs = noNeeds();
      const result = compute(current.watched, task);
      kept.set(task, { files: [...needs.files], names: needs.names, plan: needs.plan, graph: needs.graph, result });
      return result;
    },
    forgetGraph() {
      for (const [task, { graph }] of kept) if (graph) kept.delete(task);
    },
    size: () => kept.size,
  };
}

/** No template can see the pipeline's README. */
function basicsOf({ plan }: State): Basics {
  const { basics } = plan.discovery;
  return { ...basics, settings: { ...basics.settings, doc: undefined } };
}

function noNeeds(): Needs {
  return { files: new Set(), plan: false, graph: false };
}

/** The same pipeline, which notes what it is asked. The manifest's basics are compared once for all tasks. */
function watching(pipeline: Pipeline, needs: () => Needs): Pipeline {
  const file = (path: string): string => {
    needs().files.add(path);
    return path;
  };
  const placed = <Place extends { file: string }>(place: Place): Place => {
    file(place.file);
    return place;
  };
  const whole = (part: 'plan' | 'graph'): Pipeline => {
    needs()[part] = true;
    return pipeline;
  };
  const { dagId, lone, settings, params, environments, allow } = pipeline;
  return {
    dagId,
    lone,
    settings,
    params,
    environments,
    allow,
    get nested() {
      return whole('plan').nested;
    },
    get runLines() {
      return whole('plan').runLines;
    },
    get tasks() {
      return whole('plan').tasks;
    },
    get groups() {
      return whole('plan').groups;
    },
    get links() {
      return whole('graph').links;
    },
    get lineage() {
      return whole('graph').lineage;
    },
    get diagnostics() {
      return whole('graph').diagnostics;
    },
    get mentions() {
      return whole('graph').mentions;
    },
    leftOut: (path) => whole('plan').leftOut(path),
    finishWith: pipeline.finishWith,
    templatePaths: () => whole('plan').templatePaths(),
    loadableFiles: () => whole('plan').loadableFiles(),
    text: (path) => pipeline.text(file(path)),
    yaml: (path) => pipeline.yaml(file(path)),
    template: (path) => pipeline.template(file(path)),
    loadedBy: (path) => pipeline.loadedBy(file(path)),
    loadedWith: (path) => pipeline.loadedWith(path).map(file),
    taskReferences: (path) => pipeline.taskReferences(file(path)),
    objectAt: (path, node) => pipeline.objectAt(file(path), node),
    locate: (at) => placed(pipeline.locate(placed(at))),
    position: (path, offset) => placed(pipeline.position(file(path), offset)),
    resolveTask(name) {
      const noted = needs();
      noted.names ??= new Set();
      noted.names.add(name);
      return pipeline.resolveTask(name);
    },
  };
}
