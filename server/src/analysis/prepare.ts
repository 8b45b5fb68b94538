import { type Diagnostic, diagnostic, groupBy, isError, query } from '../base';
import { CODES, lintSql } from '../checks';
import { MANIFEST, rulesOf, whyInvalid } from '../config';
import { type Rendering, render } from '../jinja';
import { loadedByTask, type Pipeline, type Task } from '../project';
import {
  asSent,
  breakOuts,
  parameterErrors,
  paramsOf,
  problemDiagnostic,
  type RunContext,
  renderTask,
  type TaskRendering,
  templateContext,
  whyNoDefault,
  withLiterals,
} from '../render';
import { pipelineDiagnostics, taskDiagnostics } from './diagnostics';
import { capped, isAllowed, located, tidied } from './tidy';

/** `unfaithful`: Airflow may well do it, but we can't tell what it would send. */
type Refusal = { errors: Diagnostic[]; unfaithful: boolean };
/** `rendering` is what is sent, and `unfilled` still has its placeholders. */
export type Prepared = { rendering: Rendering; unfilled: TaskRendering } | Refusal;

/** The exact SQL of a task, but for the stand-ins that it names. Only its template's own problems stop it. */
export function exactRendering(pipeline: Pipeline, task: Task, context: RunContext): Prepared {
  return rendered(pipeline, task, { ...context, standIns: true });
}

function rendered(pipeline: Pipeline, task: Task, context: RunContext): Prepared {
  const unreadable = task.settingErrors.filter(({ code, file }) => code === 'unreadable-file' && file === task.file);
  if (unreadable.length) return refusal(pipeline, unreadable);
  const rendering = renderTask(pipeline, task, context);
  const [first] = rendering.problems;
  if (!first) {
    const faults = parameterErrors(task, rendering);
    if (faults.length) return refusal(pipeline, faults, rendering.standIns.length > 0);
    return { rendering: asSent(rendering), unfilled: rendering };
  }
  const errors = rendering.problems.map((problem) => problemDiagnostic(pipeline, problem));
  return refusal(pipeline, errors, first.kind === 'unfaithful' || first.kind === 'stand_in');
}

/** The SQL that a local run may send. An error in the task's own file, or in one that it loads, stops it. */
export function prepareRun(pipeline: Pipeline, task: Task, context: RunContext): Prepared {
  const values = templateContext(pipeline, task, context);
  const errors = [...task.settingErrors];
  for (const param of errors.length ? [] : paramsOf(pipeline, task).values()) {
    const { name, declaration } = param;
    const value = values.conf.has(name) ? values.conf.get(name) : values.params.get(name);
    const why = value === undefined ? 'has no default, so it needs a value' : whyInvalid(rulesOf(param), value);
    const cause = value === undefined && whyNoDefault(param, values.variables);
    const message = `For this run, the param '${name}' ${why}.${cause ? ` ${cause}` : ''}`;
    if (why) errors.push(diagnostic('invalid-param', declaration, message));
  }
  if (errors.length) return refusal(pipeline, errors);
  const own = ownErrors(pipeline, task, context);
  if (own.length) return refusal(pipeline, capped(own).map(withCode));
  const exact = rendered(pipeline, task, context);
  if ('errors' in exact) return exact;
  const script = task.model ? render(task.templatePath, values, pipeline) : withLiterals(exact.unfilled);
  const unfit = lintSql(pipeline, task, script, true).filter(
    (found) => stopsRun(found) && !isAllowed(pipeline, task, found),
  );
  const broken = [...breakOuts(pipeline, task, values, exact.unfilled), ...unfit];
  return broken.length ? refusal(pipeline, broken) : exact;
}

/** The errors that `check` shows in a task's file and in those that it loads, but for those about other tasks. */
function ownErrors(pipeline: Pipeline, task: Task, context: RunContext): Diagnostic[] {
  const files = new Set([task.file ?? MANIFEST, ...loadedByTask(pipeline, task)]);
  const isOwn = (error: Diagnostic): boolean => (error.task ? error.task === task.id : error.file !== MANIFEST);
  const found = [
    ...taskDiagnostics(pipeline, task, context).filter(stopsRun),
    ...[...files].flatMap((file) => pipelineErrors(pipeline).get(file) ?? []).filter(isOwn),
  ];
  return [...groupBy(found, ({ file }) => file).values()].flatMap(tidied);
}

const pipelineErrors = query((pipeline: Pipeline) =>
  groupBy(pipelineDiagnostics(pipeline).filter(stopsRun), ({ file }) => file),
);

function stopsRun(found: Diagnostic): boolean {
  return isError(found) && !CODES[found.code]?.serverJudges;
}

/** The code is what `allow` takes. */
function withCode(error: Diagnostic): Diagnostic {
  return { ...error, message: `${error.message} [${error.code}]` };
}

function refusal(pipeline: Pipeline, causes: Diagnostic[], unfaithful = false): Prepared {
  return { errors: causes.map((cause) => ({ ...located(pipeline, cause), severity: 'error' })), unfaithful };
}
