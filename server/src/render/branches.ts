// A task's SQL in every Jinja branch, as far as the files alone tell.

import { recentQuery } from '../base';
import { type Branches, type Data, renderBranches } from '../jinja';
import type { Pipeline, Task } from '../project';
import { UNKNOWN } from '../tsql';
import { defaultsOf, paramsOf, templateContext } from './context';
import { type TaskRendering, withLiterals, withParametersUnknown } from './parameters';
import type { RunContext } from './run-context';

/** The graph depends on the files alone. */
const NO_RUN: RunContext = {
  runId: '',
  logicalDate: '2000-01-01T00:00:00+00:00',
  params: {},
  variables: {},
  xcoms: {},
  standIns: false,
};

/** What a check adds is its SQL too. What a model adds is known without a render. */
export function ownScriptOf({ check, model, scriptPath, templatePath }: Task): string {
  return check && !model ? scriptPath : templatePath;
}

/** A check needs them twice: for the graph, and then for the binder. The room and the sizes are roughly in bytes. */
const rendered = recentQuery((pipeline: Pipeline, task: Task): Branches => branchesWith(pipeline, task), {
  room: 32_000_000,
  sizeOf: bytesOf,
  nameOf: ({ id }) => id,
});

/**
 * A syntax tree lasts as long as its rendering, and is ten times the size, so these are copies that soon go. With
 * more than 16, trees would outlive the quick collections as a check goes on. A very large task counts as several.
 */
export const branchesOf = recentQuery(
  (pipeline: Pipeline, task: Task): Branches => {
    const { renderings, unseen } = rendered(pipeline, task);
    return { renderings: renderings.map((one) => ({ ...one })), unseen };
  },
  { room: 16, sizeOf: (branches) => Math.ceil(bytesOf(branches) / 1_000_000) },
);

function bytesOf({ renderings }: Branches): number {
  return renderings.reduce((sum, { sql, pieces }) => sum + 2 * sql.length + 150 * pieces.length, 500);
}

/** The same with other values than the params' defaults, with variables, and with stand-ins. */
export function branchesWith(
  pipeline: Pipeline,
  task: Task,
  values?: Map<string, Data>,
  variables?: Map<string, string>,
  standIns = false,
): Branches {
  const branches = unfilledBranches(pipeline, task, values, variables, standIns);
  return task.parameters ? { ...branches, renderings: branches.renderings.map(withLiterals) } : branches;
}

/** The same with the placeholders still in them. */
export function unfilledBranches(
  pipeline: Pipeline,
  task: Task,
  values?: Map<string, Data>,
  variables?: Map<string, string>,
  standIns = false,
): Omit<Branches, 'renderings'> & { renderings: TaskRendering[] } {
  const context = templateContext(pipeline, task, NO_RUN);
  // What a reference reads differs from one environment to another.
  const defaults = defaultsOf(paramsOf(pipeline, task));
  const params = values ? new Map([...defaults, ...values]) : defaults;
  const owner = task.settings.references?.owner ? UNKNOWN : context.owner;
  const branches = renderBranches(ownScriptOf(task), { ...context, params, owner, standIns }, pipeline, variables);
  const { parameters } = task;
  if (!parameters) return branches;
  return { ...branches, renderings: branches.renderings.map((one) => withParametersUnknown(one, parameters)) };
}
