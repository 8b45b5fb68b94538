import type { Diagnostic } from '../base';
import { isQuotedPart } from '../config';
import { type Observer, type Rendering, typeOf } from '../jinja';
import { type Facts, factsOf, type Pipeline, type Task } from '../project';
import {
  breakOuts,
  paramsOf,
  problemDiagnostic,
  type RunContext,
  renderTask,
  secretMasker,
  templateContext,
} from '../render';
import { lintNames } from './template/names';
import { computedPull, isComputedPull } from './template/pulls';
import type { Subject } from './template/subject';
import { lintSyntax, withEscapes } from './template/syntax';
import { lintTraps, swallowedSql } from './template/traps';
import { lintValues } from './template/values';

const NOT_PRINTED: string[] = [];

/** The problems of a task's template and of all that it loads. */
export function lintTask(pipeline: Pipeline, task: Task, run: RunContext): Diagnostic[] {
  if (!pipeline.template(task.templatePath)) return [];
  const { rendering, types, files, pulls } = watchedRender(pipeline, task, run);
  const context = templateContext(pipeline, task, run);
  const params = paramsOf(pipeline, task);
  const family: Facts[] = [];
  const subjects = new Map<string, Subject>();
  for (const file of files) {
    const template = pipeline.template(file);
    if (!template) continue;
    const facts = factsOf(template);
    family.push(facts);
    subjects.set(file, { pipeline, task, file, template, facts, params, context, family, types });
  }
  let found: Diagnostic[] = [];
  for (const subject of subjects.values()) {
    const values = isQuotedPart(subject.file) ? [] : lintValues(subject);
    found = found.concat(lintSyntax(subject), lintNames(subject), values, lintTraps(subject));
  }
  // These may quote a value.
  const ofRender = unexplained(pipeline, rendering, found).concat(pulls);
  const mask = ofRender.length > 0 ? secretMasker(pipeline, run) : String;
  found = found.concat(ofRender.map((one) => ({ ...one, message: mask(one.message) }))).map((one) => {
    const subject = subjects.get(one.file);
    return subject ? withEscapes(subject, one) : one;
  });
  if (rendering.problems.length) return found;
  return found.concat(swallowedSql(pipeline, rendering), breakOuts(pipeline, task, context, rendering));
}

/** The task's render, and what it showed of the templates that it went through. */
function watchedRender(pipeline: Pipeline, task: Task, run: RunContext) {
  const files = new Set(pipeline.loadedWith(task.check ? task.scriptPath : task.templatePath));
  const types: Subject['types'] = new Map();
  const pulls: Diagnostic[] = [];
  let current: { file: string; facts?: Facts } | undefined;
  const observer: Observer = {
    value(file, node, value) {
      if (file !== current?.file) {
        const template = pipeline.template(file);
        current = { file, facts: template && factsOf(template) };
        if (file !== task.scriptPath) files.add(file);
      }
      const parent = current.facts?.parents.get(node);
      if (parent?.kind === 'output') {
        const type = typeOf(value);
        const seen = types.get(node) ?? NOT_PRINTED;
        if (!seen.includes(type)) types.set(node, [...seen, type]);
      } else if (node.kind === 'name') types.set(node, NOT_PRINTED);
      if (parent?.kind === 'call' && isComputedPull(parent, node))
        for (const found of computedPull(pipeline, task, { file, span: node.span }, value)) pulls.push(found);
    },
  };
  return { rendering: renderTask(pipeline, task, run, observer), types, files, pulls };
}

/** The render's problems, but for those that a lint has already put better. */
function unexplained(pipeline: Pipeline, { problems }: Rendering, linted: Diagnostic[]): Diagnostic[] {
  const causes = linted.filter(({ severity, code }) => severity === 'error' || code === 'param-hidden');
  const isExplained = ({ file, span }: Diagnostic): boolean =>
    causes.some((cause) => cause.file === file && cause.span.start <= span.end && span.start <= cause.span.end);
  return problems.map((problem) => problemDiagnostic(pipeline, problem)).filter((found) => !isExplained(found));
}
