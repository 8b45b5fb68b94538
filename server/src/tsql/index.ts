// T-SQL as text: its batches, and what its statements do to the objects of a database.
export { type Batch, splitBatches } from './batches';
export { type Lineage, lineageOf } from './lineage';
export { scan } from './scan';
export * from './script';
