export { airflowSource } from './airflow-source';
export { deeper } from './budget';
export {
  ALL_CONTEXT_NAMES,
  contextNames,
  DATE_NAMES,
  isAtLeast,
  VERSIONED_NAMES,
} from './context/names';
export { hasWithheld, incompleteXcom, WITHHELD } from './context/xcom';
export { tupleRow } from './context/xcom-tuples';
export { type Data, dataToJson, parseData } from './data';
export { describe, FILTERS, GLOBALS, membersOf, TESTS, typeOf, valueIn } from './inspect';
export { RENAMED } from './library/library';
export { LIMITS } from './limits';
export { fail } from './problem';
export { references } from './references';
export { type Branches, render, renderBranches, renderWith } from './render';
export { analyzeScopes, type Binding, type Use } from './scopes';
export { pieceAt, sourceOf, sourceSpanOf } from './source-map';
export { parseTemplate } from './syntax/parse';
export * from './tree';
export type * from './types';
export { Dict } from './values/collections';
export { unicodeEscape } from './values/json';
export { type Definitions, Facade, Members } from './values/members';
export { str } from './values/protocols';
export { textRepr } from './values/text';
export { asSequence, asText, aType, Deferred, defined, type MemberInfo, PyObject, type Value } from './values/value';
