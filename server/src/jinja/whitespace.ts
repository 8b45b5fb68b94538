/** Python's whitespace, for a character class. Unlike JavaScript's it has U+001C to U+001F and U+0085, and no BOM. */
export const SPACE = '\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000';

const ONE_SPACE = new RegExp(`[${SPACE}]`);

/** The first offset from `offset` on that holds no whitespace. */
export function skipSpace(text: string, offset: number): number {
  let at = offset;
  while (at < text.length && isSpaceAt(text, at)) at++;
  return at;
}

/** Where the text between `start` and `end` ends once its trailing whitespace is gone. */
export function skipSpaceBack(text: string, start: number, end: number): number {
  let at = end;
  while (at > start && isSpaceAt(text, at - 1)) at--;
  return at;
}

export function strip(text: string): string {
  const start = skipSpace(text, 0);
  return text.slice(start, skipSpaceBack(text, start, text.length));
}

function isSpaceAt(text: string, offset: number): boolean {
  const code = text.charCodeAt(offset);
  return code >= 32 && code < 127 ? code === 32 : ONE_SPACE.test(text.charAt(offset));
}
