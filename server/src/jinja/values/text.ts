import { allowLength, spend, spendOnText } from '../budget';
import { fail, unfaithful } from '../problem';

const SURROGATE = /[\ud800-\udfff]/;
const SHORT_ESCAPES = new Map(Object.entries({ '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\' }));
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python breaks lines at these too.
const LINE = /([^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*)(\r\n|.|$)/gs;

/** Something to index by code point, as Python does: the text itself unless it has surrogate pairs. */
export function codePoints(text: string): string | string[] {
  spendOnText(text);
  if (!SURROGATE.test(text)) return text;
  spend(text.length);
  return [...text];
}

export function textLength(text: string): number {
  return codePoints(text).length;
}

export function sliceText(text: string, start: number, end?: number): string {
  const part = codePoints(text).slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}

export function compareTexts(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at++;
  spend(at >> 4);
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}

export function textRepr(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escaped = substitute(text, /(?! )[\p{C}\p{Z}\\'"]/gu, (character) => {
    if (character === "'" || character === '"') return character === quote ? `\\${quote}` : character;
    return SHORT_ESCAPES.get(character) ?? hexEscape(character);
  });
  return quote + escaped + quote;
}

/** `replace` with a global pattern, within the caps. */
export function substitute(
  text: string,
  pattern: RegExp,
  replacement: (match: string, ...groups: (string | undefined)[]) => string,
): string {
  spendOnText(text);
  let result = '';
  let done = 0;
  for (const match of text.matchAll(pattern)) {
    const part = replacement(match[0], ...match.slice(1));
    spend(2);
    if (part.length > 64) allowLength(result.length + part.length);
    result += text.slice(done, match.index) + part;
    done = match.index + match[0].length;
  }
  allowLength(result.length + text.length - done);
  return result + text.slice(done);
}

export function splitLines(text: string, keepEnds = false): string[] {
  const lines: string[] = [];
  for (const [whole, line = ''] of text.matchAll(LINE)) {
    spend();
    if (whole) lines.push(keepEnds ? whole : line);
  }
  return lines;
}

export function characterOf(code: bigint): string {
  if (code < 0n || code > 0x10ffffn) fail('runtime', `No character has the code ${code}.`);
  return code >= 0xd800n && code <= 0xdfffn ? unfaithful('A lone surrogate') : String.fromCodePoint(Number(code));
}

/** A character as Python's `\xe9`, `\u20ac` or `\U0001f600`. */
export function hexEscape(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const [letter, width] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return `\\${letter}${code.toString(16).padStart(width, '0')}`;
}
