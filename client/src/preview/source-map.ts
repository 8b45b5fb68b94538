// Maps a stretch of a template to the SQL that it made, and back.
import type { FileSpan, Span } from '../../../server/src/base';
import type { Piece } from '../../../server/src/jinja';

/** A loop gives several. */
export function outputsOf(pieces: readonly Piece[], { file, span }: FileSpan): Span[] {
  return joined(
    pieces
      .filter((piece) => piece.file === file && overlaps(piece.span, span))
      .map((piece) => ({ file, span: across(span, piece.span, piece.output, piece.verbatim) })),
  ).map((output) => output.span);
}

export function sourcesOf(pieces: readonly Piece[], output: Span): FileSpan[] {
  return joined(
    pieces
      .filter((piece) => overlaps(piece.output, output))
      .map((piece) => ({ file: piece.file, span: across(output, piece.output, piece.span, piece.verbatim) })),
  );
}

function overlaps(a: Span, b: Span): boolean {
  return a.start < b.end && b.start < a.end;
}

/** Any part of a tag stands for all that it printed. */
function across(span: Span, from: Span, to: Span, verbatim: boolean): Span {
  if (!verbatim) return to;
  const shift = to.start - from.start;
  return { start: Math.max(span.start, from.start) + shift, end: Math.min(span.end, from.end) + shift };
}

function joined(spans: FileSpan[]): FileSpan[] {
  const result: FileSpan[] = [];
  for (const { file, span } of spans) {
    const last = result.at(-1);
    if (last?.file === file && last.span.start <= span.start && span.start <= last.span.end) {
      last.span.end = Math.max(last.span.end, span.end);
    } else result.push({ file, span: { ...span } });
  }
  return result;
}
