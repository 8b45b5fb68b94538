import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Node, parseDocument } from 'yaml';
import type { Data, FileSpan, Span } from '../jinja';
import { diagnostic, messageOf } from './diagnostic';
import type { Diagnostic } from './model';

export type KeyPath = readonly PropertyKey[];

/** YAML that stands somewhere in a file, with a way back from each key and value to its place. */
export interface YamlText {
  file: string;
  /** The whole file. */
  text: string;
  span: Span;
  data: Data;
  syntaxErrors: Diagnostic[];
  dataAt(path: KeyPath): Data | undefined;
  /** These two fall back on the nearest enclosing node. A string's span leaves out its quotes. */
  keyAt(path: KeyPath): FileSpan;
  valueAt(path: KeyPath): FileSpan;
  /** A scalar as it was typed, if it has no quotes: `3.10` rather than 3.1. */
  bareTextAt(path: KeyPath): string | undefined;
}

export function parseYaml(file: string, text: string, span: Span = { start: 0, end: text.length }): YamlText {
  const document = parseDocument(text.slice(span.start, span.end).replace(/\r(?!\n)/g, '\n'), {
    intAsBigInt: true,
    stringKeys: true,
    merge: true,
    prettyErrors: false,
    resolveKnownTags: false,
  });
  const place = (start: number, end: number): FileSpan => ({
    file,
    span: { start: Math.min(span.start + start, span.end), end: Math.min(span.start + end, span.end) },
  });
  const placeOf = (node: Node | undefined): FileSpan => {
    const [start = 0, end = 0] = node?.range ?? [];
    const quote = isScalar(node) && node.type?.startsWith('QUOTE') && end - start >= 2 ? 1 : 0;
    return place(start + quote, end - quote);
  };
  // The errors after the first mostly follow from it.
  const syntaxErrors = [...document.errors, ...document.warnings].slice(0, 1).map(({ pos, message }) => {
    // What is left open shows only at the end, past the last line that has anything.
    const last = text.slice(span.start, span.end).trimEnd().length;
    const [start, end] = pos[0] < last ? pos : [Math.max(0, last - 1), last];
    const line = text.slice(text.lastIndexOf('\n', span.start + start) + 1).split('\n', 1)[0] ?? '';
    const advice = /^\s*-\s*\[.*\]\s*(>>|<<)/.test(line) ? ' Put quotes around a line that starts with [.' : '';
    return diagnostic(
      'yaml-syntax',
      place(start, end),
      `This is not valid YAML: ${message.replace(/\.$/, '')}.${advice}`,
    );
  });
  let data: Data = null;
  try {
    data = withTextKeys(document.toJS({ mapAsMap: true }));
  } catch (error) {
    const cause = error instanceof RangeError ? 'it contains itself or is nested too deeply' : messageOf(error);
    if (!syntaxErrors.length)
      syntaxErrors.push(diagnostic('yaml-syntax', place(0, 0), `Can't read this YAML: ${cause}.`));
  }
  return {
    file,
    text,
    span,
    data,
    syntaxErrors,
    dataAt: (path) => path.reduce<Data | undefined>(child, data),
    keyAt: (path) => placeOf(find(document, path).key),
    valueAt: (path) => placeOf(find(document, path).value),
    bareTextAt(path) {
      const { value, exact } = find(document, path);
      return exact && isScalar(value) && value.type === 'PLAIN' ? value.source : undefined;
    },
  };
}

function child(data: Data | undefined, key: PropertyKey): Data | undefined {
  if (data instanceof Map) return data.get(String(key));
  return Array.isArray(data) ? data[Number(key)] : undefined;
}

/** Copies too, so that an anchor and its aliases share nothing. */
function withTextKeys(value: unknown): Data {
  if (value instanceof Map) return new Map([...value].map(([key, item]) => [String(key), withTextKeys(item)]));
  return Array.isArray(value) ? value.map(withTextKeys) : ((value ?? null) as Data);
}

const pairIndexes = new WeakMap<Node, Map<unknown, { key: unknown; value: unknown }>>();

function find(document: Document, path: KeyPath): { key?: Node; value?: Node; exact: boolean } {
  let value = document.contents ?? undefined;
  let key = value;
  for (const step of path) {
    const parent = isAlias(value) ? value.resolve(document) : value;
    let pair: { key: unknown; value: unknown } | undefined;
    if (isSeq(parent)) pair = { key: parent.items[Number(step)], value: parent.items[Number(step)] };
    if (isMap(parent)) {
      const pairs = pairIndexes.get(parent) ?? new Map(parent.items.map((item) => [String(item.key), item]));
      pairIndexes.set(parent, pairs);
      pair = pairs.get(step);
    }
    if (!isNode(pair?.key)) return { key, value, exact: false };
    key = pair.key;
    value = isNode(pair.value) ? pair.value : key;
  }
  return { key, value, exact: true };
}
