// References: values that Airflow reads while it parses the DAG. `airflow/runtime/references.py` reads them there.
import { type Data, dataToJson, parseData } from '../jinja';

/** A mapping with `$var`, `$env`, `$conn` or `$text`. */
export type Reference = Map<string, Data> & { readonly [MARK]: true };
/** Keeps a mapping that is no reference from being narrowed away. */
declare const MARK: unique symbol;

export const REFERENCE_FORMS = ['$var', '$env', '$conn', '$text'] as const;
export const CASTS = ['int', 'float', 'str', 'bool'];

type Variables = Readonly<Record<string, string>>;
type Resolved = { value: Data } | { problem: string };

class Unresolved extends Error {}

export function isReference(data: unknown): data is Reference {
  return data instanceof Map && REFERENCE_FORMS.some((form) => data.has(form));
}

export function hasReference(data: Data): boolean {
  if (data instanceof Map) return isReference(data) || [...data.values()].some(hasReference);
  return Array.isArray(data) && data.some(hasReference);
}

/** Stands for the value where that must not matter, as in the graph. */
export function referenceLabel(reference: Reference): string {
  const parts = reference.get('$text');
  if (Array.isArray(parts)) return parts.map((part) => (isReference(part) ? referenceLabel(part) : part)).join('');
  return `$(${[variableOf(reference), ...pathOf(reference)].join('.')})`;
}

/** The names among an environment's `variables` that stand for the references in a value. */
export function variablesIn(data: Data): string[] {
  if (!(data instanceof Map || Array.isArray(data))) return [];
  const inside = [...data.values()].flatMap(variablesIn);
  return isReference(data) && !data.has('$text') ? [variableOf(data), ...inside] : inside;
}

/** The value with each reference in it read from an environment's `variables`. */
export function resolveReference(data: Data, variables: Variables): Resolved {
  try {
    return { value: resolved(data, variables) };
  } catch (error) {
    if (error instanceof Unresolved) return { problem: error.message };
    throw error;
  }
}

function resolved(data: Data, variables: Variables): Data {
  const inner = (item: Data): Data => resolved(item, variables);
  if (Array.isArray(data)) return data.map(inner);
  if (!(data instanceof Map)) return data;
  if (!isReference(data)) return new Map([...data].map(([key, item]) => [key, inner(item)]));
  const parts = data.get('$text');
  if (parts !== undefined) {
    const textOf = (part: Data) => cast(inner(part), 'str', isReference(part) ? subjectOf(part) : 'A part of $text');
    return [parts].flat().map(textOf).join('');
  }
  let value = whole(data, variables);
  for (const step of pathOf(data)) {
    const isIndex = typeof step === 'bigint' && Array.isArray(value);
    const isKey = typeof step === 'string' && value instanceof Map;
    const next = isIndex
      ? (value as Data[]).at(Number(step))
      : isKey
        ? (value as Map<string, Data>).get(step)
        : undefined;
    if (next === undefined) throw new Unresolved(`${subjectOf(data)} has no ${dataToJson(step)} in it.`);
    value = next;
  }
  return data.has('as') ? cast(value, String(data.get('as')), subjectOf(data)) : value;
}

function whole(reference: Reference, variables: Variables): Data {
  const name = variableOf(reference);
  const text = Object.hasOwn(variables, name) ? variables[name] : undefined;
  // Python works it out even where it isn't needed.
  const fallback = resolved(reference.get('default') ?? null, variables);
  if (text === undefined) {
    if (reference.has('default')) return fallback;
    throw new Unresolved(
      `${subjectOf(reference)} has no value here. Add '${name}' to the environment's 'variables', or to the run context.`,
    );
  }
  const field = reference.get('field');
  if (field === 'port') return cast(text, 'int', subjectOf(reference));
  try {
    return reference.get('json') || field === 'extra_dejson' ? parseData(text) : text;
  } catch {
    throw new Unresolved(`${subjectOf(reference)} is not JSON.`);
  }
}

/** No message quotes the value, which may be a secret. */
function cast(value: Data, type: string, subject: string): Data {
  if (!(value instanceof Map || Array.isArray(value))) {
    const text = typeof value === 'string' ? value : pythonText(value);
    const number = typeof value === 'boolean' ? String(Number(value)) : text.trim();
    if (type === 'str') return text;
    if (type === 'bool') return /^(1|true|t|yes|y|on)$/i.test(number);
    if (type === 'int' && Number.isFinite(value)) return BigInt(Math.trunc(value as number));
    if (type === 'int' && /^[-+]?\d+$/.test(number)) return BigInt(number);
    if (type === 'float' && /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(number)) return Number(number);
  }
  throw new Unresolved(`${subject} can't be read as ${type}.`);
}

function pythonText(value: null | boolean | bigint | number): string {
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return value === null ? 'None' : dataToJson(value);
}

function pathOf(reference: Reference): Data[] {
  return [reference.get('path') ?? []].flat();
}

function variableOf(reference: Reference): string {
  if (reference.has('$env')) return `env:${reference.get('$env')}`;
  if (reference.has('$conn')) return `conn:${reference.get('$conn')}.${reference.get('field')}`;
  return String(reference.get('$var'));
}

function subjectOf(reference: Reference): string {
  if (reference.has('$text')) return 'A part of $text';
  if (reference.has('$env')) return `The environment variable '${reference.get('$env')}'`;
  if (reference.has('$conn')) return `The ${reference.get('field')} of the connection '${reference.get('$conn')}'`;
  return `The variable '${reference.get('$var')}'`;
}
