import type { FileSpan, Span } from '../../../base';
import type { RowSource, Scope } from '../../../tsql';
import type { Reading } from '../reading';
import type { Found, Search } from '../search';
import { holds } from '../words';

/** `why` stops a rename, and ends a sentence that starts with the place. A `note` is only shown in the preview. */
export type Doubt = { at: FileSpan } & ({ why: string } | { note: string });

/** What every test of one rendering is given. */
export interface Subject {
  search: Search;
  found: Found;
  reading: Reading;
  /** Whether its column of this name is one of those found. */
  isOurs(source: RowSource, offset: number): boolean;
  /** Whether its columns aren't known, and it may be one of the tables found under another name. */
  mayBeOurs(source: RowSource, offset: number): boolean;
}

export function scopeAt({ binding }: Reading, span: Span): Scope | undefined {
  return binding.scopes.findLast((one) => holds(one, span))?.scope;
}
