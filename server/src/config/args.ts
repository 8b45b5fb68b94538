// `args`: keyword arguments that go to Airflow as they are written.

import { type Diagnostic, diagnostic, type FileSpan, misspelling } from '../base';
import type { Data } from '../jinja';
import type { Mention } from './flow';
import { formOf, formsAt, valueProblems } from './forms';
import type { Layer } from './layers';
import type { KeyPath, YamlText } from './yaml/text';

/** The graph and local runs have to know these, so each has a key of its own. */
const TASK_KEYS = `trigger_rule retries retry_delay execution_timeout failure_threshold params owner email
  email_on_failure email_on_retry depends_on_past`.split(/\s+/);
const GENERATED = ['task_id', 'dag', 'task_group', 'default_args'];
/** What else every operator takes, in one version of Airflow or another. */
const COMMON = `allow_nested_operators do_xcom_push doc doc_json doc_rst doc_yaml end_date executor executor_config
  ignore_first_depends_on_past inlets logger_name map_index_template max_active_tis_per_dag max_active_tis_per_dagrun
  max_retry_delay multiple_outputs on_execute_callback on_failure_callback on_retry_callback on_skipped_callback
  on_success_callback outlets pool pool_slots post_execute pre_execute priority_weight queue resources
  retry_exponential_backoff retry_policy run_as_user sla start_date task_display_name wait_for_downstream
  wait_for_past_depends_before_skipping weight_rule`.split(/\s+/);

/** For each name, the nearest layer's value. `isOurs`: the task's operator is one of SQL DAG's. */
export function readArgs(layers: Layer[], isOurs: boolean, errors: Diagnostic[]): Map<string, Data> | undefined {
  const args = [...nearestArgs(layers)].map(([name, { yaml, path: above }]): [string, Data] => {
    const path = [...above, 'args', name];
    errors.push(...nameProblems({ name, ...yaml.keyAt(path) }, isOurs));
    for (const found of [...valueProblems(yaml, path, 'task'), ...lateVariables(yaml, path, name)]) errors.push(found);
    return [name, yaml.dataAt(path) ?? null];
  });
  return args.length ? new Map(args) : undefined;
}

/** What a mapped task is mapped over: the argument of the method of that name. */
export interface Expansion {
  method: 'expand' | 'expand_kwargs';
  over: Data;
}

export function readExpansion(layers: Layer[], isOurs: boolean, errors: Diagnostic[]): Expansion | undefined {
  const [first, second] = expansionsIn(layers);
  if (!first) return undefined;
  const { method, yaml, path } = first;
  const over = yaml.dataAt(path) ?? null;
  const refuse = (at: KeyPath, message: string) =>
    void errors.push(diagnostic('invalid-value', yaml.keyAt(at), message));
  const isMany = (value: Data): boolean => Array.isArray(value) || value instanceof Map;
  if (isOurs) refuse(path, `Only a task with 'operator' can have '${method}'.`);
  if (second) refuse(path, "A task has 'expand' or 'expand_kwargs', not both.");
  for (const found of valueProblems(yaml, path, 'task')) errors.push(found);
  for (const late of formsAt(yaml, path, '$variable')) refuse(late.path, `Under '${method}', use '$var'.`);
  if (method === 'expand_kwargs') {
    if (!(Array.isArray(over) ? over.every((item) => item instanceof Map) : formOf(over)))
      refuse(path, "'expand_kwargs' must be a list of mappings, or an $output.");
    return { method, over };
  }
  if (!(over instanceof Map) || !over.size || formOf(over)) refuse(path, "'expand' must name an argument to map over.");
  for (const [name, values] of over instanceof Map && !formOf(over) ? over : []) {
    if (!isMany(values)) refuse([...path, name], `'${name}' must be a list, a mapping or an $output.`);
    if (layers.some(({ keys }) => keys.args && Object.hasOwn(keys.args, name)))
      refuse([...path, name], `'${name}' is in 'args' too. Remove one.`);
  }
  return { method, over };
}

/** The tasks that `$output` names in the arguments that a task gets. */
export function outputsIn(layers: Layer[]): Mention[] {
  const args = [...nearestArgs(layers)].map(([name, { yaml, path }]) => ({ yaml, path: [...path, 'args', name] }));
  return [...args, ...expansionsIn(layers)]
    .flatMap(({ yaml, path }) => formsAt(yaml, path, '$output'))
    .map(({ name, file, span }) => ({ name, file, span }));
}

function nearestArgs(layers: Layer[]): Map<string, Layer> {
  return new Map(layers.flatMap((layer) => Object.keys(layer.keys.args ?? {}).map((name) => [name, layer])));
}

function expansionsIn(layers: Layer[]) {
  return (['expand', 'expand_kwargs'] as const).flatMap((method) => {
    const layer = layers.findLast(({ keys }) => keys[method] != null);
    return layer ? [{ method, yaml: layer.yaml, path: [...layer.path, method] }] : [];
  });
}

/** Airflow renders some arguments as templates. */
export function paramsInArgs({ keys, yaml, path }: Layer): Mention[] {
  return (['args', 'expand', 'expand_kwargs'] as const).flatMap((key) =>
    keys[key] ? paramsAt(yaml, [...path, key]) : [],
  );
}

function paramsAt(yaml: YamlText, path: KeyPath): Mention[] {
  const { file, span } = yaml.valueAt(path);
  const uses = /\b(?:params|conf)(?:\.get\(\\?['"]+|\.|\[\\?['"]+)([\p{L}\p{N}_]+)/gu;
  return [...yaml.text.slice(span.start, span.end).matchAll(uses)].map(({ 0: whole, 1: name = '', index }) => {
    const end = span.start + index + whole.length;
    return { name, file, span: { start: end - name.length, end } };
  });
}

function nameProblems(key: FileSpan & { name: string }, isOurs: boolean): Diagnostic[] {
  const { name } = key;
  const refuse = (message: string): Diagnostic[] => [diagnostic('invalid-value', key, message)];
  if (GENERATED.includes(name)) return refuse(`The generator sets '${name}'. Remove it from 'args'.`);
  if (name === 'doc_md') return refuse("Write the task key 'doc' instead, outside 'args'.");
  if (TASK_KEYS.includes(name) || (isOurs && ['conn_id', 'database'].includes(name))) {
    return refuse(`'${name}' is a task key. Move it out of 'args', so that local runs see it too.`);
  }
  if (!isOurs || COMMON.includes(name)) return [];
  const advice = "Without 'operator', a task takes only what every operator does, such as pool or priority_weight.";
  return [misspelling('unknown-key', key, COMMON, `Airflow has no argument '${name}' for this task.`, advice)];
}

function lateVariables(yaml: YamlText, path: KeyPath, argument: string): Diagnostic[] {
  const message = `'$variable' is read when the task runs, which is too late for '${argument}'. Use '$var'.`;
  const found = COMMON.includes(argument) ? formsAt(yaml, path, '$variable') : [];
  return found.map((one) => diagnostic('invalid-value', yaml.keyAt(one.path), message));
}
