// Places in a text, as offsets in UTF-16 units. Lines and columns are made at the edge.

/** Offsets into a text, in UTF-16 code units; `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** `file` is a path from the pipeline's root, with forward slashes. */
export interface FileSpan {
  file: string;
  span: Span;
}

/** Line and column count from 1. */
export interface FilePosition {
  file: string;
  line: number;
  column: number;
}

export function startOf(file: string): FileSpan {
  return { file, span: { start: 0, end: 0 } };
}

export function insideQuotes({ start, end }: Span): Span {
  return { start: start + 1, end: end - 1 };
}
