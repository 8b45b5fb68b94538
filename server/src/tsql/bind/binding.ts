// What binding a script gives. Diagnostics, the editor and column lineage all read this, and none resolves a name itself.
import type { Span } from '../../base';
import type { CreateRoutine, Execute, Identifier, Join, Query, Star, Statement, Values } from '../tree';
import type { Column, FunctionResult, Home, Input, Parameter, SqlObject, Unfollowed, Value, Variable } from './objects';

export interface Binding {
  findings: Finding[];
  /** What the script has made, altered or dropped, as it is at the end. */
  objects: SqlObject[];
  /** The statement from which on nothing is bound, since the script is past a limit. */
  unbound: Span | undefined;
  /** The rest is empty unless it is asked for. Each name that was resolved or declared. */
  references: Reference[];
  /** What may be named in each clause. Of those that hold an offset, the last is the innermost. */
  scopes: (Span & { scope: Scope })[];
  /** What a statement can name beside columns, at its start. Of those that hold an offset, the last is the innermost. */
  surroundings: (Span & Surroundings)[];
  /** Each `*`, with the sources that it stands for. */
  stars: { star: Star; sources: RowSource[] }[];
  /** Each join, with its own sources and those before it. */
  joins: { join: Join; left: RowSource[]; right: RowSource[] }[];
  /** Each INSERT, of a MERGE too, with the columns that it fills in order. One that is undefined isn't known. */
  inserts: { start: number; rows: Query | Values; columns: (Column | undefined)[] }[];
  /** What each statement stores, leaving out the statements that it holds. All its values are read before any is stored. */
  flows: Map<Statement, Flow[]>;
  /** The statements that store values in a table that isn't known, as through OPENQUERY. */
  strayWrites: Map<Statement, Unfollowed>;
  /** What decides each statement's rows or course: its ON, WHERE, GROUP BY, ORDER BY, DISTINCT, IF and the like. */
  conditions: Map<Statement, Input[]>;
  /** The tables whose rows each statement changes, with the events that a trigger may wait for. */
  changes: Map<Statement, { table: Home; events: ('insert' | 'update' | 'delete')[] }[]>;
  /** The rows that a statement sends to the client. The first `placed` columns come before any that aren't known. */
  results: Map<Statement, { columns: Column[]; open: boolean; placed: number }>;
  calls: Map<Statement, ProcedureCall>;
  routines: Map<CreateRoutine, Routine>;
}

export interface Finding {
  code:
    | 'unknown-column'
    | 'ambiguous-column'
    | 'unknown-alias'
    | 'duplicate-name'
    | 'unnamed-column'
    | 'column-count'
    | 'undeclared-variable'
    | 'not-grouped'
    | 'misplaced-aggregate'
    | 'wrong-arguments'
    | 'shorter-column'
    | 'lost-unicode'
    | 'missing-value';
  span: Span;
  message: string;
  /** False if it rests on an object that may have been altered elsewhere. */
  certain: boolean;
  /** What may have been meant in the place of `span`, as SQL. */
  suggestions: string[];
}

/** A table, CTE, derived table or function as one FROM clause has it. */
export interface RowSource {
  kind: 'source';
  /** Its alias, or else the last part of its name; '' if it has neither. */
  name: string;
  key: string;
  /** Where that name is written. */
  span: Span;
  /** The parts of its name in lower case, unless an alias hides them. */
  parts: string[];
  /** Undefined for a CTE, a derived table or a built-in function. */
  object: SqlObject | undefined;
  columns: Column[];
  /** It may have other columns than these. */
  open: boolean;
  /** The sources with unknown columns that its `*` passes on. */
  passes: RowSource[];
  /** False if its columns rest on an object that may have been altered elsewhere. */
  certain: boolean;
  /** Its columns must be written with its name, as those of `inserted`. */
  qualified: boolean;
  /** The call, if it is a user's function. */
  call: FunctionResult | undefined;
}

export interface Scope {
  sources: RowSource[];
  parent: Scope | undefined;
  /** In ORDER BY, the query's own columns. */
  results?: Column[];
  /** The select list, in the clauses that can't see its aliases. */
  aliases?: Column[];
  /** Only the target's columns can stand here: the list of an INSERT, a key or an index, or the left side of a SET. */
  isTarget?: true;
}

export interface Surroundings {
  variables: Variable[];
  /** Temporary tables and table variables. */
  tables: SqlObject[];
  /** The statement's own CTEs. */
  ctes: RowSource[];
}

/** A table's columns are the same if their `home.id` and `key` are. Any other target is the same by identity. */
export interface Reference {
  name: Identifier;
  /** A `SqlObject` is a temporary table or a table variable. */
  target: Column | Variable | RowSource | SqlObject | { kind: 'parameter'; of: SqlObject; parameter: Parameter };
  /** A column's `declaration` is in a table's definition, an alias or a list of names. `write`: it is assigned or inserted. */
  role: 'declaration' | 'read' | 'write';
  /** The source that a column was found in. */
  source?: RowSource;
}

export interface Flow {
  /** A column with a `home`, or a variable. */
  target: Column | Variable;
  value: Value;
  /** Nothing of the old values stays, as after SET, TRUNCATE or the making of a table. */
  replaces: boolean;
  /** It only empties or makes its target. */
  isReset?: true;
  /** It is the formula of a computed column. */
  isComputed?: true;
  /** The column of a query that the target takes its name from, as in a view, a model or SELECT INTO. */
  made?: Column;
}

export interface ProcedureCall {
  execute: Execute;
  /** Undefined for dynamic SQL. */
  procedure: SqlObject | undefined;
  /** `parameter` is undefined where it isn't known. `passed` is a variable or table variable that stands there alone. */
  args: { parameter: Parameter | undefined; value: Value; passed: Variable | SqlObject | undefined; output: boolean }[];
  /** The temporary tables that the callee can see. */
  temporaries: SqlObject[];
  /** The columns that INSERT … EXEC fills, in order. */
  into: Column[] | undefined;
}

export interface Routine {
  object: SqlObject;
  /** In the order of its parameters. */
  parameters: (Variable | SqlObject)[];
  /** The columns of a table function: those of its query, or of its table variable. */
  columns: Column[];
  /** What the RETURN of a scalar function or a procedure flows into. */
  result: Variable | undefined;
  /** That of a trigger. */
  table: SqlObject | undefined;
}
