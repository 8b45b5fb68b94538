// What a script does. Spans are offsets into its text.
import type { Span } from '../../base';
import type { ObjectKind, StorageKind } from '../tree';

export const STORAGE_KINDS: readonly StorageKind[] = [
  'partition function',
  'partition scheme',
  'external data source',
  'external file format',
  'database scoped credential',
];

/** `insert` and `into` only add rows. `into` is SELECT INTO, which comes with a `create`. */
export type WriteVerb = 'insert' | 'into' | 'update' | 'delete' | 'merge' | 'truncate' | 'switch' | 'alter' | 'drop';

interface Located {
  span: Span;
  /** The procedure, view, function, trigger or synonym whose definition holds it. It takes effect when that is used. */
  body?: Creation;
}

export interface Mention extends Located {
  /** As written, but unquoted: `[DW]..t` is `['DW', '', 't']`. A part may hold UNKNOWN. */
  parts: string[];
  /** The database of the last USE before it. */
  database?: string;
  /** It stands under an IF, ELSE, WHILE or CATCH, or has IF EXISTS. */
  conditional: boolean;
  /** It is no row source or target as such: a history table, a name that is renamed, rows that OUTPUT or SWITCH hands on, or a guess after a syntax error. */
  implied?: true;
  tie?: Tie;
}

/** What the table that is being defined has to do with the one that is named: that is its parent, or its history. */
export interface Tie {
  kind: 'foreign key' | 'history';
  /** The parts of the table that is being defined. */
  table: string[];
  /** What a change of the parent does to the child, or a change of a table to its history. */
  passes: { delete?: WriteVerb; update?: WriteVerb };
}

interface Avoidable {
  /** A RETURN or GOTO comes before it, or it stands in a TRY, so an error there may not be raised or not be seen. */
  avoidable: boolean;
}

export interface Creation extends Mention {
  kind: 'create';
  object: ObjectKind;
  /** ALTER VIEW and the like, which need the object to exist. Not CREATE OR ALTER. */
  alters: boolean;
  /** What its body names may be missing when it is defined. Not so for a view, an inline function or SCHEMABINDING. */
  deferred: boolean;
  /** The whole statement. */
  statement: Span;
  /** What a trigger fires on. */
  events?: WriteVerb[];
  /** The table of a trigger, or what a synonym stands for. */
  target?: Effect;
}

/** One mention of an object that outlives the session. `span` is its name. */
export type Effect =
  | Creation
  /** `aside`: its rows go into no other table and no result, as in an IF or in a statement that changes that same table. */
  | (Mention & { kind: 'read'; foreignKey: boolean; aside?: true })
  /** `literal`: an insert that takes no rows from elsewhere. It is `guarded` if it stands under an IF or looks at its table first. */
  | (Mention & { kind: 'write'; verb: WriteVerb; object: ObjectKind; literal?: 'plain' | 'guarded' })
  /** `keepsCode`: it is written `EXEC @code = name`. `bare`: it opens its batch with no EXEC. */
  | (Mention & Avoidable & { kind: 'call'; keepsCode: boolean; bare: boolean })
  /** It only has to exist: a scalar function, a sequence, the table of an index, trigger or GRANT, the database of a USE. */
  | (Mention & { kind: 'need'; object?: ObjectKind });

export interface ScriptEffects {
  /** In the order of the text. */
  effects: Effect[];
  /** EXEC of text or of a procedure's name that is made at run time. */
  dynamic: Located[];
  /**
   * Each outermost CATCH that neither throws again nor raises an error of severity 11 or more, from BEGIN to END CATCH.
   * `tellsLaterCode`: it has a GOTO, or sets a variable that it doesn't declare itself.
   */
  silentCatches: (Located & { calls: Effect[]; returnsCode: boolean; tellsLaterCode: boolean })[];
  /** Each THROW, and each RAISERROR whose severity is or may be 11 or more. */
  raises: (Located & Avoidable & { conditional: boolean })[];
  /** From here on the script is not read, since it is past a limit. */
  unread?: Span;
}

/** An effect without its offsets. */
export type BareEffect<Kind = Effect> = Kind extends Effect
  ? Omit<Kind, 'span' | 'statement' | 'body' | 'target'>
  : never;
