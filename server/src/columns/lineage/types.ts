// Where the values of stored columns come from.
import type { FileSpan } from '../../base';

/** A column of a table or view. */
export interface StoredColumn {
  kind: 'column';
  /** The `home.id` of its table. */
  table: string;
  /** Such as `stg.Orders`. */
  tableLabel: string;
  /** It is `*` for those of a table's columns that aren't known. */
  name: string;
  /** `name` in lower case. */
  key: string;
}

/** What can't be followed. `why` is the end of a sentence, such as `its SQL is put together at run time`. */
export interface UnknownSource extends FileSpan {
  kind: 'unknown';
  why: string;
}

/** An expression that a value passes through. `label` is what it is stored in or called, such as `#work.Place` or `@rate`. */
export interface Step extends FileSpan {
  label: string;
}

/** One source of one column. */
export interface ColumnEdge {
  task: string;
  from: StoredColumn | UnknownSource;
  to: StoredColumn;
  /** Those of every way between the two, starting at the source. The last stores the value in `to`. */
  steps(): Step[];
}

export interface ColumnWrite {
  column: StoredColumn;
  /** Each expression that is stored in it. */
  places: FileSpan[];
  /** Empty if it gets only constants. */
  edges: ColumnEdge[];
}

/** What one task does, with the routines and triggers that it runs, in every Jinja branch. */
export interface ColumnLineage {
  writes: ColumnWrite[];
  /** The computed columns that it defines, which no statement writes. */
  computed: ColumnWrite[];
  /** The tables that gain or lose rows. */
  rowsChanged: Pick<StoredColumn, 'table' | 'tableLabel'>[];
  /** Every stored column that it reads, for whatever purpose. */
  reads: StoredColumn[];
  /** What decides its rows or its course: it is filtered, joined, grouped or sorted by, or tested by an IF. */
  conditions: (StoredColumn | UnknownSource)[];
  /** The same for each view that it defines. They bear on that view alone, and so aren't among `conditions`. */
  viewConditions: { view: string; sources: (StoredColumn | UnknownSource)[] }[];
  /** What can't be followed in the rows that it returns, such as a `*` of a table that no file defines. */
  unknownResults: UnknownSource[];
  /** The code that it runs and that can't be read, which may read and write anything. */
  unfollowed: UnknownSource[];
}

/** All that one column is made from, and all that is made from it, across the pipeline. Nearer edges come first. */
export interface ColumnTrace {
  upstream: ColumnEdge[];
  downstream: ColumnEdge[];
}
