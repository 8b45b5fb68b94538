// Text that Airflow renders. What the DAG read while it was parsed becomes a tag, so that no value is written.
import { type Data, dataToJson, textRepr } from '../../jinja';
import { isTagged, type Reference, type Value } from '../written';
import { type Keys, keysOf } from './keys';
import { dataOf, type Place, referenceOf } from './values';

/** `macros` gets an entry for each reference that a template has no other name for. */
export function templateOf(value: Value, place: Place, macros: Keys): string | undefined {
  if (typeof value === 'string') return value;
  const parts = partsOf(value);
  if (!parts) {
    if (dataOf(value, place) !== undefined)
      place.subject.leave(`${place.name} is not text until the task runs. Write it as a template.`);
    return undefined;
  }
  let text = '';
  for (const part of parts) {
    if (typeof part === 'string') text += part;
    else if (endsInTag(text)) {
      place.subject.leave(`${place.name} has ${part.name} inside a Jinja tag. Mend the tag where it says UNSETTLED.`);
      text += 'UNSETTLED';
    } else text = `${text.replace(/\{$/, "{{ '{' }}")}{{ ${expressionOf(part, place, macros)} }}`;
  }
  return text;
}

export function partsOf(value: Value): (string | Reference)[] | undefined {
  if (!isTagged(value)) return undefined;
  if (value.type === 'text') return value.parts;
  return value.type === 'reference' ? [value] : undefined;
}

/** A template that gives this text, for a field that Airflow's operator doesn't render and ours does. */
export function escaped(text: string): string {
  return text.replace(/\{[{%#]/g, "{{ '$&' }}");
}

function endsInTag(text: string): boolean {
  return text.lastIndexOf('{{') > text.lastIndexOf('}}') || text.lastIndexOf('{%') > text.lastIndexOf('%}');
}

function expressionOf(reference: Reference, place: Place, macros: Keys): string {
  const { source, name, json, path, cast, default: fallback } = reference;
  const isPlain = fallback === undefined || (typeof fallback === 'string' && !json) || typeof fallback === 'number';
  // A template has no environment, `conn` can't be previewed, and Airflow 3 can't give None as a default.
  if (source !== 'variable' || !isPlain) return macroFor(reference, place, macros);
  const root = json ? 'var.json' : 'var.value';
  const literal = typeof fallback === 'string' ? textRepr(fallback) : fallback;
  const whole = fallback === undefined ? root + stepTo(name) : `${root}.get(${textRepr(name)}, ${literal})`;
  return whole + path.map(stepTo).join('') + (cast && cast !== 'str' ? ` | ${cast}` : '');
}

/** With a dot, Jinja would find a method of that name first. */
const METHODS = /^(get|items|keys|values|copy|pop|popitem|clear|update|setdefault|fromkeys|var)$/;

function stepTo(step: string | number): string {
  if (typeof step === 'number') return `[${step}]`;
  return /^[A-Za-z]\w*$/.test(step) && !METHODS.test(step) ? `.${step}` : `[${textRepr(step)}]`;
}

function macroFor(reference: Reference, place: Place, macros: Keys): string {
  const entry: Data = keysOf({ value: referenceOf(reference, place) });
  const prefix = { variable: 'var', env: 'env', connection: 'conn' }[reference.source];
  const stem = [prefix, reference.name, ...reference.path].join('_').replace(/\W/g, '_');
  let name = stem;
  for (let count = 2; dataToJson(macros.get(name) ?? entry) !== dataToJson(entry); count++) name = `${stem}_${count}`;
  macros.set(name, entry);
  return name;
}
