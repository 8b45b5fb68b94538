// Writing a pipeline's Airflow DAG, its templates and the operators.
export { generateFiles } from './files';
export { type Generated, type GenerateOptions, generate, generateAll, type OutputState, outputState } from './generate';
export { indexFileOf, wasGenerated } from './output-index';
export type { Refusal } from './refusal';
export { BUILT_IN_TEMPLATES } from './style';
