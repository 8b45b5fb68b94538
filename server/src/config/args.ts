// `args`: keyword arguments that go to Airflow as they are written.

import { type Diagnostic, diagnostic, type FileSpan, misspelling } from '../base';
import type { Data } from '../jinja';
import type { Layer } from './layers';
import { ARG_FORMS } from './schema/kind-keys';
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
  const nearest = new Map(layers.flatMap((layer) => Object.keys(layer.keys.args ?? {}).map((name) => [name, layer])));
  const args = [...nearest].map(([name, { yaml, path: above }]): [string, Data] => {
    const path = [...above, 'args', name];
    errors.push(...nameProblems({ name, ...yaml.keyAt(path) }, isOurs));
    for (const found of valueProblems(yaml, path, name)) errors.push(found);
    return [name, yaml.dataAt(path) ?? null];
  });
  return args.length ? new Map(args) : undefined;
}

/** Airflow renders some arguments as templates. */
export function paramsInArgs({ keys, yaml, path }: Layer): (FileSpan & { name: string })[] {
  if (!keys.args) return [];
  const { file, span } = yaml.valueAt([...path, 'args']);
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

function valueProblems(yaml: YamlText, path: KeyPath, argument: string): Diagnostic[] {
  const value = yaml.dataAt(path);
  const inside = (steps: PropertyKey[]): Diagnostic[] =>
    steps.flatMap((step) => valueProblems(yaml, [...path, step], argument));
  if (Array.isArray(value)) return inside([...value.keys()]);
  if (!(value instanceof Map)) return [];
  const keys = [...value.keys()];
  const [form, second] = keys.filter((key) => key.startsWith('$'));
  if (form === undefined) return inside(keys);

  const at = yaml.keyAt([...path, form]);
  const forms = Object.keys(ARG_FORMS);
  const parsed = ARG_FORMS[form]?.safeParse(String(value.get(form) ?? ''));
  if (!parsed) {
    const advice = `The keys that start with $ are ${forms.join(', ')}.`;
    return [misspelling('unknown-key', { name: form, ...at }, forms, `Unknown key '${form}'.`, advice)];
  }
  if (parsed.error) {
    const message = `'${form}' ${parsed.error.issues[0]?.message}.`;
    return [diagnostic('invalid-value', yaml.valueAt([...path, form]), message)];
  }
  const others = keys.filter((key) => key !== form);
  const extra = form === '$object' ? second : others[0];
  if (extra !== undefined) {
    return [diagnostic('invalid-value', yaml.keyAt([...path, extra]), `'${extra}' can't stand beside '${form}'.`)];
  }
  if (form === '$variable' && COMMON.includes(argument)) {
    const message = `A variable is read when the task runs, which is too late for '${argument}'.`;
    return [diagnostic('invalid-value', at, message)];
  }
  return inside(others);
}
