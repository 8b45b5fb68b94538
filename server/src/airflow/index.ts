// Writing a pipeline's Airflow DAG, its templates and the operators.
export { buildDag } from './build';
export { generateFiles } from './dag/files';
export { BUILT_IN_TEMPLATES } from './dag/house-style';
export { groupModuleOf } from './dag/task-group';
export { type Generated, type GenerateOptions, generate, generateAll, type OutputState, outputState } from './generate';
export { indexFileOf, wasGenerated } from './output/output-index';
export type { Refusal } from './refusal';
