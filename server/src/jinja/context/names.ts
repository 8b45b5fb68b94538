import { weaklyMemoized } from '../../base';
import type { AirflowVersion, TemplateContext } from '../types';
import type { MemberInfo } from '../values/value';

/** A name that only some versions of Airflow put in the context. */
export interface VersionedName {
  /** The first version that has it. */
  since?: AirflowVersion;
  /** The first version that lacks it. */
  until?: AirflowVersion;
  /** An expression that gives the same, or the nearest thing, in the other versions. */
  replacement?: string;
}

/** An Airflow 3 run with no logical date has none of these. */
export const DATE_NAMES = [
  'logical_date',
  'ds',
  'ds_nodash',
  'ts',
  'ts_nodash',
  'ts_nodash_with_tz',
  'data_interval_start',
  'data_interval_end',
  'prev_data_interval_start_success',
  'prev_data_interval_end_success',
];

const DOCS = {
  params: "The pipeline's params, with the run's conf merged over them.",
  ds: 'The logical date as YYYY-MM-DD.',
  ds_nodash: 'The logical date as YYYYMMDD.',
  ts: 'The logical date and time, as 2024-03-31T00:30:00+00:00.',
  ts_nodash: 'The logical date and time, as 20240331T003000.',
  ts_nodash_with_tz: 'The logical date and time, as 20240331T003000+0000.',
  run_id: 'The id of the run.',
  logical_date: 'The moment that the run stands for, in UTC.',
  data_interval_start: 'The start of the period that the run covers.',
  data_interval_end: 'The end of the period that the run covers.',
  prev_data_interval_start_success: 'The start of the period of the last successful run, if there is one.',
  prev_data_interval_end_success: 'The end of the period of the last successful run, if there is one.',
  prev_start_date_success: 'When the last successful run started, if there is one.',
  prev_end_date_success: 'When the last successful run ended, if there is one.',
  var: "Airflow's variables: var.value.name as text, var.json.name read as JSON.",
  macros: 'Functions for dates and JSON: ds_add, ds_format, datetime, timedelta and more.',
  conn: "Airflow's connections. They can't be previewed.",
  dag: 'The DAG.',
  dag_run: 'The run, with its conf, type and dates.',
  task: 'The task.',
  ti: 'This try of the task; ti.xcom_pull reads what another task returned.',
  task_instance: 'The same as ti.',
  task_instance_key_str: 'The DAG id, the task id and the logical date or else the run id, joined by two underscores.',
  task_reschedule_count: 'How often this task was rescheduled.',
  inlets: 'The assets that the task reads.',
  outlets: 'The assets that the task writes.',
  inlet_events: "Past events of the task's inlets.",
  outlet_events: "The events that the task's outlets will emit.",
  triggering_asset_events: 'The asset events that started the run.',
  triggering_dataset_events: 'The dataset events that started the run.',
  map_index_template: 'The template that names a mapped task.',
  partition_key: 'The partition that the run is for; None in a DAG with a cron schedule or none.',
  partition_date: 'The date of that partition, or None.',
  task_state_store: "What the task stored in earlier tries. It can't be previewed.",
  expanded_ti_count: 'The number of instances of a mapped task.',
  execution_date: 'The old name of logical_date.',
  next_execution_date: 'The logical date of the next scheduled run.',
  next_ds: 'next_execution_date as YYYY-MM-DD.',
  next_ds_nodash: 'next_execution_date as YYYYMMDD.',
  prev_execution_date: 'The logical date of the scheduled run before this one.',
  prev_execution_date_success: 'The logical date of the last run in which this task succeeded.',
  prev_ds: 'prev_execution_date as YYYY-MM-DD.',
  prev_ds_nodash: 'prev_execution_date as YYYYMMDD.',
  yesterday_ds: 'The day before the logical date, as YYYY-MM-DD.',
  yesterday_ds_nodash: 'The day before the logical date, as YYYYMMDD.',
  tomorrow_ds: 'The day after the logical date, as YYYY-MM-DD.',
  tomorrow_ds_nodash: 'The day after the logical date, as YYYYMMDD.',
  conf: "Airflow's configuration, not the run's: that is dag_run.conf.",
  test_mode: "Whether 'airflow tasks test' runs the task.",
};

export type ContextName = keyof typeof DOCS;

const since = (major: number, minor: number, replacement?: string) => ({ since: { major, minor }, replacement });
const onlyAirflow2 = (replacement?: string) => ({ until: { major: 3, minor: 0 }, replacement });

export const VERSIONED_NAMES: ReadonlyMap<string, VersionedName> = new Map<string, VersionedName>([
  ['execution_date', onlyAirflow2('logical_date')],
  ['next_execution_date', onlyAirflow2('data_interval_end')],
  ['next_ds', onlyAirflow2('data_interval_end | ds')],
  ['next_ds_nodash', onlyAirflow2('data_interval_end | ds_nodash')],
  ['prev_execution_date', onlyAirflow2('prev_data_interval_start_success')],
  ['prev_execution_date_success', onlyAirflow2('prev_data_interval_start_success')],
  ['prev_ds', onlyAirflow2('prev_data_interval_start_success | ds')],
  ['prev_ds_nodash', onlyAirflow2('prev_data_interval_start_success | ds_nodash')],
  ['yesterday_ds', onlyAirflow2('macros.ds_add(ds, -1)')],
  ['yesterday_ds_nodash', onlyAirflow2("macros.ds_add(ds, -1) | replace('-', '')")],
  ['tomorrow_ds', onlyAirflow2('macros.ds_add(ds, 1)')],
  ['tomorrow_ds_nodash', onlyAirflow2("macros.ds_add(ds, 1) | replace('-', '')")],
  ['conf', onlyAirflow2()],
  ['test_mode', onlyAirflow2()],
  ['expanded_ti_count', onlyAirflow2()],
  ['triggering_dataset_events', onlyAirflow2('triggering_asset_events')],
  ['prev_end_date_success', since(2, 8)],
  ['map_index_template', since(2, 9)],
  ['inlet_events', since(2, 10)],
  ['outlet_events', since(2, 10)],
  ['triggering_asset_events', since(3, 0, 'triggering_dataset_events')],
  ['task_reschedule_count', since(3, 0)],
  ['partition_key', since(3, 3)],
  ['partition_date', since(3, 3)],
  ['task_state_store', since(3, 3)],
]);

/** The names of every supported version. */
export const ALL_CONTEXT_NAMES: readonly string[] = Object.keys(DOCS);

export function isContextName(name: string): name is ContextName {
  return Object.hasOwn(DOCS, name);
}

/** The names that this version of Airflow gives a template. */
export const contextNames = weaklyMemoized((airflow: AirflowVersion): readonly MemberInfo[] =>
  Object.entries(DOCS).flatMap(([name, doc]) => (isInVersion(name, airflow) ? [{ name, kind: 'attribute', doc }] : [])),
);

/** For a name that only other versions or other runs have: why this one doesn't. */
export function whyMissing(
  name: string,
  { airflow, logicalDate }: Pick<TemplateContext, 'airflow' | 'logicalDate'>,
): string | undefined {
  if (!isInVersion(name, airflow)) {
    const replacement = VERSIONED_NAMES.get(name)?.replacement;
    return `Airflow ${airflow.major}.${airflow.minor} has no '${name}'.${replacement ? ` Use '${replacement}'.` : ''}`;
  }
  if (logicalDate !== undefined || airflow.major < 3 || !DATE_NAMES.includes(name)) return undefined;
  return `'${name}' is undefined in a run with no logical date. 'dag_run.run_after' is always there.`;
}

export function isAtLeast({ major, minor }: AirflowVersion, least: AirflowVersion): boolean {
  return major > least.major || (major === least.major && minor >= least.minor);
}

function isInVersion(name: string, airflow: AirflowVersion): boolean {
  const { since, until } = VERSIONED_NAMES.get(name) ?? {};
  return (!since || isAtLeast(airflow, since)) && !(until && isAtLeast(airflow, until));
}
