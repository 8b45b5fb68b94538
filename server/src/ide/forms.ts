// Completion and hover inside the `$` forms.
import { FORMS, type FormKey, formOf, type KeyPath, REFERENCE_FORMS, REFERRING_KEYS, type YamlText } from '../config';
import type { Pipeline } from '../project';
import { type Completion, taskCompletions } from './completion-item';

const TASK_VALUES = new Set<unknown>(['args', 'expand', 'expand_kwargs']);
const DAG_VALUES = new Set<unknown>(['dag_args', 'group_args', 'timetable', 'macros']);
const SETTINGS = new Set<unknown>([...REFERRING_KEYS, 'params', 'schedule']);

/** The keys of the form that the mapping at `path` is. If it is none yet and one `isWanted`, those that could start one. */
export function formKeys(yaml: YamlText, path: KeyPath, isWanted = false): Map<string, FormKey> {
  const allowed = Object.entries(FORMS).filter(([form]) => isAllowed(form, path));
  const [form, known] = allowed.find(([name]) => name === formOf(yaml.dataAt(path))) ?? [];
  if (form && known) return new Map(Object.entries({ [form]: known, ...known.options }));
  return new Map(isWanted ? allowed : []);
}

export function formValues(pipeline: Pipeline, yaml: YamlText, path: KeyPath): Completion[] {
  const key = String(path.at(-1));
  const known = formKeys(yaml, path.slice(0, -1)).get(key);
  if (known && key === '$output') return taskCompletions(pipeline);
  const variables = pipeline.environments.flatMap((environment) => Object.keys(environment.variables));
  const names = known && /^\$var/.test(key) ? variables.filter((name) => !/^(env|conn):/.test(name)) : known?.choices;
  return [...new Set(names)].map((label) => ({ label, kind: 'value' }));
}

function isAllowed(form: string, path: KeyPath): boolean {
  if (path.some((step) => TASK_VALUES.has(step))) return true;
  if (path.some((step) => DAG_VALUES.has(step))) return form !== '$output' && form !== '$variable';
  return path.some((step) => SETTINGS.has(step)) && REFERENCE_FORMS.some((one) => one === form);
}
