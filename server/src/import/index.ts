// Pipelines from the metadata tables of an Airflow DAG generator. read.ts is apart, since it loads the driver.
export { addressOf } from './address';
export { type Contents, type PlannedDag, planImport } from './plan';
export { readMetadata } from './read';
export { type Note, noteText } from './rows';
export { writeFolder } from './write';
