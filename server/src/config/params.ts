// Declared params, and the part of JSON Schema that Airflow's Param checks values with.

import {
  type Diagnostic,
  diagnostic,
  groupBy,
  misspelling,
  replacement,
  weaklyMemoized,
  withinTimeLimit,
} from '../base';
import { type Data, dataToJson, parseData } from '../jinja';
import { valueProblems } from './forms';
import { isPattern, LONGEST_PATTERN, PARAM_FORMATS } from './param-formats';
import { hasReference, isReference } from './references';
import type { Param } from './settings';
import type { KeyPath, YamlText } from './yaml/text';

export const PARAM_TYPES = ['string', 'integer', 'number', 'boolean', 'array', 'object', 'null'];

const isNumber = (value: Data): value is number | bigint => typeof value === 'number' || typeof value === 'bigint';

/** What a keyword takes, in words and as a test. */
type Takes = [words: string, test: (value: Data) => boolean];
const ANY: Takes = ['a value', () => true];
const TEXT: Takes = ['text', (value) => typeof value === 'string'];
const NUMBER: Takes = ['a number', isNumber];
const POSITIVE: Takes = ['a number above 0', (value) => isNumber(value) && value > 0];
const COUNT: Takes = ['a whole number', (value) => typeof value === 'bigint' && value >= 0n];
const LIST: Takes = ['a list', Array.isArray];
const MAPPING: Takes = ['a mapping', (value) => value instanceof Map];
const PATTERN: Takes = [`a regular expression of up to ${LONGEST_PATTERN} characters`, isPattern];

/** For each keyword: what it is for, and what it takes. */
export const PARAM_KEYWORDS = new Map<string, [doc: string, ...Takes]>([
  ['default', ['The value when a run gives none. Without it, every run must give one.', ...ANY]],
  ['type', ['The type of the value, or a list of types.', `one or a list of ${PARAM_TYPES.join(', ')}`, isTypeList]],
  ['description', ['What the param is for.', ...TEXT]],
  ['description_md', ['What the param is for, in Markdown.', ...TEXT]],
  ['title', ["The label in Airflow's form.", ...TEXT]],
  ['section', ["The section of Airflow's form.", ...TEXT]],
  ['enum', ['The only values allowed.', ...LIST]],
  ['const', ['The only value allowed.', ...ANY]],
  ['examples', ['Values to suggest.', ...LIST]],
  ['values_display', ['Labels for the values of enum or examples.', ...MAPPING]],
  ['format', ['date, date-time or time for text that holds one.', ...TEXT]],
  ['pattern', ['A regular expression that text must match.', ...PATTERN]],
  ['minLength', ['The fewest characters.', ...COUNT]],
  ['maxLength', ['The most characters.', ...COUNT]],
  ['minimum', ['The smallest number allowed.', ...NUMBER]],
  ['maximum', ['The largest number allowed.', ...NUMBER]],
  ['exclusiveMinimum', ['The value must be above this.', ...NUMBER]],
  ['exclusiveMaximum', ['The value must be below this.', ...NUMBER]],
  ['multipleOf', ['The value must be a multiple of this.', ...POSITIVE]],
  ['items', ['Keywords for each item of a list.', ...MAPPING]],
  ['minItems', ['The fewest items.', ...COUNT]],
  ['maxItems', ['The most items.', ...COUNT]],
  ['uniqueItems', ['Whether items must all differ.', 'true or false', (value) => typeof value === 'boolean']],
]);

/** Reads the `params` mapping at `path`. */
export function readParams(yaml: YamlText, path: KeyPath, diagnostics: Diagnostic[]): Map<string, Param> {
  const params = new Map<string, Param>();
  const declared = yaml.dataAt(path);
  const typing = yaml.dataAt(['typed_params']) === false && { isUntyped: true as const };
  for (const [name, value] of declared instanceof Map ? declared : []) {
    const at = [...path, name];
    const declaration = yaml.keyAt(at);
    const hasKeywords = isDeclaration(value);
    const keywords = hasKeywords ? readKeywords(yaml, at, value, diagnostics) : new Map<string, Data>();
    const written = hasKeywords ? value.get('default') : value;
    const isRead = written !== undefined && hasReference(written);
    const own = isRead ? { default: undefined, reference: written } : { default: written };
    const param = { name, ...own, keywords, declaration, ...typing };
    params.set(name, param);
    if (isRead) diagnostics.push(...valueProblems(yaml, hasKeywords ? [...at, 'default'] : at, 'setting'));
    if (param.default !== undefined)
      diagnostics.push(...checkDefault(yaml, hasKeywords ? [...at, 'default'] : at, param));
  }
  return params;
}

/** Whether a run must give it a value. */
export function isRequired(param: Param): boolean {
  return param.default === undefined && param.reference === undefined;
}

/** Why Airflow would refuse this value, as the end of a sentence; undefined if it would take it. */
export function whyInvalid(keywords: Map<string, Data>, value: Data): string | undefined {
  const pattern = patternIn(keywords);
  if (pattern === undefined) return whyRefused(keywords, value);
  const verdict = withinTimeLimit(() => ({ why: whyRefused(keywords, value) }));
  return verdict
    ? verdict.why
    : `takes too long to match against ${pattern}, as it would in Airflow. Simplify the pattern`;
}

/** That of the text, or of the items at any depth. */
function patternIn(keywords: Map<string, Data>): Data | undefined {
  const items = keywords.get('items');
  return keywords.get('pattern') ?? (items instanceof Map ? patternIn(items) : undefined);
}

function whyRefused(keywords: Map<string, Data>, value: Data): string | undefined {
  const types = typesOf(keywords);
  if (types.length && !types.some((type) => hasType(value, type))) return `must be of type ${types.join(' or ')}`;
  const choices = keywords.has('const') ? [keywords.get('const') ?? null] : keywords.get('enum');
  if (Array.isArray(choices) && !identitiesOf(choices).has(identityOf(value))) {
    return `must be one of ${choices.map((choice) => dataToJson(choice)).join(', ')}`;
  }
  const beyond = (keyword: string, phrase: string, fails: (bound: number | bigint) => boolean): string | undefined => {
    const bound = keywords.get(keyword) ?? null;
    return isNumber(bound) && fails(bound) ? `must ${phrase.replace('#', String(bound))}` : undefined;
  };
  if (isNumber(value)) {
    return (
      beyond('minimum', 'be at least #', (bound) => value < bound) ??
      beyond('maximum', 'be at most #', (bound) => value > bound) ??
      beyond('exclusiveMinimum', 'be above #', (bound) => value <= bound) ??
      beyond('exclusiveMaximum', 'be below #', (bound) => value >= bound) ??
      beyond('multipleOf', 'be a multiple of #', (bound) => !Number.isInteger(Number(value) / Number(bound)))
    );
  }
  if (typeof value === 'string') {
    return (
      beyond('minLength', 'have at least # characters', (bound) => [...value].length < bound) ??
      beyond('maxLength', 'have at most # characters', (bound) => [...value].length > bound) ??
      whyMalformed(keywords, value)
    );
  }
  if (value instanceof Map) return whyInvalidMembers(keywords, value);
  if (!Array.isArray(value)) return undefined;
  return (
    beyond('minItems', 'have at least # items', (bound) => value.length < bound) ??
    beyond('maxItems', 'have at most # items', (bound) => value.length > bound) ??
    whyInvalidItems(keywords, value)
  );
}

/** The declared types, or none. */
function typesOf(keywords: Map<string, Data>): string[] {
  return [keywords.get('type') ?? []].flat().map(String);
}

export function typeOfData(value: Data): string {
  if (typeof value === 'number') return 'number';
  return PARAM_TYPES.find((type) => hasType(value, type)) ?? 'null';
}

/** The declared types, or else the default's. */
export function expectedTypes(param: Param): string[] {
  const declared = typesOf(param.keywords);
  return declared.length || param.default === undefined || param.default === null
    ? declared
    : [impliedType(param.default)];
}

/** The keywords that a value is checked by, here and in Airflow. Where none limits its type, the default's does. */
export function rulesOf(param: Param): Map<string, Data> {
  const { default: value, keywords } = param;
  if (param.isUntyped) return keywords;
  if (value === undefined || value === null || ['type', 'enum', 'const'].some((name) => keywords.has(name)))
    return keywords;
  return new Map([...impliedRules([value]), ...keywords]);
}

/** What holds of values like these. Templates write the items of a list and the members of a mapping into SQL as they are. */
function impliedRules(examples: Data[]): Map<string, Data> {
  const [type = 'null', ...others] = new Set(examples.map(impliedType));
  if (type === 'null' || others.length > 0) return new Map();
  // Airflow's form sends a field that is left empty as null, and refuses to where null isn't allowed.
  const isEmpty = examples.some((value) => value === '' || (Array.isArray(value) && value.length === 0));
  const rules = new Map<string, Data>([['type', isEmpty ? [type, 'null'] : type]]);
  const items = impliedRules(examples.filter(Array.isArray).flat());
  if (items.size > 0 && !typesOf(items).includes('string')) rules.set('items', items);
  const members = groupBy(
    examples.flatMap((value) => (value instanceof Map ? [...value] : [])),
    ([name]) => name,
  );
  const properties = [...members]
    .map(([name, entries]) => [name, impliedRules(entries.map(([, value]) => value))] as const)
    .filter(([, own]) => own.size > 0);
  if (properties.length > 0) rules.set('properties', new Map(properties));
  return rules;
}

/** A bare default of 7 says that it is a number, not that it is whole. */
function impliedType(value: Data): string {
  return isNumber(value) ? 'number' : typeOfData(value);
}

/** A value as a person types it: text for a param that takes text, JSON for the others. */
export function parseParamValue(param: Param, typed: string): { value: Data } | { problem: string } {
  const types = expectedTypes(param);
  const parsed = parseLoosely(typed);
  const fits = (type: string): boolean =>
    parsed !== undefined && type !== 'string' && hasType(parsed, type === 'integer' ? 'number' : type);
  const choices = param.keywords.get('enum');
  const isChoice = Array.isArray(choices) && choices.includes(typed);
  let value: Data = typed;
  if (parsed !== undefined && !isChoice && (!types.length || types.some(fits))) value = parsed;
  const mismatch = value === typed && types.length && !types.includes('string');
  const why = mismatch ? `must be of type ${types.join(' or ')}, written as JSON` : whyInvalid(rulesOf(param), value);
  return why ? { problem: `'${param.name}' ${why}.` } : { value };
}

function parseLoosely(typed: string): Data | undefined {
  try {
    return parseData(/^\s*(true|false)\s*$/i.test(typed) ? typed.toLowerCase() : typed);
  } catch {
    return undefined;
  }
}

/** Any other mapping is the param's value. */
function isDeclaration(value: Data): value is Map<string, Data> {
  if (!(value instanceof Map) || !value.size || isReference(value)) return false;
  const hasOnlyKeywords = [...value.keys()].every((key) => PARAM_KEYWORDS.has(key));
  return hasOnlyKeywords || value.has('default') || (value.has('type') && isTypeList(value.get('type') ?? null));
}

function readKeywords(
  yaml: YamlText,
  path: KeyPath,
  written: Map<string, Data>,
  diagnostics: Diagnostic[],
): Map<string, Data> {
  const keywords = new Map<string, Data>();
  for (const [name, value] of written) {
    const at = [...path, name];
    const [, takes, test] = PARAM_KEYWORDS.get(name) ?? [];
    if (!test) {
      const advice = "For a param whose value is a mapping, put the mapping under 'default'.";
      const key = { name, ...yaml.keyAt(at) };
      diagnostics.push(
        misspelling('unknown-key', key, PARAM_KEYWORDS.keys(), `Unknown param keyword '${name}'.`, advice),
      );
    } else if (!test(value)) {
      diagnostics.push(diagnostic('invalid-value', yaml.valueAt(at), `'${name}' must be ${takes}.`));
    } else if (name === 'items' && value instanceof Map) {
      keywords.set(name, readKeywords(yaml, at, value, diagnostics));
    } else if (name !== 'default') {
      // YAML reads the type name null as nothing.
      keywords.set(name, name !== 'type' ? value : Array.isArray(value) ? value.map(String) : String(value));
    }
  }
  return keywords;
}

function checkDefault(yaml: YamlText, path: KeyPath, param: Param): Diagnostic[] {
  const value = param.default ?? null;
  const at = yaml.valueAt(path);
  const why = isJson(value) ? whyInvalid(param.keywords, value) : 'must be a finite number';
  if (why) return [diagnostic('invalid-param', at, `The default of '${param.name}' ${why}.`)];
  const typed = yaml.bareTextAt(path) ?? '';
  if (param.keywords.has('type') || !/^(yes|no|on|off|Yes|No|On|Off)$/.test(typed)) return [];
  const meant = String(/^(yes|on)$/i.test(typed));
  const message = `${typed} is text here, which a template takes as true. Write ${meant}, or put it in quotes.`;
  return [diagnostic('ambiguous-boolean', at, message, [replacement(`Use ${meant}`, at, meant)])];
}

function whyMalformed(keywords: Map<string, Data>, value: string): string | undefined {
  const pattern = keywords.get('pattern');
  if (typeof pattern === 'string' && !new RegExp(pattern).test(value)) return `must match ${pattern}`;
  const [wanted, fits] = PARAM_FORMATS.get(String(keywords.get('format'))) ?? [];
  return !fits || fits(value) ? undefined : `must be ${wanted}`;
}

function whyInvalidItems(keywords: Map<string, Data>, items: Data[]): string | undefined {
  if (keywords.get('uniqueItems') && new Set(items.map(identityOf)).size < items.length)
    return 'must not repeat an item';
  const itemKeywords = keywords.get('items');
  if (!(itemKeywords instanceof Map)) return undefined;
  for (const item of items) {
    const why = whyRefused(itemKeywords, item);
    if (why) return `has an item that ${why}`;
  }
  return undefined;
}

function whyInvalidMembers(keywords: Map<string, Data>, members: Map<string, Data>): string | undefined {
  const properties = keywords.get('properties');
  for (const [name, member] of members) {
    const own = properties instanceof Map && properties.get(name);
    const why = own instanceof Map && whyRefused(own, member);
    if (why) return `has a member '${name}' that ${why}`;
  }
  return undefined;
}

function hasType(value: Data, type: string): boolean {
  if (type === 'integer') return typeof value === 'bigint' || Number.isInteger(value);
  if (type === 'number') return isNumber(value);
  if (type === 'array') return Array.isArray(value);
  if (type === 'object') return value instanceof Map;
  return type === 'null' ? value === null : typeof value === type;
}

/** As in JSON Schema, 1 and 1.0 are the same. */
function identityOf(value: Data): string {
  return dataToJson(Number.isInteger(value) ? BigInt(value as number) : value);
}

const identitiesOf = weaklyMemoized((choices: Data[]) => new Set(choices.map(identityOf)));

function isJson(value: Data): boolean {
  if (value instanceof Map || Array.isArray(value)) return [...value.values()].every(isJson);
  return typeof value !== 'number' || Number.isFinite(value);
}

function isTypeList(value: Data): boolean {
  const types = [value].flat();
  return types.length > 0 && types.every((type) => PARAM_TYPES.includes(String(type)));
}
