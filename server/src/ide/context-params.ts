// The params of Edit Run Context. An override is the run's conf, so it reaches every task that has a param of its name.

import { expectedTypes, isRequired, type Param, parseParamValue, rulesOf, variablesIn, whyInvalid } from '../config';
import { type Data, dataToJson, parseData } from '../jinja';
import type { Pipeline } from '../project';
import type { ContextEdit, ContextField } from './context-field';

/** All declarations of one name, the pipeline's first. Without any, it is a key of `dag_run.conf`. */
export interface Declared {
  name: string;
  params: Param[];
  /** The tasks that declare it themselves. */
  tasks: string[];
}

export type Read = { value: Data } | { problem: string };

const PLACEHOLDERS = new Map([
  ['date-time', '2025-01-31T06:00:00+00:00'],
  ['time', '06:00:00'],
]);

export function declaredParams(pipeline: Pipeline): Map<string, Declared> {
  const all = new Map([...pipeline.params].map(([name, param]) => [name, { ...undeclared(name), params: [param] }]));
  for (const task of pipeline.tasks.values()) {
    for (const [name, param] of task.params) {
      const declared = all.get(name) ?? undeclared(name);
      declared.params.push(param);
      declared.tasks.push(task.id);
      all.set(name, declared);
    }
  }
  return all;
}

export function undeclared(name: string): Declared {
  return { name, params: [], tasks: [] };
}

/** `override` is JSON text. */
export function paramField(declared: Declared, override: string | undefined): ContextField {
  const { name, params, tasks } = declared;
  const param = leading(declared);
  const shared = sharedDefault(declared);
  const value = override === undefined ? shared : parseData(override);
  const missing = params.some(isRequired) && 'has no default, so a run needs a value';
  const why = value === undefined ? missing : whyRefused(declared, value);
  const control = controlOf(param, value);
  const words = (keyword: string) => [param.keywords.get(keyword)].find((each) => typeof each === 'string');
  const differs = shared === undefined && params.some((each) => each.default !== undefined);
  const read = [...new Set(params.flatMap(({ reference = null }) => variablesIn(reference)))];
  const shown = value === null && control !== 'select' ? (shared ?? undefined) : value;
  return {
    key: { kind: 'param', name },
    label: name,
    detail: params.length ? expectedTypes(param).join(' or ') : 'dag_run.conf',
    description: [words('title'), words('description') ?? words('description_md')].filter(Boolean).join(': '),
    notes: [
      tasks.length > 0 && `Declared by ${listed(tasks)}`,
      read.length > 0 && `Its default is read from ${listed(read)}`,
      differs && 'The default differs from task to task; a value here holds for all',
      override !== undefined && shared !== undefined && `Default: ${brief(dataToJson(shared))}`,
    ].filter((note) => note !== false),
    control,
    text: shown === undefined ? '' : textOf(param, control, shown),
    placeholder: PLACEHOLDERS.get(words('format') ?? ''),
    choices: choicesOf(param, control),
    isNull: control !== 'select' && isNullable(declared) ? value === null : undefined,
    state: override !== undefined ? 'overridden' : shared === undefined ? 'unset' : 'default',
    problem: why ? `It ${why}.` : undefined,
  };
}

/** The override that an edit leaves, as JSON text. A value equal to the default leaves none. */
export function editParam(declared: Declared, edit: ContextEdit): { override?: string } | { problem: string } {
  if (edit.action === 'reset') return {};
  const read = edit.action === 'set' ? readText(leading(declared), edit.text) : { value: null };
  if ('problem' in read) return read;
  const why = whyRefused(declared, read.value);
  if (why) return { problem: `It ${why}.` };
  const [override, shared] = [dataToJson(read.value), sharedDefault(declared)];
  return shared !== undefined && dataToJson(shared) === override ? {} : { override };
}

export function readJson(text: string): Read {
  try {
    return { value: parseData(text) };
  } catch (error) {
    return { problem: `${(error as SyntaxError).message}.` };
  }
}

export function listed(names: Iterable<string>): string {
  const all = [...names];
  return all.length > 4 ? `${all.slice(0, 3).join(', ')} and ${all.length - 3} more` : all.join(', ');
}

export function brief(text: string): string {
  const characters = [...text];
  return characters.length > 80 ? `${characters.slice(0, 79).join('')}…` : text;
}

/** The declaration that decides the control. */
function leading({ name, params }: Declared): Param {
  const declaration = { file: '', span: { start: 0, end: 0 } };
  return params[0] ?? { name, default: undefined, keywords: new Map(), declaration };
}

function sharedDefault({ params }: Declared): Data | undefined {
  const defaults = new Set(params.map((param) => (param.default === undefined ? '' : dataToJson(param.default))));
  return defaults.size === 1 ? params[0]?.default : undefined;
}

function whyRefused({ params }: Declared, value: Data): string | undefined {
  return params.map((param) => whyInvalid(rulesOf(param), value)).find(Boolean);
}

/** Airflow also takes null for a param with no type, but offering it on each would be noise. */
function isNullable(declared: Declared): boolean {
  const param = leading(declared);
  return (expectedTypes(param).includes('null') || param.default === null) && !whyRefused(declared, null);
}

function allowedValues({ keywords }: Param): Data[] | undefined {
  const values = keywords.has('const') ? [keywords.get('const') ?? null] : keywords.get('enum');
  return Array.isArray(values) ? values : undefined;
}

/** `any` takes JSON where that fits, and else the text as it is. */
function kindOf(param: Param): 'choice' | 'boolean' | 'number' | 'string' | 'json' | 'any' {
  if (allowedValues(param)) return 'choice';
  const types = expectedTypes(param).filter((type) => type !== 'null');
  const only = (...names: string[]) => types.length > 0 && types.every((type) => names.includes(type));
  if (only('boolean')) return 'boolean';
  if (only('integer', 'number')) return 'number';
  if (only('string')) return 'string';
  return only('array', 'object') ? 'json' : 'any';
}

function controlOf(param: Param, value: Data | undefined): ContextField['control'] {
  const kind = kindOf(param);
  if (kind === 'choice') return 'select';
  if (kind === 'boolean') return 'checkbox';
  if (kind === 'number' || kind === 'json') return kind;
  const format = param.keywords.get('format');
  if (format === 'date') return 'date';
  // A one-line box would drop the line breaks.
  const hasLines = [value, param.default].some((each) => typeof each === 'string' && /[\r\n]/.test(each));
  return format === 'multiline' || hasLines ? 'multiline' : 'text';
}

function readText(param: Param, text: string): Read {
  const kind = kindOf(param);
  if (kind === 'string') return { value: text };
  if (kind === 'any') {
    // Only its choice between JSON and text is wanted here: the caller checks every declaration.
    const types = new Map<string, Data>([['type', expectedTypes(param)]]);
    const read = parseParamValue({ ...param, keywords: types }, text);
    return 'value' in read ? read : { value: text };
  }
  if (kind !== 'number') return readJson(text);
  // A number box allows 007 and .5, which JSON doesn't.
  const read = readJson(text.replace(/^(-?)0*(?=[\d.])/, '$1').replace(/^(-?)\./, '$10.'));
  const isNumber = 'value' in read && (typeof read.value === 'bigint' || Number.isFinite(read.value));
  return isNumber ? read : { problem: 'Enter a number.' };
}

/** The text that `readText` reads as this value. */
function textOf(param: Param, control: ContextField['control'], value: Data): string {
  if (typeof value !== 'string' || control === 'select' || control === 'json') return dataToJson(value);
  if (expectedTypes(param).length > 0) return value;
  const read = readText(param, value);
  return 'value' in read && read.value === value ? value : dataToJson(value);
}

function choicesOf(param: Param, control: ContextField['control']): ContextField['choices'] {
  const values = allowedValues(param) ?? param.keywords.get('examples');
  const labels = param.keywords.get('values_display');
  if (!Array.isArray(values)) return undefined;
  return values.map((value) => {
    const plain = typeof value === 'string' ? value : dataToJson(value);
    const label = labels instanceof Map ? labels.get(plain) : undefined;
    return { text: textOf(param, control, value), label: typeof label === 'string' ? label : plain };
  });
}
