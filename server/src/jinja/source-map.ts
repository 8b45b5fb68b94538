import { type FileSpan, lastIndexAtOrBefore, type Span } from '../base';
import type { Piece } from './types';

/** Where the output at `outputOffset` came from: the same character in verbatim text, else the start of its tag. */
export function sourceOf(pieces: readonly Piece[], outputOffset: number): { file: string; offset: number } | undefined {
  const piece = pieceAt(pieces, outputOffset);
  if (!piece || outputOffset > piece.output.end) return undefined;
  return { file: piece.file, offset: piece.span.start + (piece.verbatim ? outputOffset - piece.output.start : 0) };
}

/** The same for a stretch of output. One that runs into another file, or backwards, ends with its first piece. */
export function sourceSpanOf(pieces: readonly Piece[], { start, end }: Span): FileSpan | undefined {
  const first = pieceAt(pieces, start);
  const last = first && end > start && end <= first.output.end ? first : pieceAt(pieces, end - 1);
  if (!first || !last) return undefined;
  const from = first.span.start + (first.verbatim ? start - first.output.start : 0);
  const to = last.verbatim ? Math.min(last.span.start + end - last.output.start, last.span.end) : last.span.end;
  return { file: first.file, span: { start: from, end: last.file === first.file && to >= from ? to : first.span.end } };
}

export function pieceAt(pieces: readonly Piece[], outputOffset: number): Piece | undefined {
  return pieces[lastIndexAtOrBefore(pieces, outputOffset, ({ output }) => output.start)];
}

/** Whether one of the spans, which are in order and apart, holds the offset. */
export function isInAny(spans: readonly Span[], offset: number): boolean {
  const index = lastIndexAtOrBefore(spans, offset, ({ start }) => start);
  return index >= 0 && offset < (spans[index] as Span).end;
}
