import { query } from '../base';
import type { Body, Expression, Printed, RenderProblem, Value } from '../jinja';
import { loadedByTask, type Pipeline, standInTask, type Task, tasksOfFile } from '../project';
import { printedPlaceholders, type RunContext, renderTask } from '../render';
import type { Known } from './known';

/** All that an editor feature may depend on. */
export interface Snapshot {
  pipeline: Pipeline;
  context: RunContext;
  /** As of the last finished check, so that no keystroke waits for one. Without it, as the files are now. */
  known?: Known;
}

export interface FileOffset {
  file: string;
  offset: number;
}

/** What happened in one file while the tasks that use it were rendered. */
export interface Trace {
  /** The first of those tasks. */
  task: Task;
  printed: Printed[];
  problems: RenderProblem[];
  /** The first few values of each expression. */
  values: Map<Expression, Value[]>;
  entered: Set<Body>;
}

/** A file of macros may serve thousands of tasks; a few tell enough. */
const TRACED_TASKS = 10;
const KEPT_VALUES = 10;

export function traceOf({ pipeline, context }: Snapshot, file: string): Trace {
  return recorded(pipeline, context, file);
}

const recorded = query((pipeline: Pipeline, context: RunContext, file: string): Trace => {
  const [task, ...others] = tasksUsing(pipeline, file);
  const trace: Trace = { task, printed: [], problems: [], values: new Map(), entered: new Set() };
  for (const each of [task, ...others]) {
    const rendering = renderTask(
      pipeline,
      each,
      { ...context, standIns: true },
      {
        value(at, node, value) {
          if (at !== file) return;
          const values = trace.values.get(node) ?? [];
          if (values.length < KEPT_VALUES) trace.values.set(node, [...values, value]);
        },
        body: (at, body) => void (at === file && trace.entered.add(body)),
      },
    );
    const { problems } = rendering;
    const printed = rendering.printed.concat(printedPlaceholders(rendering, each));
    trace.printed = trace.printed.concat(printed.filter((one) => one.file === file));
    trace.problems.push(...problems.filter((one) => one.file === file));
  }
  return trace;
});

/** The first few tasks that a template is part of, or else one that stands in for them. */
export function tasksUsing(pipeline: Pipeline, file: string, most = TRACED_TASKS): [Task, ...Task[]] {
  const found = tasksOfFile(pipeline, file).slice(0, most);
  for (const task of found.length ? [] : pipeline.tasks.values()) {
    if (loadedByTask(pipeline, task, task.templatePath).includes(file) && found.push(task) === most) break;
  }
  const [first = standInTask(pipeline, file), ...others] = found;
  return [first, ...others];
}
