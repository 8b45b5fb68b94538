// Pipelines from DAGs that are written in Python, and from the metadata tables of an Airflow DAG generator.
export { addressOf } from './address';
export { AdoptError, type Adopted, type AdoptOptions, adopt } from './adopt';
export { type Comparison, compare, type Difference, type Subject } from './compare';
export { type ImportedPipeline, type PlannedDag, planImport } from './plan';
export { readMetadata } from './read';
export { type Note, noteText } from './rows';
export { writeFolder } from './write';
export {
  chooseDag,
  type DagExport,
  ExportError,
  exporterScript,
  type LoadedDag,
  loadExport,
  loadWrittenDag,
} from './written';
