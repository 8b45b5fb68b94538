import { RESERVED } from './keywords';

const PART = /\[((?:[^\]]|\]\])+)\]|"((?:[^"]|"")+)"|[^.[\]"\s]*/y;
/** Four parts of 128 characters, each doubled and in brackets. */
const LONGEST_NAME = 4 * (2 * 128 + 3);

/** The parts of a name as T-SQL writes it, such as `DW.[my schema].t`; undefined if it is none. */
export function nameParts(name: string): string[] | undefined {
  if (name.length > LONGEST_NAME) return undefined;
  const parts: string[] = [];
  for (let offset = 0; parts.length < 4; offset = PART.lastIndex + 1) {
    PART.lastIndex = offset;
    const [whole = '', bracketed, quoted] = PART.exec(name) ?? [];
    parts.push(bracketed?.replaceAll(']]', ']') ?? quoted?.replaceAll('""', '"') ?? whole);
    if (name[PART.lastIndex] !== '.') return whole && PART.lastIndex === name.length ? parts : undefined;
  }
  return undefined;
}

export function quotedAsNeeded(part: string): string {
  return /^[\p{L}_][\p{L}\p{N}_]*$/u.test(part) && !RESERVED.has(part.toUpperCase()) ? part : bracketed(part);
}

export function bracketed(...parts: string[]): string {
  return parts.map((part) => `[${part.replaceAll(']', ']]')}]`).join('.');
}

export function literal(text: string): string {
  return `N'${text.replaceAll("'", "''")}'`;
}
