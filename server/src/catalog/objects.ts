import type { ObjectKind, WriteVerb } from '../tsql';
import type { Place, Site } from './sites';
import type { Entry } from './snapshot/snapshot';

export interface DataObject {
  /** Such as `stg.Orders`, spelt as where it is created, with its database if that is written there. */
  label: string;
  /** Its server, database, schema and name in that spelling, as far as it has them. */
  parts: string[];
  /** Known if the pipeline creates it. */
  kind?: ObjectKind;
  /** What the snapshot has under its name. */
  onServer?: Entry;
  connId: string;
  /** These are in lower case. `database` is '' for the connection's own, and starts with a linked `server`. A database has no schema or name. */
  server: string;
  database: string;
  schema: string;
  name: string;
  /** Each place in the folder that names it, in the bodies of procedures and views too. */
  mentions: ObjectMention[];
  /** What happens to it when each task runs. */
  uses: Use[];
  /** What may happen to it: by a name that depends on the run, a cascade, or a definition that may be the one meant. */
  guesses: Use[];
  /** The objects that may be this one under another name or on another connection. */
  lookalikes: DataObject[];
  /** The tables with a foreign key to it. */
  children: DataObject[];
}

/** As the folder defines it, or else as the server has it. */
export function objectKindOf({ kind, onServer }: DataObject): ObjectKind | undefined {
  return kind ?? onServer?.kind;
}

/** `need`: it only has to exist. */
export type Role = 'create' | 'read' | 'write' | 'call' | 'need';

export interface ObjectMention {
  at: Place;
  site: Site;
  /** The task whose SQL has it. */
  task: string;
  role: Role;
  /** It adds rows that come from another table, a file or a procedure. */
  loads: boolean;
  /** It is the EXEC of a procedure that is not the server's own. */
  runsProcedure: boolean;
  /** The procedure, view, function or trigger whose definition holds it. */
  within?: DataObject;
}

/** Its place is in the task's own SQL: for a table that a procedure writes, the EXEC. */
export interface Use {
  at: Place;
  task: string;
  role: Role;
  verb?: WriteVerb;
  /** It is a read whose rows go into no other table and no result, or an insert of a row that may be missing. */
  minor?: boolean;
  /** Some runs of the task don't get to it. */
  conditional: boolean;
  /** What the task itself names, if not this object. */
  through?: DataObject;
}
