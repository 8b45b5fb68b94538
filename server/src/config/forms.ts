// Checks the values that go to Airflow as Python, with the `$` forms in them.

import { type Diagnostic, diagnostic, misspelling } from '../base';
import type { Data } from '../jinja';
import type { Mention } from './flow';
import { isReference, REFERENCE_FORMS } from './references';
import { FORMS, type FormKey } from './schema/forms';
import type { KeyPath, YamlText } from './yaml/text';

/** Where a value stands: among a task's arguments, among those of the DAG or a group, or where we too must read it. */
export type ValuePlace = 'task' | 'dag' | 'setting';

/** The key that marks a mapping as a form. */
export function formOf(value: Data | undefined): string | undefined {
  if (!(value instanceof Map)) return undefined;
  const marks = [...value.keys()].filter((key) => key.startsWith('$'));
  return marks.find((key) => key !== '$args') ?? marks[0];
}

export function valueProblems(yaml: YamlText, path: KeyPath, place: ValuePlace): Diagnostic[] {
  const value = yaml.dataAt(path);
  if (!(value instanceof Map || Array.isArray(value))) return [];
  // A param's value is data, in which any other key may start with $.
  const form = place === 'setting' && !isReference(value) ? undefined : formOf(value);
  const problem = form !== undefined && value instanceof Map && formProblem(yaml, path, value, form, place);
  if (problem) return [problem];
  // Nothing is left to fill in once the DAG is parsed.
  const inner = place === 'task' && isReference(value) ? 'dag' : place;
  return [...value.keys()].flatMap((step) => valueProblems(yaml, [...path, step], inner));
}

/** Each place in a value where this form stands, with the name that follows it. */
export function formsAt(yaml: YamlText, path: KeyPath, form: string): (Mention & { path: KeyPath })[] {
  const value = yaml.dataAt(path);
  if (!(value instanceof Map || Array.isArray(value))) return [];
  if (value instanceof Map && value.has(form)) {
    const at = [...path, form];
    return [{ name: String(value.get(form)), ...yaml.valueAt(at), path: at }];
  }
  return [...value.keys()].flatMap((step) => formsAt(yaml, [...path, step], form));
}

function formProblem(
  yaml: YamlText,
  path: KeyPath,
  value: Map<string, Data>,
  form: string,
  place: ValuePlace,
): Diagnostic | undefined {
  const refuse = (key: string, message: string) => diagnostic('invalid-value', yaml.keyAt([...path, key]), message);
  const known = Object.hasOwn(FORMS, form) ? FORMS[form] : undefined;
  if (!known) {
    const forms = place === 'setting' ? [...REFERENCE_FORMS] : Object.keys(FORMS);
    const advice = `The keys that start with $ are ${forms.join(', ')}.`;
    const at = { name: form, ...yaml.keyAt([...path, form]) };
    return misspelling('unknown-key', at, forms, `Unknown key '${form}'.`, advice);
  }
  const takes: Record<string, FormKey> = { [form]: known, ...known.options };
  for (const [key, item] of value) {
    const isKeyword = form === '$object' && !key.startsWith('$');
    if (!Object.hasOwn(takes, key) && !isKeyword) return refuse(key, `'${key}' can't stand beside '${form}'.`);
    const why = isKeyword ? undefined : takes[key]?.whyNot?.(item);
    if (why) return diagnostic('invalid-value', yaml.valueAt([...path, key]), `'${key}' ${why}.`);
  }
  if (form === '$conn' && !value.has('field')) return refuse(form, "'$conn' needs a 'field', such as host.");
  if (value.has('path') && isReference(value) && !value.get('json') && value.get('field') !== 'extra_dejson')
    return refuse('path', "'path' leads into JSON. Add 'json: true'.");
  if (form === '$output' && place !== 'task') return refuse(form, "Only a task's arguments can hold an XCom.");
  if (form === '$variable' && place !== 'task')
    return refuse(form, "'$variable' is read when a task runs, which is too late here. Use '$var'.");
  return undefined;
}
