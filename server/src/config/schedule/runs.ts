// The runs that a schedule gives, and their dates. Times are milliseconds since 1970.
import { isAtLeast } from '../../jinja';
import type { DagSettings } from '../settings';
import { fractionOf, instantOf, isoSeconds, isoWithFraction } from './dates';
import { cronTimes, intervalTimes, type Timetable } from './timetable';
import { isPeriodic, type Periodic } from './types';

/** It starts at `end`, and `start` is its logical date. */
export interface ScheduledRun {
  start: number;
  end: number;
}

/**
 * What the times of an interval count from. With no catch-up, Airflow drops what it has missed, and most versions then
 * lose hold of `start_date`. `unsure`: they differ in how, even between patch releases.
 */
export type Anchor = 'start_date' | 'midnight' | 'unpausing' | 'unsure';

/** The scheduled runs of a DAG that is unpaused at `now`. */
export function scheduledRuns(settings: DagSettings, periodic: Periodic, now: number) {
  const { timezone, startDate, endDate } = settings;
  const earliest = startDate === undefined ? undefined : instantOf(startDate, timezone);
  const last = endDate === undefined ? Number.POSITIVE_INFINITY : instantOf(endDate, timezone);
  const anchor = periodic.kind === 'interval' ? anchorOf(settings, periodic, earliest, now) : undefined;
  const from = anchor === 'midnight' ? 0 : anchor === 'unpausing' ? now : (earliest ?? now);
  const times = timesOf(settings, periodic, from);
  const runAt = (start: number): ScheduledRun => ({ start, end: periodic.isTrigger ? start : times.next(start) });
  const due = times.atOrBefore(now);
  const latest = periodic.isTrigger ? due : times.previous(due);
  const first = earliest === undefined ? undefined : times.atOrAfter(earliest);
  return {
    anchor,
    /** The logical date of the latest run that is due, were there no `start_date`. */
    latest: latest > last ? times.atOrBefore(last) : latest,
    /** That of the first run of all, and whether it is due. */
    first,
    hasMissed: first === undefined || first <= latest,
    hasEnded: latest > last,
    /** Those that aren't due yet. */
    coming(count: number): ScheduledRun[] {
      const runs: ScheduledRun[] = [];
      let start = Math.max(first ?? Number.NEGATIVE_INFINITY, periodic.isTrigger ? times.next(due) : due);
      for (; runs.length < count && start <= last; start = times.next(start)) runs.push(runAt(start));
      return runs;
    },
  };
}

function anchorOf(
  { catchup, airflow }: DagSettings,
  interval: Extract<Periodic, { kind: 'interval' }>,
  earliest: number | undefined,
  now: number,
): Anchor {
  if (catchup) return 'start_date';
  const isRounded = !interval.isTrigger && isAtLeast(airflow, { major: 2, minor: 8 });
  const isAhead = (time: number) => earliest !== undefined && earliest >= time;
  if (isRounded && interval.months) return isAhead(now) ? 'start_date' : 'unsure';
  const { previous, atOrBefore } = intervalTimes(interval, isRounded ? 0 : now);
  if (isAhead(interval.isTrigger ? now : previous(atOrBefore(now)))) return 'start_date';
  return isRounded ? 'midnight' : 'unpausing';
}

function timesOf({ timezone }: DagSettings, periodic: Periodic, anchor: number): Timetable {
  return periodic.kind === 'cron' ? cronTimes(periodic.cron, timezone) : intervalTimes(periodic, anchor);
}

/** That of the schedule's latest run, or else `now`, which is ISO 8601 with microseconds. */
export function latestLogicalDate(settings: DagSettings, now: string): string {
  const { schedule: { time } = {}, startDate, timezone } = settings;
  if (time?.kind === 'once' && startDate) return isoWithFraction(instantOf(startDate, timezone), startDate);
  if (!isPeriodic(time)) return now;
  const { latest, anchor } = scheduledRuns(settings, time, wholeSeconds(now));
  return isoWithFraction(latest, anchor === 'unpausing' ? now : anchor === 'start_date' ? (startDate ?? '') : '');
}

/**
 * A logical date on the schedule starts its interval, as in a scheduled run, and any time can start one of an interval
 * schedule. Any other gets the last whole interval before it, as in a manual run. Undefined: only Airflow can tell.
 */
export function dataInterval(settings: DagSettings, logicalDate: string): [string, string] | undefined {
  const periodic = settings.schedule?.time;
  if (periodic?.kind === 'custom' || (periodic?.kind === 'reference' && !periodic.isTrigger)) return undefined;
  if (!isPeriodic(periodic) || periodic.isTrigger) return [logicalDate, logicalDate];
  const time = wholeSeconds(logicalDate);
  const { next, previous, atOrBefore } = timesOf(settings, periodic, time);
  if (periodic.kind === 'interval') return [logicalDate, isoWithFraction(next(time), logicalDate)];
  const latest = atOrBefore(time);
  const [start, end] = latest === time && !fractionOf(logicalDate) ? [time, next(time)] : [previous(latest), latest];
  return [isoSeconds(new Date(start)), isoSeconds(new Date(end))];
}

/** The schedule's last time before a date. Airflow 2 has none unless that is all the schedule, and it has intervals. */
export function previousTick(settings: DagSettings, date: string): string | undefined {
  const { time: periodic, assets } = settings.schedule ?? {};
  if (!isPeriodic(periodic) || periodic.isTrigger || assets) return undefined;
  if (periodic.kind === 'cron') return isoSeconds(new Date(timesOf(settings, periodic, 0).previous(Date.parse(date))));
  return isoWithFraction(intervalTimes(periodic, 0).previous(wholeSeconds(date)), date);
}

function wholeSeconds(iso: string): number {
  return Math.floor(Date.parse(iso) / 1000) * 1000;
}
