// What the tasks do to the objects of their databases.
import type { Diagnostic, FileSpan } from '../base';
import type { ObjectKind, WriteVerb } from '../tsql';

export interface Lineage {
  /** Every object that a task names, in the order of the tasks. */
  objects: DataObject[];
  /** Those, and the names that depend on the run, as far as anything is guessed of them. */
  doubtful: DataObject[];
  /** Of both, those that a foreign key refers to. */
  parents: DataObject[];
  /** SQL that a task runs and that can't be read, unless the task declares its tables. */
  unknowns: Unknown[];
  /** CATCH blocks after which a task ends as a success. */
  silentCatches: (FileSpan & { task: string })[];
  /** The tasks that raise an error whatever happens. */
  alwaysFailing: Set<string>;
  /** SQL that the server can't run as its task means it to, or that is too much to follow. */
  unfit: Diagnostic[];
}

export interface DataObject {
  /** Such as `stg.Orders`, spelt as where it is created, with its database if that is written there. */
  label: string;
  /** Its server, database, schema and name in that spelling, as far as it has them. */
  parts: string[];
  /** Known if the pipeline creates it. */
  kind?: ObjectKind;
  connId: string;
  /** These are in lower case. `database` is '' for the connection's own, and starts with a linked `server`. A database has no schema or name. */
  server: string;
  database: string;
  schema: string;
  name: string;
  /** Each place that names it, in the bodies of procedures and views too. */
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

/** `need`: it only has to exist. */
export type Role = 'create' | 'read' | 'write' | 'call' | 'need';

export interface ObjectMention extends FileSpan {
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
export interface Use extends FileSpan {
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

export interface Unknown extends FileSpan {
  task: string;
  /** `name`: a name holds a value of the run. `limit`: a limit kept part of the template from being scanned. */
  cause: 'dynamic' | 'name' | 'limit';
  through?: DataObject;
}
