export { airflowSource } from './airflow-source';
export { ALL_CONTEXT_NAMES, DATE_NAMES, VERSIONED_NAMES, type VersionedName } from './context/names';
export { dataToJson, parseData } from './data';
export { LIMITS } from './limits';
export { type References, references, type TemplateReference } from './references';
export { sourceOf } from './source-map';
export { type ParseOptions, parseTemplate } from './syntax/parse';
export * from './tree';
export type * from './types';
