// When Airflow's CronDataIntervalTimetable runs. Times are milliseconds since 1970.
import { CronExpressionParser } from 'cron-parser';
import { DateTime } from 'luxon';

export type Timetable = ReturnType<typeof timetable>;

/**
 * Airflow finds the next time on the wall clock, and only then looks at the zone. A schedule for every hour keeps its
 * distance across a change of the clocks; any other keeps its hour, and takes the second of a repeated one.
 */
export function timetable(schedule: string, zone: string) {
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

/** The intervals of the first `count` runs that aren't due yet. Each run starts when its interval ends. */
export function comingIntervals(times: Timetable, startDate: number, now: number, count: number) {
  const intervals: { start: number; end: number }[] = [];
  let start = Math.max(times.atOrAfter(startDate), times.atOrBefore(now));
  while (intervals.length < count) {
    const end = times.next(start);
    intervals.push({ start, end });
    start = end;
  }
  return intervals;
}
