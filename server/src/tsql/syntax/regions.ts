import { lastIndexAtOrBefore, type Span } from '../../base';
/** A stretch of T-SQL in which keywords mean nothing. It includes its delimiters. */
export interface Region extends Span {
  kind: 'string' | 'bracket' | 'quoted' | 'lineComment' | 'blockComment';
  /** False when the text ends first. A line comment is always closed, and leaves out its line break. */
  closed: boolean;
}

const OPENER = /['"[]|--|\/\*/g;
const LINE_BREAK = /[\r\n]/g;
const COMMENT_MARK = /\/\*|\*\//g;

/** The strings, delimited names and comments of `sql`, in order. One at a time, since a script can have millions. */
export function* eachRegion(sql: string): Generator<Region> {
  for (let region = nextRegion(sql, 0); region; region = nextRegion(sql, region.end)) yield region;
}

/** Finds the region that has text on both sides of an offset. It keeps only where each starts. */
export function regionFinder(sql: string): (offset: number) => Region | undefined {
  const starts = Array.from(eachRegion(sql), ({ start }) => start);
  let last: Region | undefined;
  return (offset) => {
    const start = starts[lastIndexAtOrBefore(starts, offset - 1, Number)];
    if (start === undefined) return undefined;
    if (last?.start !== start) last = regionAt(sql, start);
    return offset < last.end ? last : undefined;
  };
}

/** The first region from `offset` on, which must stand in none. */
export function nextRegion(sql: string, offset: number): Region | undefined {
  OPENER.lastIndex = offset;
  if (!OPENER.test(sql)) return undefined;
  const last = OPENER.lastIndex - 1;
  return regionAt(sql, sql[last] === '-' || sql[last] === '*' ? last - 1 : last);
}

/** The same lines at the same offsets, with blanks for comments and for what strings hold. */
export function codeOnly(sql: string): string {
  return replaced(sql, eachRegion(sql), ({ kind, start, end }) => {
    if (kind === 'string') return `'${blanked(sql.slice(start + 1, end))}`;
    return kind.endsWith('Comment') ? blanked(sql.slice(start, end)) : undefined;
  });
}

/** The text with something else for each of the spans, which are in order and apart. Undefined leaves one as it is. */
export function replaced<Item extends Span>(
  text: string,
  spans: Iterable<Item>,
  replacement: (span: Item) => string | undefined,
): string {
  let result = '';
  let parts: string[] = [];
  let done = 0;
  for (const span of spans) {
    const part = replacement(span);
    if (part === undefined) continue;
    // Millions of short strings would take many times the memory of their text.
    if (parts.push(text.slice(done, span.start), part) > 4096) [result, parts] = [result + parts.join(''), []];
    done = span.end;
  }
  return result + parts.join('') + text.slice(done);
}

/** The region whose opening mark is at `start`. */
export function regionAt(sql: string, start: number): Region {
  switch (sql[start]) {
    case "'":
      return delimited('string', "'", sql, start);
    case '"':
      return delimited('quoted', '"', sql, start);
    case '[':
      return delimited('bracket', ']', sql, start);
    case '-':
      return lineComment(sql, start);
    default:
      return blockComment(sql, start);
  }
}

function delimited(kind: Region['kind'], closer: string, sql: string, start: number): Region {
  let at = sql.indexOf(closer, start + 1);
  // A doubled closer stands for itself.
  while (at >= 0 && sql[at + 1] === closer) at = sql.indexOf(closer, at + 2);
  return { kind, start, end: at < 0 ? sql.length : at + 1, closed: at >= 0 };
}

function lineComment(sql: string, start: number): Region {
  LINE_BREAK.lastIndex = start;
  const end = LINE_BREAK.test(sql) ? LINE_BREAK.lastIndex - 1 : sql.length;
  return { kind: 'lineComment', start, end, closed: true };
}

function blockComment(sql: string, start: number): Region {
  COMMENT_MARK.lastIndex = start;
  let depth = 0;
  while (COMMENT_MARK.test(sql)) {
    const end = COMMENT_MARK.lastIndex;
    depth += sql[end - 1] === '*' ? 1 : -1;
    if (depth === 0) return { kind: 'blockComment', start, end, closed: true };
  }
  return { kind: 'blockComment', start, end: sql.length, closed: false };
}

function blanked(text: string): string {
  return text.includes('\n') ? text.replace(/[^\n]+/g, (line) => ' '.repeat(line.length)) : ' '.repeat(text.length);
}
