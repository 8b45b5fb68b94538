import { DAY } from '../dates/calendar';
import { DATE_TEXTS } from '../dates/filters';
import type { Moment } from '../dates/moment';
import { lookUpGlobal } from '../library/globals';
import { unfaithful } from '../problem';
import type { TemplateContext } from '../types';
import { LazyProxy, type Value } from '../values/value';
import { macros } from './macros';
import { type ContextName, isContextName, whyMissing } from './names';
import { dag, dagRun, task, taskInstance } from './objects';
import { RunState } from './state';
import { variables } from './variables';

type Previous = keyof NonNullable<TemplateContext['prevSuccess']>;

const { ds, ds_nodash, ts, ts_nodash, ts_nodash_with_tz } = DATE_TEXTS;

const VALUES: Record<ContextName, (run: RunState, name: string) => Value> = {
  params: (run) => run.params,
  run_id: (run) => run.context.runId,
  var: variables,
  macros,
  dag,
  dag_run: dagRun,
  task,
  ti: taskInstance,
  task_instance: taskInstance,
  task_instance_key_str: instanceKey,
  logical_date: (run) => run.logicalDate,
  ds: ofLogicalDate(ds),
  ds_nodash: ofLogicalDate(ds_nodash),
  ts: ofLogicalDate(ts),
  ts_nodash: ofLogicalDate(ts_nodash),
  ts_nodash_with_tz: ofLogicalDate(ts_nodash_with_tz),
  data_interval_start: (run) => run.date(run.interval('dataIntervalStart')),
  data_interval_end: (run) => run.date(run.interval('dataIntervalEnd')),
  prev_data_interval_start_success: ofLastSuccess('dataIntervalStart'),
  prev_data_interval_end_success: ofLastSuccess('dataIntervalEnd'),
  prev_start_date_success: ofLastSuccess('startDate'),
  prev_end_date_success: ofLastSuccess('endDate'),
  task_reschedule_count: () => 0n,
  map_index_template: () => null,
  expanded_ti_count: () => null,
  partition_key: () => null,
  partition_date: () => null,
  test_mode: () => false,
  execution_date: (run) => run.logicalDate,
  next_execution_date: next,
  next_ds: (run, name) => ds(next(run, name)),
  next_ds_nodash: (run, name) => ds_nodash(next(run, name)),
  prev_execution_date: previous,
  prev_ds: (run, name) => ds(previous(run, name)),
  prev_ds_nodash: (run, name) => ds_nodash(previous(run, name)),
  yesterday_ds: (run) => ds(daysLater(run, -1n)),
  yesterday_ds_nodash: (run) => ds_nodash(daysLater(run, -1n)),
  tomorrow_ds: (run) => ds(daysLater(run, 1n)),
  tomorrow_ds_nodash: (run) => ds_nodash(daysLater(run, 1n)),
  prev_execution_date_success: onlyInAirflow,
  conn: onlyInAirflow,
  conf: onlyInAirflow,
  inlets: onlyInAirflow,
  outlets: onlyInAirflow,
  inlet_events: onlyInAirflow,
  outlet_events: onlyInAirflow,
  triggering_asset_events: onlyInAirflow,
  triggering_dataset_events: onlyInAirflow,
  task_state_store: onlyInAirflow,
};

/** The names that Airflow gives one render. */
export function airflowLookup(context: TemplateContext): (name: string) => Value | undefined {
  const run = new RunState(context);
  return (name) => {
    if (!isContextName(name) || whyMissing(name, context)) return lookUpGlobal(name);
    return run.once(name === 'task_instance' ? 'ti' : name, () => VALUES[name](run, name));
  };
}

/** Every task of a run has the same. */
function ofLogicalDate(format: (moment: Moment) => string): (run: RunState) => string {
  let last: { iso: string | undefined; text: string } | undefined;
  return (run) => {
    const iso = run.context.logicalDate;
    if (!last || last.iso !== iso) last = { iso, text: format(run.logicalDate) };
    return last.text;
  };
}

function instanceKey(run: RunState): string {
  const { dagId, taskId, runId, logicalDate } = run.context;
  return `${dagId}__${taskId}__${logicalDate === undefined ? runId : ds_nodash(run.logicalDate)}`;
}

function ofLastSuccess(key: Previous): (run: RunState, name: string) => Value {
  return (run, name) => {
    const fetch = () => {
      const iso = run.context.prevSuccess?.[key];
      if (iso === undefined)
        run.requireComplete(`'${name}'`, "only Airflow knows its last run; give 'prev_success' in a context file");
      return run.date(iso);
    };
    return run.isAirflow3 ? new LazyProxy(fetch) : fetch();
  };
}

/** Airflow 2 gives a run that someone triggered its own date as both the next and the previous. */
function next(run: RunState, name: string): Moment {
  if (run.context.runType === 'manual') return run.logicalDate;
  const isOnSchedule = run.context.runType === 'scheduled' || run.context.runType === 'backfill';
  const end = isOnSchedule ? run.date(run.context.dataIntervalEnd) : null;
  return end && end.wall > run.logicalDate.wall ? end : unfaithful(`'${name}'`, 'it needs the schedule');
}

function previous(run: RunState, name: string): Moment {
  if (run.context.runType === 'manual') return run.logicalDate;
  return run.date(run.context.previousLogicalDate) ?? unfaithful(`'${name}'`, 'it needs the schedule');
}

function daysLater({ logicalDate }: RunState, days: bigint): Moment {
  return logicalDate.with({ wall: logicalDate.wall + days * DAY });
}

function onlyInAirflow(_: RunState, name: string): never {
  return unfaithful(`'${name}'`, 'only Airflow has its value');
}
