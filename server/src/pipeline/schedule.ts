import { CronExpressionParser } from 'cron-parser';
import { DateTime, IANAZone } from 'luxon';
import type { DagSettings } from './model';

const PRESETS = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@quarterly', '0 0 1 */3 *'],
  ['@yearly', '0 0 1 1 *'],
]);

export function cronFields(schedule: string): string {
  return PRESETS.get(schedule.trim()) ?? schedule.trim().split(/\s+/).join(' ');
}

export function isCron(schedule: string): boolean {
  const fields = cronFields(schedule);
  // cron-parser reads H as a random value and ? as *; Airflow takes neither.
  if (fields.split(' ').length !== 5 || /\bH\b|\?/.test(fields)) return false;
  try {
    CronExpressionParser.parse(fields).next();
    return true;
  } catch {
    return false;
  }
}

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
export function parseLogicalDate(text: string, timezone: string): string | undefined {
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
  return isoSeconds(
    CronExpressionParser.parse(schedule, { currentDate: new Date(date), tz: timezone })
      .prev()
      .toDate(),
  );
}

/**
 * A logical date on the schedule starts its interval, as in a scheduled run. Any other gets the last whole interval
 * before it, as in a manual run.
 */
export function dataInterval({ schedule, timezone }: DagSettings, logicalDate: string): [string, string] {
  if (!schedule) return [logicalDate, logicalDate];
  const time = new Date(logicalDate);
  const ticks = (from: Date) => CronExpressionParser.parse(schedule, { currentDate: from, tz: timezone });
  const latest = ticks(new Date(Math.floor(time.getTime() / 1000) * 1000 + 1000))
    .prev()
    .toDate();
  if (latest.getTime() === time.getTime()) return [isoSeconds(latest), isoSeconds(ticks(latest).next().toDate())];
  return [isoSeconds(ticks(latest).prev().toDate()), isoSeconds(latest)];
}
