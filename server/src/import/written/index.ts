// A DAG that was written in Python, as the team's own Airflow loads it.
export * from './format';
export { chooseDag, ExportError, type LoadedDag, type LoadOptions, loadExport, loadWrittenDag } from './load';
export { exporterScript } from './script';
export { filesLoaded, needsSearchPath, ownAttributesRead } from './templates';
export * from './values';
