// The tables and procedures that can be named, as plain data, which one thread can hand to another.
import { query } from '../base';
import { type DataObject, type Snapshot as ServerSnapshot, snapshotOf } from '../catalog';
import { lineageOf } from '../lineage';
import type { Pipeline } from '../project';

export interface ObjectName {
  connId: string;
  /** These three are in lower case. `database` is '' for the connection's own. */
  database: string;
  schema: string;
  name: string;
  /** As they are spelled, with the database if there is one. */
  parts: string[];
  isProcedure: boolean;
  isOnServer: boolean;
  detail?: string;
  /** The one file that names it, if nothing creates it. */
  onlyIn?: string;
}

/** First what the pipeline creates, then what it names, and then the server's others. */
export const objectNamesOf = query((pipeline: Pipeline): ObjectName[] => {
  const objects = lineageOf(pipeline).objects.filter(({ name }) => name);
  const created = objects.filter(({ kind }) => kind && isNamable(kind));
  // The snapshot has the others, in its own spelling.
  const named = objects.filter(({ kind, onServer }) => !kind && !onServer);
  return created
    .concat(named)
    .map(ofPipeline)
    .concat(ofServer(snapshotOf(pipeline)));
});

function isNamable(kind: string): boolean {
  return /table|view|function|synonym|^procedure$/.test(kind);
}

function ofPipeline({ connId, database = '', schema, name, parts, kind, uses, mentions }: DataObject): ObjectName {
  const creator = uses.find(({ role }) => role === 'create')?.task;
  const file = mentions[0]?.at.file;
  return {
    connId,
    database,
    schema,
    name,
    parts,
    isProcedure: kind ? kind === 'procedure' : mentions.some(({ role }) => role === 'call'),
    isOnServer: false,
    detail: kind && (creator ? `${kind} of ${creator}` : kind),
    onlyIn: !kind && mentions.every(({ at }) => at.file === file) ? file : undefined,
  };
}

function ofServer(server: ServerSnapshot | undefined): ObjectName[] {
  return (server?.databases ?? []).flatMap(({ connection, database = '', entries }) =>
    [...entries.values()]
      .filter(({ kind }) => isNamable(kind))
      .map(({ kind, schema, name }) => ({
        connId: connection,
        database: database.toLowerCase(),
        schema: schema.toLowerCase(),
        name: name.toLowerCase(),
        parts: database ? [database, schema, name] : [schema, name],
        isProcedure: kind === 'procedure',
        isOnServer: true,
        detail: `${kind} on the server`,
      })),
  );
}
