// What the binder knows of a database: tables and their columns, and routines and their parameters. None is ever changed.
import type { Span } from '../../base';
import type { ObjectKind } from '../tree';

export interface SqlType {
  /** In lower case, such as `nvarchar`. */
  name: string;
  /** A length, or a precision and a scale. `max` is Infinity. */
  sizes: number[];
  /** Its collation makes a varchar hold all of Unicode. */
  isUtf8?: true;
}

/** What holds a column's values. `id` is the same for every spelling of one object, and `label` is such as `stg.Orders`. */
export interface Home {
  kind: 'stored' | 'temporary' | 'variable';
  id: string;
  label: string;
  /** A name that means it, whatever USE came before. */
  parts: string[];
}

export interface Column {
  kind: 'column';
  /** It is '' for a value of a query that has no name, and `*` for all the columns of a table that aren't known. */
  name: string;
  /** `name` in lower case. */
  key: string;
  type: SqlType | undefined;
  /** Undefined for a column of a query. */
  home: Home | undefined;
  /** `maybe`: only some of its table's possible definitions have it. `assumed`: it is named, and its table isn't known. */
  doubt: 'maybe' | 'assumed' | undefined;
  /** Undefined if it isn't known, as where a query makes it. */
  notNull: boolean | undefined;
  /** SELECT INTO copied it from a column that may be an identity. */
  mayBeIdentity?: true;
  /** What gives it a value when an INSERT doesn't. */
  filled: 'identity' | 'computed' | 'generated' | 'rowversion' | 'default' | undefined;
  /** How a query makes it. */
  value: Value | undefined;
}

/** An expression, by what flows into it. */
export interface Value {
  span: Span;
  inputs: Input[];
  /** The column that it is, unchanged. */
  copy: Column | undefined;
  type: SqlType | undefined;
}

/** Follow a query's column through its `value`, until a column has a `home`. A recursive CTE makes a circle. */
export type Input = Column | Variable | FunctionResult | Unfollowed;

export interface Variable {
  kind: 'variable';
  /** With its `@`. */
  name: string;
  key: string;
  type: SqlType | undefined;
  /** The name in its declaration. */
  span: Span;
}

/** A call of a user's function: one of its columns, or else its value. */
export interface FunctionResult {
  kind: 'result';
  of: SqlObject;
  column: Column | undefined;
  args: Value[];
  span: Span;
}

export interface Unfollowed {
  kind: 'unknown';
  /** The end of a sentence, such as `the columns of erp.Invoices aren't known`. */
  why: string;
  span: Span;
}

export interface Parameter {
  /** With its `@`. */
  name: string;
  key: string;
  type: SqlType | undefined;
  /** It has a default, or may have one. */
  optional: boolean;
  output: boolean;
}

export interface ForeignKey {
  columns: string[];
  /** The id of the table that it refers to. */
  parent: string;
  /** Empty if they are that table's primary key. */
  parentColumns: string[];
}

/** A table, view, function, procedure or type. One of which nothing is known has no kind and is `open`. */
export interface SqlObject {
  home: Home;
  kind: ObjectKind | undefined;
  columns: Column[];
  /** It may have other columns than these. */
  open: boolean;
  /** Nothing can have changed it since it was made: this script made it, or the pipeline rebuilds it as a model. */
  certain: boolean;
  primaryKey: string[];
  foreignKeys: ForeignKey[];
  /** Undefined unless it is a routine whose parameters are known. */
  parameters: Parameter[] | undefined;
  /** What a scalar function gives, or what a type is an alias of. */
  type: SqlType | undefined;
  /** What a synonym stands for. */
  target?: string[];
  /** A view with a `*`, which gains its table's new columns when it is refreshed. */
  hasStar?: true;
  /** SQL that can't be read may have made or changed it. */
  isLoose?: true;
  /** Some procedure alters it, so its columns aren't known after a call. */
  isAlteredByCalls?: true;
}

/**
 * The object that a name means where a script starts. `database` is that of the
 * last USE. With `later`, the name stands in a routine's body, which may run at any time.
 */
export type Lookup = (parts: string[], database: string | undefined, later: boolean) => SqlObject;
