// Takes the snapshot of a pipeline's servers and writes it, for the command and the editor alike.

import path from 'node:path';
import { listed, messageOf } from '../../base';
import { type ServerDatabase, SNAPSHOT, SNAPSHOT_VERSION, snapshotOf, snapshotText } from '../../catalog';
import { MANIFEST } from '../../config';
import { type Opened, replaceFile } from '../../disk';
import { manifestError } from '../../project';
import { databaseOf, type RunContext } from '../../render';
import { CatalogError, type Connection, loginMasker } from '../../sqlserver';
import { nameKey } from '../../tsql';
import { type Difference, differencesOf } from './differences';
import { placeOf, readConnection } from './read-connection';
import { wantedBy } from './wanted';

export interface SnapshotJob extends Opened {
  /** For a `database` that is a template. */
  context: RunContext;
  connect(connId: string): { connection: Connection } | { error: string };
  signal: AbortSignal;
  onProgress(text: string): void;
}

/** Unless it has `file`, nothing was written. */
export type SnapshotOutcome =
  | {
      file: string;
      isChanged: boolean;
      /** How many it describes. */
      objects: number;
      /** What it lacks, and why. */
      notes: string[];
      differences: Difference[];
    }
  | { error: string }
  | { cancelled: true };

export async function takeSnapshot({
  root,
  pipeline,
  context,
  connect,
  signal,
  onProgress,
}: SnapshotJob): Promise<SnapshotOutcome> {
  // With a part of the manifest unread, it could be a snapshot of the wrong server.
  const broken = manifestError(pipeline);
  if (broken) return { error: `${MANIFEST} has an error: ${broken.message}` };
  const jobs = [];
  for (const [connId, wanted] of wantedBy(pipeline)) {
    const found = connect(connId);
    if ('error' in found) return found;
    const rendered = new Map<string, string>();
    for (const [written, task] of wanted.logins) {
      const database = databaseOf(pipeline, task, context);
      if ('error' in database) return { error: `${task.id}: ${database.error.message}` };
      if (database.name) rendered.set(written, database.name);
    }
    jobs.push({ connId, wanted, rendered, connection: found.connection, signal, onProgress });
  }
  if (!jobs.length) return { error: 'No task here sends SQL, so there is no server to ask.' };

  const databases: ServerDatabase[] = [];
  const notes: string[] = [];
  for (const job of jobs) {
    try {
      const reading = await readConnection(job);
      databases.push(...reading.databases);
      notes.push(...reading.databases.flatMap(gapsIn));
      for (const { database, why } of reading.refused) {
        // To drop it would take edges away.
        const earlier = snapshotOf(pipeline)?.databaseAt(job.connId, nameKey(database));
        if (earlier) databases.push(earlier);
        notes.push(`${placeOf(job.connId, database)} ${earlier ? 'is kept as it was' : 'is left out'}. ${why}`);
      }
    } catch (error) {
      if (!(error instanceof CatalogError)) throw error;
      if (!signal.aborted)
        return { error: `Can't read the catalog of ${job.connId}. ${loginMasker(job.connection)(error.message)}` };
    }
    if (signal.aborted) return { cancelled: true };
  }

  const file = path.join(root, SNAPSHOT);
  let isChanged: boolean;
  try {
    isChanged = replaceFile(file, snapshotText({ version: SNAPSHOT_VERSION, databases }));
  } catch (error) {
    return { error: `Can't write ${SNAPSHOT}: ${messageOf(error)}.` };
  }
  pipeline.files.changed(SNAPSHOT);
  const objects = databases.reduce((sum, one) => sum + Object.keys({ ...one.objects, ...one.types }).length, 0);
  return { file, isChanged, objects, notes, differences: differencesOf(pipeline) };
}

function gapsIn({ connection, database, complete, objects }: ServerDatabase): string[] {
  const place = placeOf(connection, database);
  const named = (cause: string): string =>
    listed(
      Object.keys(objects)
        .filter((name) => objects[name]?.unknown === cause)
        .sort(),
    );
  const [unreadable, dynamic] = [named('unreadable'), named('dynamic')];
  return [
    !complete &&
      `The login may not see every object of ${place}, so edges may be missing, and no name is called wrong there. It needs VIEW DEFINITION on the database, and no DENY.`,
    unreadable &&
      `In ${place}, the tables of ${unreadable} are unknown: the text is encrypted, compiled, hidden from the login or not understood.`,
    dynamic && `In ${place}, some tables of ${dynamic} are unknown: the SQL is put together at run time.`,
  ].filter((note): note is string => Boolean(note));
}
