// The objects' columns in the order of a run, each task's SQL bound against them, and where columns get their values.
export { type BoundRendering, bindOptionsOf, boundRenderings, keptPerTask, type Lookups } from './bound';
export { NO_SCHEMA, type Schema, schemaOf } from './schema';
