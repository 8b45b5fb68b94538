import { nextRegion, type Region } from './regions';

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

interface GoLine {
  start: number;
  repeat: number;
}

const STARTS_WITH_GO = /go\b(?<=(?:^|\n)[ \t]*go)/gi;
const GO_LINE = /^[ \t]*go(?:[ \t]+(0*[1-9]\d*))?[ \t\r]*(?:\0[ \t\r\0]*)?$/i;

/** Splits a script at each line that holds only GO, an optional count and comments. Blank batches are dropped. */
export function splitBatches(sql: string): Batch[] {
  const batches: Batch[] = [];
  let start = 0;
  let line = 1;
  const endBatch = (end: number, repeat: number) => {
    const text = sql.slice(start, end);
    if (/[^ \t\r\n]/.test(text)) batches.push({ text, start, line, repeat });
  };
  for (const go of goLines(sql)) {
    endBatch(go.start, go.repeat);
    for (; start <= go.start; line++) start = endOfLine(sql, start) + 1;
  }
  endBatch(sql.length, 1);
  return batches;
}

function goLines(sql: string): GoLine[] {
  const found: GoLine[] = [];
  // Regions are read only as far as a line that starts with GO, and many scripts have none.
  let region: Pick<Region, 'start' | 'end'> | undefined = { start: 0, end: 0 };
  STARTS_WITH_GO.lastIndex = 0;
  while (STARTS_WITH_GO.test(sql)) {
    const start = sql.lastIndexOf('\n', STARTS_WITH_GO.lastIndex - 1) + 1;
    while (region && region.end <= start) region = nextRegion(sql, region.end);
    if (region && region.start < start) continue;
    const go = GO_LINE.exec(withCommentsAsNul(sql.slice(start, endOfLine(sql, start))));
    if (go) found.push({ start, repeat: Number(go[1] ?? 1) });
  }
  return found;
}

function endOfLine(sql: string, offset: number): number {
  const end = sql.indexOf('\n', offset);
  return end < 0 ? sql.length : end;
}

/** Up to the first region that can't trail a GO: a string, a name, or a comment that goes on past the line. */
function withCommentsAsNul(line: string): string {
  let result = '';
  let done = 0;
  for (let region = nextRegion(line, 0); region?.closed && region.kind.endsWith('Comment'); ) {
    result += `${line.slice(done, region.start)}\0`;
    done = region.end;
    region = nextRegion(line, done);
  }
  return result + line.slice(done);
}
