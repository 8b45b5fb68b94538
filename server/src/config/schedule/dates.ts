import { DateTime, IANAZone } from 'luxon';
import type { DagSettings } from '../settings';
import { timetable } from './timetable';

/** Python's zoneinfo is strict about letter case, where Intl is not. */
export function isTimezone(name: string): boolean {
  if (!/^[A-Z][\w+-]*(\/[A-Z][\w+-]*)*$/.test(name) || !IANAZone.isValidZone(name)) return false;
  const canonical = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
  return canonical === name || canonical.toLowerCase() !== name.toLowerCase();
}

/** `YYYY-MM-DDTHH:mm:ss` for a date with an optional time and no offset. */
export function localDateTime(text: string): string | undefined {
  if (!/^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?$/.test(text)) return undefined;
  const time = DateTime.fromISO(text.replace(' ', 'T'), { zone: 'utc' });
  return time.toISO({ includeOffset: false, suppressMilliseconds: true }) ?? undefined;
}

/** A date or time as Airflow prints it, in UTC. Text with no offset is in `timezone`. */
export function parseLogicalDate(text: string, timezone = 'UTC'): string | undefined {
  if (!/^\d{4}-\d\d-\d\d/.test(text)) return undefined;
  const time = DateTime.fromISO(text.replace(' ', 'T'), { zone: timezone });
  if (!time.isValid) return undefined;
  const microseconds = Number(/[.,](\d{1,6})/.exec(text)?.[1]?.padEnd(6, '0') ?? 0);
  const fraction = microseconds ? `.${String(microseconds).padStart(6, '0')}` : '';
  return isoSeconds(time.toJSDate()).replace('+', `${fraction}+`);
}

export function isoSeconds(time: Date): string {
  return `${time.toISOString().slice(0, 19)}+00:00`;
}

/** The schedule's last time before a date. */
export function previousTick({ schedule, timezone }: DagSettings, date: string | undefined): string | undefined {
  if (!schedule || !date) return undefined;
  return isoSeconds(new Date(timetable(schedule, timezone).previous(Date.parse(date))));
}

/**
 * A logical date on the schedule starts its interval, as in a scheduled run. Any other gets the last whole interval
 * before it, as in a manual run.
 */
export function dataInterval({ schedule, timezone }: DagSettings, logicalDate: string): [string, string] {
  if (!schedule) return [logicalDate, logicalDate];
  const { next, previous, atOrBefore } = timetable(schedule, timezone);
  const time = Date.parse(logicalDate);
  const latest = atOrBefore(time);
  const [start, end] =
    latest === time && !/\.\d*[1-9]/.test(logicalDate) ? [time, next(time)] : [previous(latest), latest];
  return [isoSeconds(new Date(start)), isoSeconds(new Date(end))];
}
