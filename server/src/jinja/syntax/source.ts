import { lastIndexAtOrBefore } from '../source-map';
import type { Statement } from '../tree';
import type { Span } from '../types';

export const LINE_BREAK = /\r\n?|\n/g;

/** A stretch of the original text that survives; `at` is its offset in what Jinja reads. */
interface Run {
  at: number;
  span: Span;
  verbatim: boolean;
}

/** A file as Jinja reads it (no header, LF for every line break, one final break dropped) and the way back. */
export class Source {
  readonly text: string;
  private readonly runs: Run[] = [];

  constructor(original: string, headerEnd: number) {
    let text = '';
    const keep = (start: number, end: number, verbatim = true) => {
      if (start === end) return;
      this.runs.push({ at: text.length, span: { start, end }, verbatim });
      text += verbatim ? original.slice(start, end) : '\n';
    };
    for (const { 0: lineBreak, index } of original.slice(0, headerEnd).matchAll(LINE_BREAK)) {
      keep(index + lineBreak.length - 1, index + lineBreak.length, lineBreak !== '\r');
    }
    let start = headerEnd;
    for (let cr = original.indexOf('\r', start); cr !== -1; cr = original.indexOf('\r', start)) {
      keep(start, cr);
      start = cr + 1;
      if (original[start] !== '\n') keep(cr, start, false);
    }
    keep(start, original.length);
    this.text = text.endsWith('\n') ? text.slice(0, -1) : text;
  }

  /** The span in the original of a range of `text`. */
  span(start: number, end: number): Span {
    const first = this.original(start);
    return { start: first, end: end > start ? this.original(end - 1) + 1 : first };
  }

  /** Adds a range of `text` to a body, as one statement for each stretch of the original. */
  addText(statements: Statement[], start: number, end: number): void {
    for (let index = this.runAt(start), at = start; at < end; index++) {
      const stop = Math.min(end, this.runs[index + 1]?.at ?? end);
      const verbatim = this.runs[index]?.verbatim ?? true;
      statements.push({ kind: 'text', span: this.span(at, stop), text: this.text.slice(at, stop), verbatim });
      at = stop;
    }
  }

  private original(offset: number): number {
    const run = this.runs[this.runAt(offset)];
    return run ? run.span.start + offset - run.at : offset;
  }

  private runAt(offset: number): number {
    return lastIndexAtOrBefore(this.runs, offset, (run) => run.at);
  }
}
