// A task's SQL in every Jinja branch, as far as the files alone tell.

import { recentQuery } from '../base';
import { type Branches, type Data, renderBranches } from '../jinja';
import type { Pipeline, Task } from '../project';
import { templateContext } from './context';
import type { RunContext } from './run-context';

/** The graph depends on the files alone. */
const NO_RUN: RunContext = {
  runId: '',
  logicalDate: '2000-01-01T00:00:00+00:00',
  params: {},
  variables: {},
  xcoms: {},
};

/** What a check adds is its SQL too. What a model adds is known without a render. */
export function ownScriptOf({ check, model, scriptPath, templatePath }: Task): string {
  return check && !model ? scriptPath : templatePath;
}

export const branchesOf = recentQuery((pipeline: Pipeline, task: Task): Branches => branchesWith(pipeline, task));

/** The same with other values than the params' defaults, and with variables. */
export function branchesWith(
  pipeline: Pipeline,
  task: Task,
  values?: Map<string, Data>,
  variables?: Map<string, string>,
): Branches {
  const context = templateContext(pipeline, task, NO_RUN);
  const params = values ? new Map([...context.params, ...values]) : context.params;
  return renderBranches(ownScriptOf(task), { ...context, params }, pipeline, variables);
}
