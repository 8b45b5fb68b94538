// What a row of the table `template` makes of a DAG or a task: the Python that it renders to, read as data.
import { Scalar } from 'yaml';
import { parseTemplate, renderWith, type Value } from '../jinja';
import { argumentsOf, type PythonCall, type PythonExpression, type PythonModule, parsePython } from './python-parser';
import type { Report } from './rows';

/** Values go into the Python unescaped. While it is read, Unicode's noncharacters stand in for these. */
const HIDDEN = '"\'\\\n\r#()[]{},';
const FIRST_STAND_IN = 0xfdd0;
const STAND_IN = /[\ufdd0-\ufddc]/g;
const UNIT_SECONDS = new Map(Object.entries({ days: 86_400, seconds: 1, minutes: 60, hours: 3600, weeks: 604_800 }));

const MAKES = {
  DAG: ({ name }: PythonCall) => /(^|\.)DAG$/.test(name),
  operator: ({ keywords }: PythonCall) => keywords.has('task_id'),
};

/** The call that makes the DAG or the operator. */
export interface ConstructorCall {
  /** The class, as the template names it. */
  name: string;
  /** Its arguments by keyword, with names that the template assigns looked up. */
  keywords: Map<string, PythonExpression>;
  imports: PythonModule['imports'];
}

/** A value that the template puts between quotes, so that it can't end them. */
export function asText(value: string): string {
  return value.replace(/["'\\\n\r]/g, standIn);
}

/** A value that the template may also use as a variable's name. */
export function asName(value: string): string {
  return asText(value).replace(/[#()[\]{},]/g, standIn);
}

/** Renders a template and finds the one call that makes a `noun`. Reports any other Python in it. */
export function constructorCallIn(
  template: string,
  values: Record<string, Value>,
  noun: keyof typeof MAKES,
  report: Report,
): ConstructorCall | { problem: string } {
  const parsed = parseTemplate(template);
  const { sql: python, problems } = renderWith('template', new Map(Object.entries(values)), (file) =>
    file === 'template' ? parsed : undefined,
  );
  if (problems[0]) return { problem: `can't be rendered (${problems[0].message.replace(/\.$/, '')})` };

  const { imports, statements } = parsePython(python);
  const [call, second] = statements.flatMap(({ value }) =>
    value.kind === 'call' && MAKES[noun](value) ? [value] : [],
  );
  if (!call || second) return { problem: `makes ${call ? 'more than one' : 'no'} ${noun} that can be read` };
  const assigned = new Map(statements.map(({ target, value }) => [target, value]));
  const written = argumentsOf(call, noun === 'DAG' ? ['dag_id'] : []);
  const keywords = new Map([...written].map(([name, value]) => [name, assigned.get(value.source) ?? value]));
  const used = new Set([call, ...keywords.values()]);
  const other = statements.find(({ value }) => !used.has(value) && value.kind !== 'literal');
  if (other) {
    // Only up to its first string, which may be a secret.
    const start = other.target ?? other.value.source.split(/["'\n]/)[0] ?? '';
    report(`Its other Python is not carried over, starting with: ${restored(start)}`);
  }
  return { name: call.name, keywords, imports };
}

export function textOf(expression: PythonExpression | undefined): string | undefined {
  return expression?.kind === 'literal' && typeof expression.value === 'string'
    ? restored(expression.value)
    : undefined;
}

/** As the manifest writes it in `args`; undefined if it takes Python to work it out. */
export function dataOf(expression: PythonExpression): unknown {
  // A whole float must not become an int.
  if (/^-?\d+\.0+$/.test(expression.source)) {
    return Object.assign(new Scalar(Number(expression.source)), { minFractionDigits: 1 });
  }
  if (expression.kind === 'literal') return textOf(expression) ?? expression.value;
  if (expression.kind === 'code') return undefined;
  if (expression.kind === 'call') {
    const duration = durationOf(expression);
    return duration && { $duration: duration };
  }
  if (expression.kind === 'list') {
    const items = expression.items.map(dataOf);
    return items.includes(undefined) ? undefined : items;
  }
  const entries = [...expression.entries].map(([key, value]) => [restored(key), dataOf(value)] as const);
  // In `args`, a key that starts with $ would stand for something else.
  const isPlain = entries.every(([key, value]) => value !== undefined && !key.startsWith('$'));
  return isPlain ? Object.fromEntries(entries) : undefined;
}

/** Such as `15m`, for a `timedelta` of whole seconds. */
export function durationOf(expression: PythonExpression): string | undefined {
  if (expression.kind !== 'call' || !/(^|\.)timedelta$/.test(expression.name)) return undefined;
  const seconds = [...argumentsOf(expression, ['days', 'seconds'])].reduce(
    (sum, [unit, value]) => sum + Number(value.source) * (UNIT_SECONDS.get(unit) ?? Number.NaN),
    0,
  );
  if (!Number.isInteger(seconds) || seconds < 0) return undefined;
  if (seconds % 60) return `${seconds}s`;
  return seconds % 3600 ? `${seconds / 60}m` : `${seconds / 3600}h`;
}

function standIn(character: string): string {
  return String.fromCharCode(FIRST_STAND_IN + HIDDEN.indexOf(character));
}

function restored(text: string): string {
  return text.replace(STAND_IN, (character) => HIDDEN.charAt(character.charCodeAt(0) - FIRST_STAND_IN));
}
