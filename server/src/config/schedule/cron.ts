// Which cron expressions mean the same to us and to every Airflow.
import { CronExpressionParser } from 'cron-parser';
import { Settings } from 'luxon';
import type { AirflowVersion } from '../../jinja';

// Finding the system's locale takes longer than the rest of a short call, and no date here is written in words.
Settings.defaultLocale = 'en-US';

const PRESETS = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@quarterly', '0 0 1 */3 *'],
  ['@yearly', '0 0 1 1 *'],
]);
/** The last minute, hour, day and month. */
const CRON_ENDS = [/^59\//, /^23\//, /^31\//, /^(12|dec)\//i];

export function cronFields(schedule: string): string {
  return PRESETS.get(schedule.trim()) ?? schedule.trim().split(/\s+/).join(' ');
}

export function isCron(schedule: string): boolean {
  const text = cronFields(schedule);
  // cron-parser reads H as a random value and ? as *; Airflow takes neither.
  return text.split(' ').length === 5 && !/\bH\b|\?/.test(text) && comes(text);
}

/** Forms that some Airflow refuses, or runs at other times than they say. */
export function whyNotCron(schedule: string, { major, minor }: AirflowVersion): string | undefined {
  const fields = schedule.split(' ');
  const [, , day = '*', month = '*', weekday = '*'] = fields;
  const refused = (what: string, advice: string) => `Airflow ${what} in a cron expression. ${advice}`;
  for (const [index, field] of fields.entries()) {
    for (const part of field.split(',')) {
      const [start = '', end] = (part.split('/')[0] ?? '').toLowerCase().split('-');
      const isWeekday = index === 4;
      if (isWeekday && /l$/i.test(part)) {
        return refused(`doesn't take '${part}'`, "Schedule that weekday, and test for the month's end in SQL.");
      }
      const isOneValue = start === end || Number(start) === Number(end) || CRON_ENDS[index]?.test(part);
      if (isOneValue) return refused(`3 reads '${part}' as the whole range`, `Write '${start}'.`);
      if (isWeekday && end === undefined && part.includes('/') && !/^(\*|0|sun)$/.test(start)) {
        return refused(`versions differ on '${part}'`, 'List the weekdays.');
      }
    }
  }
  if (/^(0?2|feb)$/i.test(month) && Number(day) > (major === 2 && minor === 7 ? 28 : 29)) {
    return refused(`doesn't find February ${day}`, "Write 'L' for the month's last day.");
  }
  if (day !== '*' && weekday.includes('#')) {
    return refused(`doesn't combine '${weekday}' with a day of the month`, `Replace '${day}' with '*'.`);
  }
  // Airflow looks for the day of the month by itself, even if a weekday is given.
  if (!comes(fields.with(4, '*').join(' ')))
    return refused(`doesn't find day ${day} of month ${month}`, 'Choose a day that exists.');
  const { dayOfMonth, dayOfWeek } = CronExpressionParser.parse(schedule).fields;
  const isDaily = dayOfMonth.values.length >= 31 || new Set(dayOfWeek.values.map((it) => Number(it) % 7)).size === 7;
  if (isDaily && day !== '*' && weekday !== '*') {
    return refused(`versions differ on '${day}' beside '${weekday}'`, "Write '*' for a field that means every day.");
  }
  return undefined;
}

function comes(schedule: string): boolean {
  try {
    CronExpressionParser.parse(schedule).next();
    return true;
  } catch {
    return false;
  }
}
