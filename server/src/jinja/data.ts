import { LIMITS } from './limits';
import { floatRepr } from './values/float';

/** A JSON value as Python holds it: a bigint is an int, a number is a float, and keys keep their order. */
export type Data = null | boolean | bigint | number | string | Data[] | Map<string, Data>;

const BLANK = /[ \t\n\r]*/y;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const WORD = /true|false|null/y;
const NOT_FINITE = /NaN|-?Infinity/y;

/** Reads JSON as Python does, where `JSON.parse` spoils `1.0`, large integers and the order of numeric keys. */
export function parseData(json: string): Data {
  let at = 0;

  function refuse(cause: string): never {
    const lines = json.slice(0, at).split('\n');
    throw new SyntaxError(`${cause} at line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1} of the JSON`);
  }

  function take(pattern: RegExp): string | undefined {
    pattern.lastIndex = at;
    const match = pattern.exec(json)?.[0];
    at += match?.length ?? 0;
    return match;
  }

  function skip(character: string): boolean {
    take(BLANK);
    if (json[at] !== character) return false;
    at++;
    return true;
  }

  function readItems<T>(closer: string, readItem: () => T): T[] {
    const items: T[] = [];
    while (!skip(closer)) {
      if (items.length > 0 && !skip(',')) refuse(`Expected ',' or '${closer}'`);
      items.push(readItem());
    }
    return items;
  }

  /** Called after the opening quote. */
  function readString(): string {
    let end = at;
    while (end < json.length && json[end] !== '"') end += json[end] === '\\' ? 2 : 1;
    try {
      const text: string = JSON.parse(json.slice(at - 1, end + 1));
      at = end + 1;
      return text;
    } catch {
      refuse('A string is not closed, or has a bad escape or a control character,');
    }
  }

  function readEntry(depth: number): [string, Data] {
    const key = skip('"') ? readString() : refuse('Expected a key in double quotes');
    return skip(':') ? [key, readValue(depth)] : refuse("Expected ':'");
  }

  function readValue(depth: number): Data {
    if (depth > LIMITS.depth) refuse(`Values are nested more than ${LIMITS.depth} deep`);
    if (skip('"')) return readString();
    if (skip('[')) return readItems(']', () => readValue(depth + 1));
    if (skip('{')) return new Map(readItems('}', () => readEntry(depth + 1)));
    const word = take(WORD);
    if (word) return JSON.parse(word);
    const digits = take(NOT_FINITE) ?? take(NUMBER) ?? refuse('Expected a value');
    if (!/^-?\d+$/.test(digits)) return Number(digits);
    return digits.length > LIMITS.integerDigits ? refuse('An integer has too many digits') : BigInt(digits);
  }

  const data = readValue(0);
  take(BLANK);
  return at < json.length ? refuse('Expected nothing more') : data;
}

/** JSON on one line that `parseData` reads back as the same value. */
export function dataToJson(data: Data): string {
  if (Array.isArray(data)) return `[${data.map(dataToJson).join(', ')}]`;
  if (data instanceof Map) {
    return `{${[...data].map(([key, value]) => `${JSON.stringify(key)}: ${dataToJson(value)}`).join(', ')}}`;
  }
  if (typeof data === 'string') return JSON.stringify(data);
  return typeof data === 'number' && Number.isFinite(data) ? floatRepr(data) : String(data);
}
