// What the SQL features know of a pipeline's other files. It takes every task to work out, and never changes.
import { type Lookups, NO_SCHEMA, schemaOf } from '../columns';
import type { Pipeline } from '../project';
import { type ObjectName, objectNamesOf } from './object-names';

export interface Known {
  schema: Lookups;
  names: ObjectName[];
}

export const NOTHING_KNOWN: Known = { schema: NO_SCHEMA, names: [] };

export function knownOf(pipeline: Pipeline): Known {
  return { schema: schemaOf(pipeline), names: objectNamesOf(pipeline) };
}
