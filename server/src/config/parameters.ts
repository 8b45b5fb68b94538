// `parameters`: the values of a task's placeholders, as in Airflow's SQL operators.

import { type Diagnostic, diagnostic, type FileSpan } from '../base';
import type { Data } from '../jinja';
import type { PlaceholderStyle, Scalar } from '../tsql';
import { isInherited, type Layer, mergedKeys } from './layers';
import type { KeyPath, YamlText } from './yaml/text';
import { changedValues } from './yaml/values';

export interface TaskParameters {
  /** They are a mapping. */
  isNamed: boolean;
  /** Absent: the SQL tells. */
  style?: PlaceholderStyle;
  items: Parameter[];
  /** Other tasks have them too, so this one needn't use them. */
  isInherited: boolean;
}

export interface Parameter {
  /** Its key, or its place in the list from 1. */
  name: string;
  declaration: FileSpan;
  value: ParameterPart | ParameterPart[];
}

export type ParameterPart = Exclude<Scalar, string> | TextTemplate;

/** Text in the YAML, with the path that it has as a template. */
export interface TextTemplate {
  path: string;
  text: string;
  at: FileSpan;
  /** The YAML that spells it. */
  spelt: string;
}

const PARAMETER_FOLDER = '_sqldag_parameters/';
const NO_MAPPING =
  'A parameter is text, a number, true, false, null or a list of these. For a variable, write "{{ var.value.NAME }}".';

/** Those of the nearest layer, as with Airflow's `default_args`. None is the same as an empty list. */
export function readParameters(layers: Layer[], errors: Diagnostic[]): TaskParameters | undefined {
  const layer = layers.findLast(({ keys }) => keys.parameters !== undefined);
  if (!layer) return undefined;
  const { yaml } = layer;
  const path = [...layer.path, 'parameters'];
  const written = yaml.dataAt(path);
  const isNamed = written instanceof Map;
  const entries = isNamed || Array.isArray(written) ? [...written.entries()] : [];
  if (!entries.length) return undefined;
  const refuse = (at: FileSpan, message: string): null => {
    // What is left of broken YAML would only give noise.
    if (!yaml.syntaxErrors.length) errors.push(diagnostic('invalid-value', at, message));
    return null;
  };

  const { placeholders: style, operator, branch, materialize = 'none' } = mergedKeys(layers);
  const whyNot =
    (operator && "'parameters' is for SQL. Give an operator its own under 'args'.") ||
    (branch?.param && "A branch on a param has no SQL to take 'parameters'.") ||
    (materialize !== 'none' && "A model takes no 'parameters'. Write the value in its SELECT, as in {{ ds | sql }}.");
  if (whyNot) {
    if (!isInherited(layer)) refuse(yaml.keyAt(path), whyNot);
    return undefined;
  }
  if (isNamed && style === 'pyodbc')
    refuse(yaml.keyAt(path), "pyodbc's ? takes a list of 'parameters', not a mapping.");

  const partAt = (value: Data, steps: KeyPath): ParameterPart => {
    const at = yaml.valueAt(steps);
    if (value instanceof Map) return refuse(at, NO_MAPPING);
    if (Array.isArray(value)) return refuse(at, "A parameter's list can't hold another list.");
    if (typeof value === 'number' && !Number.isFinite(value)) return refuse(at, 'T-SQL has no infinity and no NaN.');
    if (typeof value !== 'string') return value;
    return textTemplateAt(yaml, steps, value);
  };
  const items = entries.map(([key, value]): Parameter => {
    const steps = [...path, key];
    if (Array.isArray(value) && !value.length) refuse(yaml.valueAt(steps), 'An empty list would be sent as ().');
    return {
      name: typeof key === 'number' ? String(key + 1) : key,
      declaration: yaml.keyAt(steps),
      value: Array.isArray(value) ? value.map((item, index) => partAt(item, [...steps, index])) : partAt(value, steps),
    };
  });
  for (const { diagnostic: found } of changedValues(yaml, [path])) errors.push(found);
  return { isNamed, style, items, isInherited: isInherited(layer) };
}

export function textTemplateAt(yaml: YamlText, steps: KeyPath, text: string): TextTemplate {
  const at = yaml.valueAt(steps);
  const name = [yaml.file, ...steps].map((step) => encodeURIComponent(String(step))).join('/');
  return { path: `${PARAMETER_FOLDER}${name}`, text, at, spelt: yaml.text.slice(at.span.start, at.span.end) };
}

/** Such a template gives a value, and no SQL. */
export function isParameterPath(path: string): boolean {
  return path.startsWith(PARAMETER_FOLDER);
}

export function templatesIn(parameters: TaskParameters | undefined): TextTemplate[] {
  return parameters?.items.flatMap(({ value }) => value).filter(isTextTemplate) ?? [];
}

/** Each value, with what `textOf` makes of the templates in it. */
export function parameterValues(
  { isNamed, items }: TaskParameters,
  textOf: (template: TextTemplate, name: string) => string,
): Map<string, Scalar | Scalar[]> | (Scalar | Scalar[])[] {
  const values = items.map(({ name, value }) => {
    const scalar = (part: ParameterPart): Scalar => (isTextTemplate(part) ? textOf(part, name) : part);
    return [name, Array.isArray(value) ? value.map(scalar) : scalar(value)] as const;
  });
  return isNamed ? new Map(values) : values.map(([, value]) => value);
}

function isTextTemplate(part: ParameterPart): part is TextTemplate {
  return typeof part === 'object' && part !== null;
}
