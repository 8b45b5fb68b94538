// Python source text. Everything that a user wrote reaches the generated file through `string` or `longString`.
import stringWidth from 'string-width';
import { PYTHON_KEYWORDS } from '../../config';
import type { Data } from '../../jinja';

/** Finished text, or a bracketed list that goes on one line if it fits, and otherwise has a line for each item. */
export type PythonCode = string | { open: string; items: PythonCode[]; close: string; entries?: Entries };

/** Keyword arguments or dictionary entries. One whose value is undefined is left out. */
export type Entries = [name: string, value: PythonCode | undefined][];

export const INDENT = '    ';
/** That of ruff and black, so that a formatter leaves the file alone. */
const LINE_WIDTH = 88;
/** Stands for a line break inside a string until the file is `finished`, so that indenting can't change the string. */
const BREAK_IN_STRING = '\ufdd0';

/** Controls, invisible and unassigned characters, and the halves of broken surrogate pairs. */
const UNPRINTABLE = /[\p{C}\p{Zl}\p{Zp}]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** On as many lines as it needs once it is indented `depth` times, which is left to the caller. */
export function statement(code: PythonCode, depth: number, after = '', indent = ''): string {
  const line = indent + flat(code) + after;
  if (typeof code === 'string' || !code.items.length || fits(line, depth)) return line;
  const items = code.items.map((item) => statement(item, depth, ',', indent + INDENT));
  return [indent + code.open, ...items, indent + code.close.replace(/^,/, '') + after].join('\n');
}

export function fits(line: string, depth: number): boolean {
  const room = LINE_WIDTH - depth * INDENT.length;
  if (/^[ -~]*$/.test(line)) return line.length <= room;
  // Ruff counts columns, of which a Japanese letter takes two, and an accent none.
  return line.length <= 4 * room && !line.includes(BREAK_IN_STRING) && stringWidth(line) <= room;
}

export function finished(source: string): string {
  return `${source.replaceAll(BREAK_IN_STRING, '\n').trimEnd()}\n`;
}

export function flat(code: PythonCode): string {
  return typeof code === 'string' ? code : code.open + code.items.map(flat).join(', ') + code.close;
}

export function prefixed(prefix: string, code: PythonCode): PythonCode {
  return typeof code === 'string' ? prefix + code : { ...code, open: prefix + code.open };
}

export function call(callee: string, positional: PythonCode[], keywords: Entries = []): PythonCode {
  const isName = ([name]: Entries[number]) => /^[A-Za-z_]\w*$/.test(name) && !PYTHON_KEYWORDS.has(name);
  const named = keywords.filter(isName).flatMap(([name, value]) => (value ? [prefixed(`${name}=`, value)] : []));
  const others = optionalDict(keywords.filter((entry) => !isName(entry)));
  return {
    open: `${callee}(`,
    items: [...positional, ...named, ...(others ? [prefixed('**', others)] : [])],
    close: ')',
  };
}

export function list(items: PythonCode[]): PythonCode {
  return { open: '[', items, close: ']' };
}

/** Undefined when it would be empty. */
export function optionalDict(entries: Entries): PythonCode | undefined {
  const items = entries.flatMap(([name, value]) => (value ? [prefixed(`${string(name)}: `, value)] : []));
  return items.length > 0 ? { open: '{', items, close: '}', entries } : undefined;
}

export function literal(value: Data): PythonCode {
  if (value === null) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number') return float(value);
  if (typeof value === 'string') return string(value);
  if (Array.isArray(value)) return list(value.map(literal));
  return optionalDict([...value].map(([key, item]) => [key, literal(item)])) ?? '{}';
}

export function string(text: string): string {
  const quote = text.split('"').length > text.split("'").length ? "'" : '"';
  return quote + escaped(text).replaceAll(quote, `\\${quote}`) + quote;
}

/** A string in triple quotes that keeps its line breaks and tabs, but for a blank at a line's end, which tools trim. */
export function longString(text: string): string {
  const lines = text.split('\n').map((line) =>
    line
      .split('\t')
      .map(escaped)
      .join('\t')
      .replace(/[ \t]$/, (blank) => SHORT_ESCAPES[blank] ?? '\\x20'),
  );
  return `"""\\${['', ...lines].join(BREAK_IN_STRING).replace(/"(?=""|"?$)/g, '\\"')}"""`;
}

function escaped(text: string): string {
  return text.replaceAll('\\', '\\\\').replace(UNPRINTABLE, (character) => {
    const hex = (character.codePointAt(0) as number).toString(16);
    return SHORT_ESCAPES[character] ?? (hex.length > 4 ? `\\U${hex.padStart(8, '0')}` : `\\u${hex.padStart(4, '0')}`);
  });
}

function float(value: number): string {
  if (!Number.isFinite(value)) return `float("${String(value).replace('Infinity', 'inf').toLowerCase()}")`;
  const text = Object.is(value, -0) ? '-0' : String(value).replace('e+', 'e');
  return /[.e]/.test(text) ? text : `${text}.0`;
}
