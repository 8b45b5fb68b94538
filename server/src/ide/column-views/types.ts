// What the graph is told of columns. It asks for one table and one column at a time.
import type { FilePosition } from '../../base';
import type { Column } from '../../tsql';

/** A table by its `id`, or else by its label. Tables of two connections can share a label, so `task` is one that uses it. */
export interface TableRef {
  label: string;
  id?: string;
  task?: string;
}

export interface ColumnRef {
  table: TableRef;
  /** It is `*` for those of the table's columns that aren't known. */
  column: string;
}

export interface ColumnsQuery {
  table: TableRef;
  /** The column whose path is wanted. */
  column?: string;
  /** The most links to give in each direction. */
  limit: number;
}

export interface ColumnsView {
  table: TableColumns;
  /** Absent if the table has no such column. */
  path?: ColumnPath;
}

export interface TableColumns extends TableRef {
  id: string;
  kind: 'table' | 'view';
  /** It may have other columns than those that are known. */
  isOpen: boolean;
  /** `filled` is what gives a column its value when no statement does. */
  columns: { name: string; type?: string; filled?: Column['filled'] }[];
}

export interface ColumnPath {
  /** As its table spells it. */
  column: string;
  /** Each with only its columns on the path. The first is the column's own. */
  tables: TableColumns[];
  upstream: PathSide;
  downstream: PathSide;
  /** Code that can't be read, which may read or write any column. */
  unfollowed: { shown: (Unknown & { task: string })[]; more: number };
}

export interface PathSide {
  /** The nearest first. */
  links: ColumnLink[];
  /** How many more there are than the limit, and how many of those come from what is unknown. */
  more: number;
  moreUnknown: number;
}

/** A task stores values in a column. */
export interface ColumnLink {
  task: string;
  /** All that take the same steps. Empty if the values come from no column, as with a constant. */
  from: (PathColumn | Unknown)[];
  to: PathColumn;
  steps: StepView[];
}

export interface PathColumn {
  /** The id of one of the path's tables. */
  table: string;
  name: string;
}

export interface Unknown {
  /** The end of a sentence. */
  why: string;
  at: Excerpt;
}

export interface StepView {
  /** What the value is stored in or called. */
  label: string;
  at: Excerpt;
}

export interface Excerpt extends FilePosition {
  end: Omit<FilePosition, 'file'>;
  /** On one line, and cut short if it is long. */
  text: string;
}
