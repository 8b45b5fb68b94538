// When a DAG runs, and the assets that tie one DAG to another.
import type { Data } from '../../jinja';

/** It has at least one of the two. With both, either starts a run. */
export interface Schedule {
  time?: TimeSchedule;
  assets?: AssetCondition;
}

export type TimeSchedule =
  | Periodic
  | { kind: 'once' }
  | { kind: 'continuous' }
  /** Text that Airflow reads as it parses, by `$var` or the like. */
  | { kind: 'reference'; value: Data; isTrigger: boolean }
  /** A timetable by `$object` or `$import`. */
  | { kind: 'custom'; value: Data };

/** `isTrigger`: a run's logical date is when it starts, and not the start of the interval that it ends. */
export type Periodic = { isTrigger: boolean } & (
  | /** Five fields; presets such as `@daily` are already expanded. */ { kind: 'cron'; cron: string }
  | { kind: 'interval'; text: string; months: number; seconds: number }
);

export type AssetCondition = Asset | { kind: 'all' | 'any'; of: AssetCondition[] };

export type Asset =
  /** `table` is the name that the URI was made from. */
  | { kind: 'uri'; uri: string; name?: string; group?: string; extra?: Data; table?: string }
  /** Whichever asset has this name. */
  | { kind: 'name'; name: string }
  /** By `$object` or `$import`. */
  | { kind: 'custom'; value: Data };

export function isPeriodic(time: TimeSchedule | undefined): time is Periodic {
  return time?.kind === 'cron' || time?.kind === 'interval';
}

export function assetsIn(condition: AssetCondition | undefined): Asset[] {
  if (!condition) return [];
  return 'of' in condition ? condition.of.flatMap(assetsIn) : [condition];
}
