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
