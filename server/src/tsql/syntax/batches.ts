import type { Span } from '../../base';
import { eachRegion, nextRegion, replaced } from './regions';

/** What the server is sent in one request: the text between two GO lines, unchanged. */
export interface Batch {
  text: string;
  /** The offset of `text` in the script. */
  start: number;
  /** The line of the script, from 1, that the server calls line 1. */
  line: number;
  /** The count of `GO 3`. */
  repeat: number;
}

const STARTS_WITH_GO = /go\b(?<=(?:^|\n)[ \t]*go)/gi;
const NOT_BLANK = /[^ \t\r\n]/;
const GO_LINE = /^[ \t]*go(?:[ \t]+(0*[1-9]\d*))?[ \t\r]*(?:\0[ \t\r\0]*)?$/i;

/** Splits a script at each line that holds only GO, an optional count and comments. Blank batches are dropped. */
export function splitBatches(sql: string): Batch[] {
  return [...batchesOf(sql)];
}

/** The same one at a time, since a script can have millions. */
export function* batchesOf(sql: string): Generator<Batch> {
  let start = 0;
  let line = 1;
  // Regions are read only as far as a line that starts with GO, and many scripts have none.
  let region: Span | undefined = { start: 0, end: 0 };
  for (const { index } of sql.matchAll(STARTS_WITH_GO)) {
    const end = sql.lastIndexOf('\n', index) + 1;
    while (region && region.end <= end) region = nextRegion(sql, region.end);
    if (region && region.start < end) continue;
    const go = GO_LINE.exec(withCommentsAsNul(sql.slice(end, endOfLine(sql, end))));
    if (!go) continue;
    const text = sql.slice(start, end);
    if (NOT_BLANK.test(text)) yield { text, start, line, repeat: Number(go[1] ?? 1) };
    for (; start <= end; line++) start = endOfLine(sql, start) + 1;
  }
  const text = sql.slice(start);
  if (NOT_BLANK.test(text)) yield { text, start, line, repeat: 1 };
}

/** From a batch's offsets to the script's, given where the batch starts. */
export function shifted({ start, end }: Span, offset: number): Span {
  return { start: start + offset, end: end + offset };
}

function endOfLine(sql: string, offset: number): number {
  const end = sql.indexOf('\n', offset);
  return end < 0 ? sql.length : end;
}

/** A string, a name, or a comment that goes on past the line, stays: it can't trail a GO. */
function withCommentsAsNul(line: string): string {
  if (!line.includes('--') && !line.includes('/*')) return line;
  return replaced(line, eachRegion(line), ({ kind, closed }) =>
    closed && kind.endsWith('Comment') ? '\0' : undefined,
  );
}
