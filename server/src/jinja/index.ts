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
export { type Data, dataToJson, parseData } from './data';
export { type Description, describe, FILTERS, GLOBALS, membersOf, TESTS, typeOf, valueIn } from './inspect';
export { LIMITS } from './limits';
export { fail, type ProblemKind } from './problem';
export { type References, references, type TemplateReference } from './references';
export { type Branches, render, renderBranches, renderWith } from './render';
export { analyzeScopes, type Binding, type Scopes, type Use } from './scopes';
export { sourceOf, sourceSpanOf, traced } from './source-map';
export { type ParseOptions, parseTemplate } from './syntax/parse';
export * from './tree';
export type * from './types';
export { Dict } from './values/collections';
export { unicodeEscape } from './values/json';
export { type Definitions, Facade, Members } from './values/members';
export { textRepr } from './values/text';
export { asSequence, asText, aType, defined, type MemberInfo, PyObject, type Value } from './values/value';
