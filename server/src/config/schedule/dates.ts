// Dates and time zones as the manifest and the command take them.
import { DateTime, IANAZone } from 'luxon';

const OFFSET = /^([+-])([01]\d|2[0-3]):([0-5]\d)$/;

/** Python's zoneinfo is strict about letter case, where Intl is not. */
export function isTimezone(name: string): boolean {
  if (OFFSET.test(name)) return true;
  if (!/^[A-Z][\w+-]*(\/[A-Z][\w+-]*)*$/.test(name) || !IANAZone.isValidZone(name)) return false;
  const canonical = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
  return canonical === name || canonical.toLowerCase() !== name.toLowerCase();
}

/** Undefined for a zone with a name. */
export function offsetSeconds(timezone: string): number | undefined {
  const [, sign, hours, minutes] = OFFSET.exec(timezone) ?? [];
  return sign ? Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60 : undefined;
}

/** As luxon takes it. */
export function zoneOf(timezone: string): string {
  return OFFSET.test(timezone) ? `UTC${timezone}` : timezone;
}

/** A `start_date` or `end_date`. `local` is `YYYY-MM-DDTHH:mm:ss`, with six decimals if it has any. */
export function parseStatedTime(text: string): { local: string; offset?: string } | undefined {
  const [, day, clock = '00:00', decimals = '', offset] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?=(\.\d{1,6})?))?)\3? ?(Z|[+-]\d\d:\d\d)?)?$/.exec(text) ?? [];
  const local = DateTime.fromISO(`${day}T${clock}`, { zone: 'utc' }).toISO({
    includeOffset: false,
    suppressMilliseconds: true,
  });
  if (!local || (offset && offset !== 'Z' && !OFFSET.test(offset))) return undefined;
  return { local: local + fractionOf(decimals), offset: offset === 'Z' ? '+00:00' : offset };
}

/** Without its offset, unless the zone has that time twice. */
export function inZone(text: string, timezone: string): string | undefined {
  const { local, offset } = parseStatedTime(text) ?? {};
  if (!local || !offset) return local;
  const instant = instantOf(local + offset, timezone);
  const there = DateTime.fromMillis(instant, { zone: zoneOf(timezone) }).toFormat("yyyy-MM-dd'T'HH:mm:ss");
  return instantOf(there, timezone) === instant ? there + fractionOf(local) : local + offset;
}

/** Milliseconds since 1970, in whole seconds. Like Airflow, it takes the second of a time that the clocks repeat. */
export function instantOf(stated: string, timezone: string): number {
  const text = stated.replace(/\.\d+/, '');
  if (text.length > 19) return Date.parse(text);
  return Math.max(
    ...DateTime.fromISO(text, { zone: zoneOf(timezone) })
      .getPossibleOffsets()
      .map(Number),
  );
}

/** A date or time as Airflow prints it, in UTC. Text with no offset is in `timezone`. */
export function parseLogicalDate(text: string, timezone = 'UTC'): string | undefined {
  if (!/^\d{4}-\d\d-\d\d/.test(text)) return undefined;
  const time = DateTime.fromISO(text.replace(' ', 'T'), { zone: zoneOf(timezone) });
  return time.isValid ? isoWithFraction(time.toMillis(), text) : undefined;
}

export function isoSeconds(time: Date): string {
  return `${time.toISOString().slice(0, 19)}+00:00`;
}

/** The whole seconds of `time` with the microseconds of `source`, which JavaScript's dates can't hold. */
export function isoWithFraction(time: number, source: string): string {
  return isoSeconds(new Date(time)).replace('+', `${fractionOf(source)}+`);
}

export function fractionOf(text: string): string {
  const digits = /[.,](\d{1,6})/.exec(text)?.[1] ?? '';
  return Number(digits) ? `.${digits.padEnd(6, '0')}` : '';
}
