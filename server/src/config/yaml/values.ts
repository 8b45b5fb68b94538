// Values that YAML reads without complaint, but not as they were typed.

import { type Diagnostic, diagnostic, replacement } from '../../base';
import type { Data } from '../../jinja';
import { ENVIRONMENT_VARIABLE } from '../schema/values';
import type { KeyPath, YamlText } from './text';

export interface ValueProblem {
  path: KeyPath;
  diagnostic: Diagnostic;
}

/** `00420`, `+49`, `1.10`, `1.`, `12e3` and `0x1F` may all be codes, which a number would not keep. */
const PLAIN_NUMBER = /^(0|-?[1-9]\d*|-?(0|[1-9]\d*)\.0|-?(0|[1-9]\d*)?\.\d*[1-9]|-?\d(\.\d+e[-+]?|e[-+])\d+)$/i;
const BOUNDS = new Set<unknown>(
  'minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems'.split(' '),
);
const MOST_PROBLEMS = 100;

/** `free` are the paths of the mappings whose values may be of any type. Elsewhere the schema knows text from numbers. */
export function changedValues(yaml: YamlText, free: KeyPath[]): ValueProblem[] {
  const problems: ValueProblem[] = [];
  // An anchor and its aliases share their data.
  const seen = new Set<Data>();
  const visit = (value: Data, path: KeyPath, isParam: boolean, isNumber: boolean): void => {
    if (problems.length >= MOST_PROBLEMS) return;
    if (value instanceof Map || Array.isArray(value)) {
      if (seen.has(value)) return;
      seen.add(value);
      const isDeclared = isNumber || (isParam && declaresNumbers(value));
      for (const [key, item] of value.entries())
        visit(item, [...path, key], isParam, isDeclared || (isParam && BOUNDS.has(key)));
      return;
    }
    const found =
      typeof value === 'string' ? isParam && unreadVariable(yaml, path, value) : changedNumber(yaml, path, isNumber);
    if (found) problems.push({ path, diagnostic: found });
  };
  for (const path of free) visit(yaml.dataAt(path) ?? null, path, path.at(-1) === 'params', false);
  return problems;
}

function declaresNumbers(keywords: Data): boolean {
  if (!(keywords instanceof Map)) return false;
  const types = [keywords.get('type') ?? []].flat().filter((type) => String(type) !== 'null');
  if (types.length === 1 && types[0] === 'array') return declaresNumbers(keywords.get('items') ?? null);
  return types.length > 0 && types.every((type) => type === 'number' || type === 'integer');
}

/** `isMeant`: it is declared to be a number, so only its value counts. */
function changedNumber(yaml: YamlText, path: KeyPath, isMeant: boolean): Diagnostic | undefined {
  const value = yaml.dataAt(path);
  const typed = typeof value === 'bigint' || Number.isFinite(value) ? yaml.bareTextAt(path) : undefined;
  if (typed === undefined) return undefined;
  const isRounded = typeof value === 'number' && digitsOf(typed) !== digitsOf(value.toExponential());
  if (!isRounded && (isMeant || PLAIN_NUMBER.test(typed))) return undefined;

  const number = typeof value === 'number' ? floatText(value) : String(value);
  const at = yaml.valueAt(path);
  const message = isRounded
    ? `YAML rounds ${typed} to ${number}. To keep every digit, put it in quotes${isMeant ? ', as a param of type string' : ''}.`
    : `YAML reads ${typed} as the number ${number}. For text, put it in quotes. For a number, write ${number}, or declare a param with 'type: number'.`;
  const fixes = [
    ...(isMeant ? [] : [replacement(`Use "${typed}"`, at, `"${typed}"`)]),
    ...(isRounded ? [] : [replacement(`Use ${number}`, at, number)]),
  ];
  const isAlias = yaml.text.slice(at.span.start, at.span.end) !== typed;
  return diagnostic('invalid-value', at, message, isAlias ? [] : fixes);
}

function digitsOf(number: string): string {
  const digits = number.replace(/e.*|\D/gi, '');
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return digits.slice(0, end).replace(/^0+/, '');
}

function floatText(value: number): string {
  const text = String(value);
  return /[.e]/.test(text) ? text : `${text}.0`;
}

function unreadVariable(yaml: YamlText, path: KeyPath, value: string): Diagnostic | undefined {
  if (ENVIRONMENT_VARIABLE.exec(value)?.[0] !== value) return undefined;
  const message = `${value} would stay as it is: only 'password' reads an environment variable. Write the value, or give it with --param.`;
  return diagnostic('invalid-value', yaml.valueAt(path), message);
}
