import { deeper, joinTexts, lazily, repeatText } from '../budget';
import { fail } from '../problem';
import { Dict } from './collections';
import { repr, sorted, toIndex } from './protocols';
import { substitute } from './text';
import { asSequence, asText, aType, IntObject, type Value } from './value';

interface JsonOptions {
  indent: Value;
  sortKeys: boolean;
  /** Between items, and after a key. */
  separators?: [string, string];
  ensureAscii: boolean;
}

/** Python's `json.dumps`. */
export function jsonText(root: Value, { indent, sortKeys, separators, ensureAscii }: JsonOptions): string {
  const [comma, colon] = separators ?? [indent === null ? ', ' : ',', ': '];
  const quoted = ensureAscii ? quotedAscii : (text: string) => JSON.stringify(text);
  const step = indent === null ? undefined : (asText(indent) ?? repeatText(' ', toIndex(indent, 'the indent')));
  const open = new Set<Value>();

  function write(value: Value, margin: string): string {
    const text = asText(value);
    if (text !== undefined) return quoted(text);
    if (value instanceof IntObject) return scalar(value.value);
    if (value === null || typeof value !== 'object') return scalar(value);
    if (open.has(value)) fail('value', "JSON can't hold a value that holds itself.");
    open.add(value);
    const inner = margin + (step ?? '');
    const [opener, closer] = value instanceof Dict ? '{}' : '[]';
    const items = deeper(() => joinTexts(itemsOf(value, inner), step === undefined ? comma : comma + inner));
    open.delete(value);
    return step === undefined || items === '' ? opener + items + closer : opener + inner + items + margin + closer;
  }

  function itemsOf(value: Value, margin: string): Iterable<string> {
    if (value instanceof Dict) {
      const keys = sortKeys ? sorted([...value.iterate()], (key) => key, false) : value.iterate();
      return lazily(keys, (key) => quoted(keyText(key)) + colon + write(value.get(key) ?? null, margin));
    }
    const items = asSequence(value) ?? fail('type', `Python can't write ${aType(value)} as JSON.`);
    return lazily(items, (item) => write(item, margin));
  }

  return write(root, '\n');
}

function keyText(key: Value): string {
  if (key === null || typeof key !== 'object') return typeof key === 'string' ? key : scalar(key);
  return asText(key) ?? fail('type', `JSON can't have ${aType(key)} as a key.`);
}

function scalar(value: null | boolean | bigint | number | string): string {
  return typeof value === 'number' && Number.isFinite(value) ? repr(value) : String(value);
}

function quotedAscii(text: string): string {
  return `"${substitute(text, /[^ -~]|["\\]/g, (unit) => (unit < '\x7f' ? JSON.stringify(unit).slice(1, -1) : unicodeEscape(unit)))}"`;
}

export function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
