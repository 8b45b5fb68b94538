export { airflowSource } from './airflow-source';
export { deeper } from './budget';
export {
  ALL_CONTEXT_NAMES,
  contextNames,
  DATE_NAMES,
  isAtLeast,
  VERSIONED_NAMES,
  type VersionedName,
} from './context/names';
export { hasWithheld, incompleteXcom, WITHHELD } from './context/xcom';
export { dataToJson, parseData } from './data';
export { type Description, describe, FILTERS, GLOBALS, membersOf, TESTS, typeOf, valueIn } from './inspect';
export { LIMITS } from './limits';
export { fail } from './problem';
export { type References, references, type TemplateReference } from './references';
export { type Branches, render, renderBranches, renderWith } from './render';
export { analyzeScopes, type Binding, type Scopes, type Use } from './scopes';
export { lastIndexAtOrBefore, sourceOf, sourceSpanOf, traced } from './source-map';
export { type ParseOptions, parseTemplate } from './syntax/parse';
export * from './tree';
export type * from './types';
export { Dict } from './values/collections';
export { unicodeEscape } from './values/json';
export { type Definitions, Facade, Members } from './values/members';
export { textRepr } from './values/text';
export type { Value } from './values/value';
export { asSequence, asText, aType, defined, PyObject } from './values/value';
