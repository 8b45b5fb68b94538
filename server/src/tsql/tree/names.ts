// The leaves that every part of the tree shares. A node is its own span, in offsets of the whole script.
import type { Span } from '../../base';

/** One part of a name. Where a name is left out or not yet typed, `text` is '' and the span is empty. */
export interface Identifier extends Span {
  /** Without its quotes. That of a variable starts with `@`. It may hold UNKNOWN. */
  text: string;
  /** `text` in lower case, as names are compared. */
  key: string;
}

/** `DW..t` has three parts, of which the second is empty. A table variable is one part. */
export interface Name extends Span {
  parts: Identifier[];
}

export interface TypeName extends Span {
  /** `double precision` and `national character varying` are given as `float` and `nvarchar`, and so on. */
  name: Name;
  /** The numbers in parentheses. `max` is Infinity, and what is unknown is NaN. */
  sizes: number[];
}
