// Pipelines from the metadata tables of an Airflow DAG generator.
export { addressOf } from './address';
export { type ImportedPipeline, type PlannedDag, planImport } from './plan';
export { readMetadata } from './read';
export { type Note, noteText } from './rows';
export { writeFolder } from './write';
