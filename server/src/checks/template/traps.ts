// Templates that render without an error, but not as they read.

import { type Diagnostic, replacement, reporter } from '../../base';
import type { Expression, Node } from '../../jinja';
import type { Access } from '../../project';
import type { Check, TemplateSubject } from '../check';
import { at, textOf } from './subject';

const { codes, diagnostic } = reporter({
  'variable-is-text': { severity: 'warning' },
  'variable-without-default': { severity: 'warning' },
  'never-none': { severity: 'warning' },
  'prints-enum': { severity: 'warning' },
  'ignored-default': { severity: 'warning' },
});

export const traps: Check = { codes, template: lintTraps };

const TRAPS = [variableAsText, variableWithoutDefault, neverNone, runTypeAsEnum, ignoredDefault];

function lintTraps(subject: TemplateSubject): Diagnostic[] {
  const found: Diagnostic[] = [];
  for (const access of subject.facts.accesses) {
    const parent = subject.facts.parents.get(access.node);
    for (const trap of TRAPS) {
      const sprung = trap(subject, access, parent);
      if (sprung) found.push(sprung);
    }
  }
  return found;
}

function variableAsText(
  subject: TemplateSubject,
  { path, steps, node }: Access,
  parent?: Node,
): Diagnostic | undefined {
  if (!path.startsWith('var.value.') || steps.length !== 2) return undefined;
  const written = textOf(subject, node.span);
  const place = at(subject, node.span);
  // `.get('name', '')` in a test asks whether the variable is set.
  if (node.kind !== 'call' && isCondition(subject, node)) {
    const test = `(${written} | lower == 'true')`;
    const message = 'A variable is text, so "False" and "0" are true. Compare it with the text that you expect.';
    return diagnostic('variable-is-text', place, message, [replacement("Compare with 'true'", place, test)]);
  }
  if (parent?.kind !== 'compare') return undefined;
  const other = [parent.first, ...parent.rest.map(({ operand }) => operand)].find((operand) => operand !== node);
  if (other?.kind !== 'constant' || other.value === null) return undefined;
  const message = `A variable is text, so it can't be compared with ${textOf(subject, other.span)}.`;
  const isFlag = typeof other.value === 'boolean';
  const converted = isFlag
    ? `(${written} | lower == 'true')`
    : `${written} | ${typeof other.value === 'bigint' ? 'int' : 'float'}`;
  return diagnostic('variable-is-text', place, message, [replacement(`Use ${converted}`, place, converted)]);
}

function isCondition(subject: TemplateSubject, node: Expression): boolean {
  const parent = subject.facts.parents.get(node);
  if (parent?.kind === 'group' || parent?.kind === 'logical') return isCondition(subject, parent);
  if (parent?.kind === 'unary') return parent.operator === 'not';
  return parent?.kind === 'if' || ((parent?.kind === 'conditional' || parent?.kind === 'for') && parent.test === node);
}

function variableWithoutDefault(subject: TemplateSubject, { path, steps }: Access): Diagnostic | undefined {
  const step = steps[1];
  if (
    !isAirflow3(subject) ||
    !/^var\.(value|json)\./.test(path) ||
    step?.node.kind !== 'call' ||
    step.node.args.length > 1
  ) {
    return undefined;
  }
  const plain = `var.${steps[0]?.name}['${step.name}']`;
  const place = at(subject, step.node.span);
  const message = `If '${step.name}' is not set, .get() with no default gives a Python object, not None. Add a default.`;
  return diagnostic('variable-without-default', place, message, [
    replacement(`Use ${plain}, which fails instead`, place, plain),
  ]);
}

function neverNone(subject: TemplateSubject, { path, node }: Access, parent?: Node): Diagnostic | undefined {
  if (
    !isAirflow3(subject) ||
    !/^prev_\w+_success$/.test(path) ||
    parent?.kind !== 'test' ||
    parent.name.name !== 'none'
  ) {
    return undefined;
  }
  const test = parent.negated ? path : `not ${path}`;
  const message = `On Airflow 3, ${path} is a proxy that is never none, even on a first run. Test '${test}'.`;
  const fix = replacement(`Use '${test}'`, at(subject, parent.span), test);
  return diagnostic('never-none', at(subject, node.span), message, [fix]);
}

function runTypeAsEnum(subject: TemplateSubject, { path, node }: Access, parent?: Node): Diagnostic | undefined {
  if (!isAirflow3(subject) || path !== 'dag_run.run_type' || (parent?.kind !== 'output' && parent?.kind !== 'concat')) {
    return undefined;
  }
  const place = at(subject, node.span);
  const message = "On Airflow 3 this prints DagRunType.SCHEDULED, not scheduled. Add '.value'.";
  return diagnostic('prints-enum', place, message, [
    replacement("Add '.value'", place, `${textOf(subject, node.span)}.value`),
  ]);
}

function ignoredDefault(subject: TemplateSubject, { path }: Access, call?: Node): Diagnostic | undefined {
  if (!isAirflow3(subject) || !path.endsWith('.xcom_pull') || call?.kind !== 'call') return undefined;
  const argument = call.args.find((one) => one.kind === 'keyword' && one.name.name === 'default');
  if (argument?.kind !== 'keyword') return undefined;
  const others = call.args
    .filter((one) => one !== argument)
    .map(
      (one) =>
        `${one.kind === 'keyword' ? `${one.name.name}=` : one.kind.replace('positional', '')}${textOf(subject, one.value.span)}`,
    );
  const rewritten = `(${textOf(subject, call.callee.span)}(${others.join(', ')}) or ${textOf(subject, argument.value.span)})`;
  const message = 'Airflow 3.1 ignores this default, and gives None when there is no XCom.';
  const fix = replacement("Use 'or' instead", at(subject, call.span), rewritten);
  return diagnostic('ignored-default', at(subject, argument.name.span), message, [fix]);
}

function isAirflow3({ pipeline }: TemplateSubject): boolean {
  return pipeline.settings.airflow.major >= 3;
}
