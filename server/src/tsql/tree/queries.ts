// Expressions, queries and changes of rows, which hold each other. Chains of operators, joins and UNIONs are lists, so a
// tree is only as deep as its text is nested.
import type { Span } from '../../base';
import type { Identifier, Name, TypeName } from './names';

export type Expression =
  Literal | ColumnName | VariableName | Operation | Call | Member | Cast | Subquery | NextValue | Gap;

/** A `keyword` is a value that needs no name: CURRENT_TIMESTAMP, `$action`, `@@ROWCOUNT`, the `day` of DATEADD, `{d '…'}`. */
export interface Literal extends Span {
  kind: 'string' | 'number' | 'null' | 'default' | 'keyword';
}

/** `a`, `t.a` or `dw.t.a`, which may turn out to be a column and its property. A half-typed `t.` ends in an empty part. */
export interface ColumnName extends Name {
  kind: 'column';
}

export interface VariableName extends Identifier {
  kind: 'variable';
}

/**
 * Operators of one precedence, in upper case: `a + b - c` has `['+', '-']`. Any other form has one, such as `NOT`, `-`,
 * `IS NULL`, `NOT BETWEEN`, `IN`, `LIKE`, `EXISTS`, `= ANY`, `COLLATE`, `AT TIME ZONE` or `CASE`, with its operands in the order
 * of the text. `,` is a list in parentheses, as in GROUPING SETS. Parentheses around one expression leave no node, but
 * widen the span of what holds them. '' holds the values that stand in a row after a syntax error or unknown text.
 */
export interface Operation extends Span {
  kind: 'operation';
  operators: string[];
  operands: Expression[];
}

/** `f(…)`, `dw.f(…)`, or `column.method(…)`, which only the binder can tell apart. `COUNT(*)` has no arguments. */
export interface Call extends Span {
  kind: 'call';
  name: Name;
  args: Expression[];
  /** The ORDER BY of WITHIN GROUP, or of the call's own parentheses. */
  within: Expression[] | undefined;
  /** The PARTITION BY and ORDER BY of its OVER, with those of a named window. */
  over: Expression[] | undefined;
}

/** A method or property of something that is no name: `@x.value(…)`, `(…).query(…)`. `geography::Point(…)` has no `of`. */
export interface Member extends Span {
  kind: 'member';
  of: Expression | undefined;
  name: Identifier;
  args: Expression[];
}

/** CAST, CONVERT, PARSE, their TRY forms, and `IDENTITY(int, 1, 1)`. The value comes first, and then any style or culture. */
export interface Cast extends Span {
  kind: 'cast';
  /** In upper case. */
  word: string;
  type: TypeName;
  operands: Expression[];
}

export interface Subquery extends Span {
  kind: 'subquery';
  query: Query;
}

export interface NextValue extends Span {
  kind: 'next value';
  sequence: Name;
  over: Expression[] | undefined;
}

/** `unknown`: text that isn't known, and may be any amount of SQL. `missing`: nothing is typed here yet; it is empty, at the next token. */
export interface Gap extends Span {
  kind: 'unknown' | 'missing';
}

export interface Query extends Span {
  kind: 'query';
  ctes: Cte[];
  /** Several are joined by `operators`. A nested query is one in parentheses. */
  arms: (Select | Query)[];
  /** UNION, UNION ALL, EXCEPT or INTERSECT. */
  operators: string[];
  orderBy: (Span & { items: Expression[] }) | undefined;
  /** Those of OFFSET and FETCH. */
  limits: Expression[];
  /** FOR XML or FOR JSON, which makes one text of all rows. */
  format: 'xml' | 'json' | undefined;
  /** The OPTION clause. */
  hints: Span | undefined;
}

/** Unknown text in the place of CTEs is one whose name holds UNKNOWN, with no query. */
export interface Cte extends Span {
  name: Identifier;
  columns: Identifier[] | undefined;
  query: Query | undefined;
}

export interface Select extends Span {
  kind: 'select';
  distinct: boolean;
  top: Expression | undefined;
  items: SelectItem[];
  into: Name | undefined;
  /** What commas separate. */
  from: Source[];
  where: Expression | undefined;
  /** ROLLUP and CUBE are calls, and GROUPING SETS is a list. */
  groupBy: Expression[] | undefined;
  having: Expression | undefined;
}

export type SelectItem = Star | SelectValue;

export interface Star extends Span {
  kind: 'star';
  /** The `t` of `t.*`. */
  of: Name | undefined;
}

export interface SelectValue extends Span {
  kind: 'value';
  value: Expression;
  /** From `AS a`, `a`, `'a'` or `a = …`. */
  alias: Identifier | undefined;
  /** From `@a = …`; `@a += …` is `compound`. */
  assigns: { variable: VariableName; compound: boolean } | undefined;
}

export type Source = TableSource | FunctionSource | DerivedSource | Joins | Pivot | Gap;

interface Aliased extends Span {
  alias: Identifier | undefined;
  /** The names in parentheses after the alias. */
  columns: Identifier[] | undefined;
}

/** A table, view, synonym, CTE or table variable. */
export interface TableSource extends Aliased {
  kind: 'table';
  name: Name;
  /** Those of FOR SYSTEM_TIME and TABLESAMPLE. */
  args: Expression[];
}

/** A table function, a built-in one such as OPENJSON or OPENQUERY, or the `nodes` of a column or variable. */
export interface FunctionSource extends Aliased {
  kind: 'function';
  name: Name;
  /** Only those that are values. A server's name, an option or a keyword is left out. */
  args: Expression[];
  /** The table that CONTAINSTABLE, CHANGETABLE and the like look at. */
  table: Name | undefined;
  /** The columns of its WITH clause. */
  shape: { name: Identifier; type: TypeName }[] | undefined;
  /** Its options that name storage, such as the DATA_SOURCE of OPENROWSET. */
  storage: StorageName[];
}

export interface DerivedSource extends Aliased {
  kind: 'derived';
  rows: Query | Values | Change;
}

export interface Joins extends Span {
  kind: 'joins';
  first: Source;
  joins: Join[];
}

/** It starts at its keywords. In `a JOIN b JOIN c ON x ON y`, the source of the first is itself joins. */
export interface Join extends Span {
  type: 'inner' | 'left' | 'right' | 'full' | 'cross' | 'cross apply' | 'outer apply';
  source: Source;
  on: Expression | undefined;
}

/** `input PIVOT (value FOR by IN (names))`, where `value` is an aggregate, or UNPIVOT, where it is a new column's name. */
export interface Pivot extends Span {
  kind: 'pivot' | 'unpivot';
  input: Source;
  value: Expression;
  by: Expression;
  names: Identifier[];
  alias: Identifier | undefined;
}

export interface Values extends Span {
  kind: 'values';
  rows: Row[];
}

/** With its parentheses. */
export interface Row extends Span {
  values: Expression[];
}

export type Change = Insert | Update | Delete | Merge;

interface ChangeOf extends Span {
  ctes: Cte[];
  top: Expression | undefined;
  /** As written, so it may be an alias or a CTE. It is a function for OPENQUERY and the like. Only MERGE gives it an alias. */
  target: TableSource | FunctionSource;
  outputs: Output[];
}

export interface Output extends Span {
  items: SelectItem[];
  into: Name | undefined;
  columns: ColumnList | undefined;
}

/** The columns that an INSERT names, with their parentheses. Of `t.a`, only `a` is kept. */
export interface ColumnList extends Span {
  names: Identifier[];
}

export interface Insert extends ChangeOf {
  kind: 'insert';
  columns: ColumnList | undefined;
  /** Undefined for DEFAULT VALUES, and a gap where they aren't typed or known. */
  rows: Query | Values | Execute | Gap | undefined;
}

export interface Update extends ChangeOf {
  kind: 'update';
  assignments: Assignment[];
  from: Source[];
  where: Expression | undefined;
}

export interface Delete extends ChangeOf {
  kind: 'delete';
  from: Source[];
  where: Expression | undefined;
}

export interface Merge extends ChangeOf {
  kind: 'merge';
  using: Source;
  on: Expression;
  clauses: MergeClause[];
}

export interface MergeClause extends Span {
  when: 'matched' | 'not matched' | 'not matched by source';
  condition: Expression | undefined;
  action:
    | { kind: 'update'; assignments: Assignment[] }
    | { kind: 'insert'; columns: ColumnList | undefined; row: Row | undefined }
    | { kind: 'delete' }
    | Gap;
}

/** `@v = a = 1` has two targets. `a.WRITE(…)` and `a.modify(…)` are compound, with the call's arguments as a list. */
export interface Assignment extends Span {
  targets: (ColumnName | VariableName)[];
  /** As with `+=`, the old value goes into the new one. */
  compound: boolean;
  value: Expression;
}

export interface Execute extends Span {
  kind: 'execute';
  /** From `EXEC @status = …`. */
  status: VariableName | undefined;
  /** One part that starts with `@` is a variable that holds the name. Undefined for `EXEC (text)`. */
  procedure: Name | undefined;
  /** The text of `EXEC (text)`. */
  text: Expression | undefined;
  args: Argument[];
  /** It opens its batch with no EXEC. */
  bare: boolean;
  /** It runs AT a linked server. */
  remote: boolean;
}

/** A bare word, as in `EXEC p orders`, is a `keyword`. */
export interface Argument extends Span {
  parameter: Identifier | undefined;
  value: Expression;
  output: boolean;
}

/** Each is spelt as after CREATE. */
export type StorageKind =
  | 'partition function'
  | 'partition scheme'
  | 'external data source'
  | 'external file format'
  | 'database scoped credential';

export interface StorageName {
  object: StorageKind;
  name: Name;
}
