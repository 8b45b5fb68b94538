// `macros` and `filters`: the names that a team adds to Jinja.

import { type Diagnostic, diagnostic, insidePath, once } from '../base';
import { type AirflowVersion, contextNames, type Data } from '../jinja';
import { formOf, valueProblems } from './forms';
import { resolveReference } from './references';
import type { ManifestKeys } from './schema/keys';
import type { Macro } from './settings';
import type { Validated } from './yaml/validate';
import { changedValues } from './yaml/values';

const NAME = /^[\p{L}_][\p{L}\p{N}_]*$/u;
const OF_PLUGIN = /^macros(\.[\p{L}_][\p{L}\p{N}_]*){1,2}$/u;

export function readMacros(
  { keys, yaml }: Pick<Validated<ManifestKeys>, 'keys' | 'yaml'>,
  kind: 'macros' | 'filters',
  airflow: AirflowVersion,
  errors: Diagnostic[],
): Map<string, Macro> {
  const macros = new Map<string, Macro>();
  for (const [name, { import: importPath, preview_macro: file }] of Object.entries(keys[kind] ?? {})) {
    const path = [kind, name];
    const declaration = yaml.keyAt(path);
    const [written, preview] = ['value', 'preview'].map((key) => yaml.dataAt([...path, key]));
    const has = (key: string): boolean => yaml.dataAt([...path, key]) !== undefined;
    const isHidden = kind === 'macros' && contextNames(airflow).some((given) => given.name === name);
    const problem = isHidden
      ? `Airflow's own '${name}' hides this macro. Give it another name.`
      : problemOf(kind, name, has);
    if (problem) errors.push(diagnostic('invalid-value', declaration, problem));
    for (const found of changedValues(yaml, [path])) errors.push(found.diagnostic);
    const standIn = file ? { file: insidePath(file) ?? file } : preview === undefined ? undefined : { value: preview };
    for (const found of valueProblems(yaml, [...path, 'value'], 'dag')) errors.push(found);
    const value = written === undefined || hasForm(written) ? undefined : written;
    macros.set(name, { name, importPath, written, value, standIn, declaration });
  }
  return macros;
}

/** The values that are read from Airflow's variables and the like, as far as these `variables` stand for them. */
export function referredValues(macros: Map<string, Macro>, variables: Map<string, string>): Map<string, Data> {
  const values = new Map<string, Data>();
  const byName = once(() => Object.fromEntries(variables));
  for (const { name, written, value } of macros.values()) {
    const resolved = written === undefined || value !== undefined ? undefined : resolveReference(written, byName());
    if (resolved && 'value' in resolved && !hasForm(resolved.value)) values.set(name, resolved.value);
  }
  return values;
}

function hasForm(value: Data): boolean {
  return (value instanceof Map || Array.isArray(value)) && (!!formOf(value) || [...value.values()].some(hasForm));
}

function problemOf(kind: 'macros' | 'filters', name: string, has: (key: string) => boolean): string | undefined {
  if (has('preview') && has('preview_macro')) return `'${name}' has 'preview' or 'preview_macro', not both.`;
  if (kind === 'macros' && OF_PLUGIN.test(name)) {
    return has('import') || has('value') ? `A plugin gives '${name}', so it takes no 'import' or 'value'.` : undefined;
  }
  if (!NAME.test(name)) {
    const advice = kind === 'macros' ? " A plugin's macro is named in full, as macros.my_plugin.my_macro." : '';
    return `A template can't write the name '${name}'. Use letters, digits and _.${advice}`;
  }
  if (kind === 'filters') return has('import') ? undefined : `The filter '${name}' needs an 'import'.`;
  if (has('import') === has('value')) return `The macro '${name}' needs either an 'import' or a 'value'.`;
  return undefined;
}
