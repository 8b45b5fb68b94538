import { lastIndexAtOrBefore, type Span } from '../../base';
import { LIMITS } from '../limits';
import { isInAny } from '../source-map';
import type { Statement } from '../tree';

export const LINE_BREAK = /\r\n?|\n/g;

/** Thrown to abandon a whole file, where a Problem abandons one tag. */
export const TOO_MANY_PARTS = Symbol('too many parts');

/** A stretch of the original text that survives. It stands from `at` to `until` in what Jinja reads. */
interface Segment {
  at: number;
  until: number;
  /** From there to the original. */
  shift: number;
  verbatim: boolean;
}

/** A file as Jinja reads it (no header, LF for every line break, one final break dropped) and the way back. */
export class SourceText {
  readonly text: string;
  private parts = 0;
  private readonly segments: Segment[] = [];
  /** The segment that was asked for last. The parser moves forward, so it is most often the next one too. */
  private current: Segment;

  /** The line breaks inside `asSaved`, which are in order, stay as they are. */
  constructor(original: string, headerEnd: number, asSaved: Span[]) {
    let text = '';
    const keep = (start: number, end: number, verbatim = true) => {
      if (start === end) return;
      this.countParts(1);
      const at = text.length;
      this.segments.push({ at, until: at + end - start, shift: start - at, verbatim });
      text += verbatim ? original.slice(start, end) : '\n';
    };
    for (const { 0: lineBreak, index } of headerEnd > 0 ? original.slice(0, headerEnd).matchAll(LINE_BREAK) : []) {
      keep(index + lineBreak.length - 1, index + lineBreak.length, lineBreak !== '\r');
    }
    let start = headerEnd;
    for (let cr = original.indexOf('\r', start); cr !== -1; cr = original.indexOf('\r', cr + 1)) {
      if (isInAny(asSaved, cr)) continue;
      keep(start, cr);
      start = cr + 1;
      if (original[start] !== '\n') keep(cr, start, false);
    }
    keep(start, original.length);
    this.text = text.endsWith('\n') ? text.slice(0, -1) : text;
    this.current = this.segments[0] ?? { at: 0, until: 0, shift: 0, verbatim: true };
  }

  /** Bounds the time and the memory that parsing one file takes. */
  countParts(count: number): void {
    this.parts += count;
    if (this.parts > LIMITS.templateParts) throw TOO_MANY_PARTS;
  }

  /** The span in the original of a range of `text`. */
  span(start: number, end: number): Span {
    const first = start + this.segmentAt(start).shift;
    return { start: first, end: end > start ? this.endOf(end) : first };
  }

  /** Where a range of `text` that isn't empty ends in the original. */
  endOf(end: number): number {
    return end + this.segmentAt(end - 1).shift;
  }

  /** Adds a range of `text` to a body, as one statement for each stretch of the original. */
  addText(statements: Statement[], start: number, end: number): void {
    if (start < end) this.countParts(1);
    for (let at = start; at < end; ) {
      const { until, shift, verbatim } = this.segmentAt(at);
      const stop = Math.min(end, until);
      const span = { start: at + shift, end: stop + shift };
      statements.push({ kind: 'text', span, text: this.text.slice(at, stop), verbatim });
      at = stop;
    }
  }

  private segmentAt(offset: number): Segment {
    const { current, segments } = this;
    if (offset >= current.at && offset < current.until) return current;
    this.current = segments[lastIndexAtOrBefore(segments, offset, ({ at }) => at)] ?? current;
    return this.current;
  }
}
