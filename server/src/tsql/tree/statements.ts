// A script's batches and statements.
import type { Span } from '../../base';
import type { Identifier, Name, TypeName } from './names';
import type { Change, Execute, Expression, Query, StorageKind, StorageName, VariableName } from './queries';

export interface ParsedScript {
  sql: string;
  batches: ParsedBatch[];
  /** In the order of the text, and at most one for each statement. */
  errors: SyntaxFault[];
  /** The token from which on the script is not read, since it is past a limit. */
  unread: Span | undefined;
}

/** All the text between two GO lines. */
export interface ParsedBatch extends Span {
  statements: Statement[];
  /** The count of `GO 3`. */
  repeat: number;
}

/** What the server is certain to refuse. */
export interface SyntaxFault extends Span {
  code: 'sql-syntax' | 'first-in-batch';
  message: string;
  fix?: { title: string; span: Span; text: string };
}

/** Its span leaves out the semicolon. What is said of it is not said of the statements that it holds. */
export type Statement = StatementBody & {
  /** It has a syntax error, or the parser passed over some of it, so it may have lost names. */
  broken: boolean;
  /** It has unknown text outside its strings, which may stand for more than its tree shows. */
  hasUnknown: boolean;
};

export type StatementBody =
  | Query
  | Change
  | Execute
  | Block
  | If
  | While
  | TryCatch
  | Declare
  | DeclareCursor
  | SetVariable
  | Fetch
  | CreateTable
  | AlterTable
  | CreateView
  | CreateRoutine
  | CreateType
  | CreateSynonym
  | Drop
  | Command;

export interface Block extends Span {
  kind: 'block';
  body: Statement[];
}

/** Each ELSE IF is one more arm. */
export interface If extends Span {
  kind: 'if';
  arms: { condition: Expression; body: Statement | undefined }[];
  otherwise: Statement | undefined;
}

export interface While extends Span {
  kind: 'while';
  condition: Expression;
  body: Statement | undefined;
}

export interface TryCatch extends Span {
  kind: 'try';
  body: Statement[];
  /** From BEGIN CATCH to END CATCH. */
  handler: Block | undefined;
}

export interface Declare extends Span {
  kind: 'declare';
  variables: Declaration[];
}

/** A variable or a parameter. That of a cursor has the type `cursor`. */
export interface Declaration extends Span {
  name: Identifier;
  /** Undefined for `TABLE (…)`. */
  type: TypeName | undefined;
  table: TableBody | undefined;
  /** For a parameter, its default. */
  value: Expression | undefined;
  output: boolean;
}

/** `DECLARE c CURSOR FOR …` or `SET @c = CURSOR FOR …`. */
export interface DeclareCursor extends Span {
  kind: 'cursor';
  name: Identifier;
  query: Query;
}

/** `SET @x.modify(…)` is compound, with the call's arguments as a list. */
export interface SetVariable extends Span {
  kind: 'set';
  variable: VariableName;
  compound: boolean;
  value: Expression;
}

export interface Fetch extends Span {
  kind: 'fetch';
  cursor: Identifier;
  into: VariableName[];
}

export interface TableBody {
  columns: ColumnDefinition[];
  /** Those written on a column too, with that column as their own. */
  constraints: Constraint[];
}

export interface ColumnDefinition extends Span {
  name: Identifier;
  /** Undefined for a computed column. A lone `timestamp` has that name and that type. */
  type: TypeName | undefined;
  /** Undefined if it says neither NULL nor NOT NULL. */
  nullable: boolean | undefined;
  /** `generated` is GENERATED ALWAYS. */
  filled: 'identity' | 'computed' | 'generated' | undefined;
  /** HIDDEN, or SPARSE and so perhaps behind a column set: `*` may leave it out. */
  hidden: boolean;
  /** What a computed column is. */
  value: Expression | undefined;
}

export interface Constraint extends Span {
  kind: 'primary key' | 'unique' | 'foreign key' | 'check' | 'default' | 'index' | 'period';
  /** For an index, its INCLUDE columns too. */
  columns: Identifier[];
  /** That of CHECK or DEFAULT, or the WHERE of an index. */
  value: Expression | undefined;
  references: ForeignKeyTarget | undefined;
}

export interface ForeignKeyTarget {
  table: Name;
  /** Empty if they are the table's primary key. */
  columns: Identifier[];
  /** `set` is SET NULL or SET DEFAULT. */
  onDelete: 'cascade' | 'set' | undefined;
  onUpdate: 'cascade' | 'set' | undefined;
}

/** What all definitions have. `guarded`: IF [NOT] EXISTS, or unknown text in that place. */
interface Definition extends Span {
  name: Name;
  guarded: boolean;
}

interface Stored {
  storage: StorageName[];
  /** Its HISTORY_TABLE. */
  history: Name | undefined;
}

export interface CreateTable extends Definition, TableBody, Stored {
  kind: 'create table';
  /** That of CREATE TABLE AS SELECT. */
  query: Query | undefined;
  /** The server adds columns of its own, as to a graph, ledger or file table. */
  hasOthers: boolean;
}

/** `columns` and `constraints` are those that it adds. */
export interface AlterTable extends Definition, TableBody, Stored {
  kind: 'alter table';
  altered: ColumnDefinition | undefined;
  dropped: Identifier[];
  switchTo: Name | undefined;
}

export type DefiningVerb = 'create' | 'alter' | 'create or alter';

export interface CreateView extends Definition {
  kind: 'create view';
  verb: DefiningVerb;
  columns: Identifier[] | undefined;
  query: Query | undefined;
}

/** Its body is the rest of the batch. */
export interface CreateRoutine extends Definition {
  kind: 'create routine';
  verb: DefiningVerb;
  object: 'procedure' | 'function' | 'trigger';
  parameters: Declaration[];
  /** What a function gives: a value of a type, a table variable, or the rows of a query. */
  returns: { type: TypeName } | { variable: Declaration } | { query: Query | undefined } | undefined;
  /** The table of a trigger on rows, and what it fires on. */
  trigger: { table: Name; events: ('insert' | 'update' | 'delete')[] } | undefined;
  schemaBound: boolean;
  /** The offset after the AS that ends its head. */
  headEnd: number;
  body: Statement[];
}

export interface CreateType extends Definition {
  kind: 'create type';
  table: TableBody | undefined;
  /** What it is an alias of. */
  base: TypeName | undefined;
}

export interface CreateSynonym extends Definition {
  kind: 'create synonym';
  target: Name;
}

export type ObjectKind =
  | 'table'
  | 'view'
  | 'procedure'
  | 'function'
  | 'trigger'
  | 'synonym'
  | 'type'
  | 'sequence'
  | 'schema'
  | 'database'
  | StorageKind;

export interface Drop extends Span {
  kind: 'drop';
  object: ObjectKind;
  names: Name[];
  guarded: boolean;
}

/** Any other statement. The parser gives the values and objects that it knows in it, and passes over the rest in silence. */
export interface Command extends Span {
  kind: 'command';
  /**
   * Its keywords in upper case, as far as they say what it is: `PRINT`, `RETURN`, `THROW`, `RAISERROR`, `GOTO`, `USE`,
   * `TRUNCATE TABLE`, `BEGIN TRANSACTION`, `SET IDENTITY_INSERT`, `CREATE INDEX`. A label is `:`, and what starts with unknown
   * text or with no keyword is ''.
   */
  verb: string;
  values: Expression[];
  objects: CommandObject[];
  /** The columns of the first object that an index or statistics name, and the WHERE of a filtered one. */
  columns: Identifier[];
  filter: Expression | undefined;
  guarded: boolean;
}

/** `need`: it has to exist. `from` and `to` are the names before and after RENAME OBJECT or ALTER SCHEMA TRANSFER. */
export interface CommandObject {
  role: 'need' | 'create' | 'truncate' | 'insert' | 'from' | 'to';
  object: ObjectKind | undefined;
  name: Name;
}
