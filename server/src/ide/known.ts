// What the SQL features know of a pipeline's other files. It takes every task to work out, and never changes.
import { type DataObject, type Snapshot as ServerSnapshot, snapshotOf } from '../catalog';
import { type Lookups, NO_SCHEMA, schemaOf } from '../columns';
import { lineageOf } from '../lineage';
import type { Pipeline } from '../project';

export interface Known {
  schema: Lookups;
  objects: DataObject[];
  server: ServerSnapshot | undefined;
}

export const NOTHING_KNOWN: Known = { schema: NO_SCHEMA, objects: [], server: undefined };

export function knownOf(pipeline: Pipeline): Known {
  return { schema: schemaOf(pipeline), objects: lineageOf(pipeline).objects, server: snapshotOf(pipeline) };
}
