// The times of a cron expression or an interval, as Airflow finds them. Times are milliseconds since 1970.
import { CronExpressionParser } from 'cron-parser';
import { DateTime } from 'luxon';
import { zoneOf } from './dates';

export type Timetable = Record<'next' | 'previous' | 'atOrAfter' | 'atOrBefore', (time: number) => number>;

/**
 * Airflow finds the next time on the wall clock, and only then looks at the zone. A schedule for every hour keeps its
 * distance across a change of the clocks; any other keeps its hour, and takes the second of a repeated one.
 */
export function cronTimes(schedule: string, timezone: string): Timetable {
  const zone = zoneOf(timezone);
  // Without a date it would look up the system's zone, which takes longer than all the rest.
  const cron = CronExpressionParser.parse(schedule, { tz: 'UTC', currentDate: new Date() });
  const isEveryHour = cron.fields.hour.values.length === 24;

  const step = (direction: 'next' | 'prev') => (time: number) => {
    const clock = time + DateTime.fromMillis(time, { zone }).offset * 60_000;
    cron.reset(new Date(clock));
    const found = cron[direction]().getTime();
    if (isEveryHour) return time + found - clock;
    const local = DateTime.fromMillis(found, { zone: 'utc' }).setZone(zone, { keepLocalTime: true });
    return Math.max(...local.getPossibleOffsets().map(Number));
  };
  const [next, previous] = [step('next'), step('prev')];
  return {
    next,
    previous,
    atOrAfter: (time: number) => (previous(next(time)) === time ? time : next(time)),
    atOrBefore: (time: number) => (next(previous(time)) === time ? time : previous(time)),
  };
}

/** Airflow adds in UTC, and one interval at a time: a month after January 31 comes February 28, and then March 28. */
export function intervalTimes({ months, seconds }: { months: number; seconds: number }, anchor: number): Timetable {
  const step = (sign: number) => (time: number) =>
    (months
      ? DateTime.fromMillis(time, { zone: 'utc' })
          .plus({ months: sign * months })
          .toMillis()
      : time) +
    sign * seconds * 1000;
  const [next, previous] = [step(1), step(-1)];
  const atOrBefore = (time: number): number => {
    if (!months) return anchor + Math.floor((time - anchor) / (seconds * 1000)) * seconds * 1000;
    let found = anchor;
    while (found > time) found = previous(found);
    while (next(found) <= time) found = next(found);
    return found;
  };
  return {
    next,
    previous,
    atOrBefore,
    atOrAfter: (time) => (atOrBefore(time) === time ? time : next(atOrBefore(time))),
  };
}
