import type { AirflowVersion } from '../types';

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
  'task_instance_key_str',
];

const COMMON_NAMES = [
  'run_id',
  'params',
  'var',
  'macros',
  'conn',
  'dag',
  'dag_run',
  'task',
  'ti',
  'task_instance',
  'inlets',
  'outlets',
  'prev_start_date_success',
];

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
]);

/** The names of every supported version. */
export const ALL_CONTEXT_NAMES: readonly string[] = [...COMMON_NAMES, ...DATE_NAMES, ...VERSIONED_NAMES.keys()];
