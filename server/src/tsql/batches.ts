import { regions } from './regions';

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

const GO_LINE = /^[ \t]*go(?:[ \t]+(0*[1-9]\d*))?[ \t\r]*(?:\0[ \t\r\0]*)?$/i;

/** Splits a script at each line that holds only GO, an optional count and comments. Blank batches are dropped. */
export function splitBatches(sql: string): Batch[] {
  const batches: Batch[] = [];
  let start = 0;
  let line = 1;
  let offset = 0;
  const endBatch = (repeat: number) => {
    const text = sql.slice(start, offset);
    if (/[^ \t\r\n]/.test(text)) batches.push({ text, start, line, repeat });
  };
  for (const [index, code] of masked(sql).split('\n').entries()) {
    const go = GO_LINE.exec(code);
    const next = offset + code.length + 1;
    if (go) {
      endBatch(Number(go[1] ?? 1));
      start = next;
      line = index + 2;
    }
    offset = next;
  }
  endBatch(1);
  return batches;
}

/** The same lines at the same offsets, with each one-line comment made of NULs and every other region of `#`. */
function masked(sql: string): string {
  let result = '';
  for (const { kind, start, end, closed } of regions(sql)) {
    const text = sql.slice(start, end);
    const mayTrailGo = (kind === 'lineComment' || kind === 'blockComment') && closed && !text.includes('\n');
    result += sql.slice(result.length, start);
    result += text.replace(/[^\n]+/g, (part) => (mayTrailGo ? '\0' : '#').repeat(part.length));
  }
  return result + sql.slice(result.length);
}
