import { describe, type Observer, type Rendering } from '../../jinja';
import { breakOuts } from '../break-out';
import { isQuotedPart } from '../check-keys';
import { paramsOf, templateContext } from '../context';
import { factsOf } from '../facts';
import type { Diagnostic, Pipeline, RunContext, Task } from '../model';
import { renderTask } from '../render';
import { problemDiagnostic } from '../render-problems';
import { lintNames } from './names';
import { computedPull } from './pulls';
import { lintBranches } from './script';
import type { Subject } from './subject';
import { lintSyntax, withEscapes } from './syntax';
import { lintTraps, swallowedSql } from './traps';
import { lintValues } from './values';

export { lintParams } from './params';

/** The problems of a task's template and of all that it loads. */
export function lintTask(pipeline: Pipeline, task: Task, run: RunContext): Diagnostic[] {
  if (!pipeline.template(task.templatePath)) return [];
  const types: Subject['types'] = new Map();
  const files = new Set(pipeline.loadedWith(task.check ? task.scriptPath : task.templatePath));
  const pulls: Diagnostic[] = [];
  const observer: Observer = {
    value(file, node, value) {
      if (file !== task.scriptPath) files.add(file);
      pulls.push(...computedPull(pipeline, task, file, node, value));
      const template = pipeline.template(file);
      const seen = types.get(node) ?? new Set();
      types.set(node, seen);
      if (template && factsOf(template).parents.get(node)?.kind === 'output') seen.add(describe(value).type);
    },
  };
  const rendering = renderTask(pipeline, task, run, observer);
  const context = templateContext(pipeline, task, run);
  const loaded = [...files].flatMap((file) => {
    const template = pipeline.template(file);
    return template ? [{ file, template, facts: factsOf(template) }] : [];
  });
  const shared = {
    pipeline,
    task,
    context,
    types,
    params: paramsOf(pipeline, task),
    family: loaded.map(({ facts }) => facts),
  };
  const subjects = new Map(loaded.map((one): [string, Subject] => [one.file, { ...shared, ...one }]));

  const linted = [...subjects.values()].flatMap((subject) =>
    [lintSyntax, lintNames, ...(isQuotedPart(subject.file) ? [] : [lintValues]), lintTraps].flatMap((lint) =>
      lint(subject),
    ),
  );
  const script = lintBranches(pipeline, task, context);
  const rendered = rendering.problems.length
    ? []
    : [...swallowedSql(pipeline, rendering), ...breakOuts(pipeline, task, context, rendering)];
  return [...linted, ...unexplained(pipeline, rendering, linted), ...pulls, ...script, ...rendered].map((found) => {
    const subject = subjects.get(found.file);
    return subject ? withEscapes(subject, found) : found;
  });
}

/** The render's problems, but for those that a lint has already put better. */
function unexplained(pipeline: Pipeline, { problems }: Rendering, linted: Diagnostic[]): Diagnostic[] {
  const causes = linted.filter(({ severity, code }) => severity === 'error' || code === 'param-hidden');
  const isExplained = ({ file, span }: Diagnostic): boolean =>
    causes.some((cause) => cause.file === file && cause.span.start <= span.end && span.start <= cause.span.end);
  return problems.map((problem) => problemDiagnostic(pipeline, problem)).filter((found) => !isExplained(found));
}
