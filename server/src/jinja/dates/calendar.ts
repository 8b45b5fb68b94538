// The proleptic Gregorian calendar. A wall time is the microseconds since 1970-01-01 00:00 on a clock, in no zone.
import { fail } from '../problem';
import { floorDivide, modulo } from '../values/numbers';

export interface Fields {
  year: number;
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
  microsecond: number;
}

export const SECOND = 1_000_000n;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;
export const DAY = 24n * HOUR;
export const WEEK = 7n * DAY;

export const FIELD_NAMES = ['year', 'month', 'day', 'hour', 'minute', 'second', 'microsecond'] as const;
export const MIDNIGHT = { hour: 0, minute: 0, second: 0, microsecond: 0 };
export const MONTHS = 'January February March April May June July August September October November December'.split(
  ' ',
);
export const WEEKDAYS = 'Monday Tuesday Wednesday Thursday Friday Saturday Sunday'.split(' ');

const LAST_YEAR = 9999;

/** Fails as Python does for a date that doesn't exist. */
export function toWall(fields: Fields): bigint {
  const { year, month, day, hour, minute, second, microsecond } = fields;
  requireWithin('year', year, 1, LAST_YEAR);
  requireWithin('month', month, 1, 12);
  requireWithin('day', day, 1, daysInMonth(fields));
  requireWithin('hour', hour, 0, 23);
  requireWithin('minute', minute, 0, 59);
  requireWithin('second', second, 0, 59);
  requireWithin('microsecond', microsecond, 0, 999_999);
  return BigInt(dayNumber(fields)) * DAY + BigInt(((hour * 60 + minute) * 60 + second) * 1e6 + microsecond);
}

function requireWithin(name: keyof Fields, value: number, smallest: number, largest: number): void {
  if (value < smallest || value > largest) {
    fail('value', `The ${name} must be from ${smallest} to ${largest} here, but is ${value}.`);
  }
}

export function toFields(wall: bigint): Fields {
  const date = new Date(Number(floorDivide(wall, 1000n)));
  const year = date.getUTCFullYear();
  if (!(year >= 1 && year <= LAST_YEAR)) fail('runtime', 'This date is outside the years 1 to 9999.');
  return {
    year,
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    microsecond: Number(modulo(wall, SECOND)),
  };
}

/** The fields in order, from the year on, that are given and not None. */
export function givenFields(values: readonly unknown[], names: readonly string[] = FIELD_NAMES): Partial<Fields> {
  return Object.fromEntries(names.flatMap((name, at) => (typeof values[at] === 'number' ? [[name, values[at]]] : [])));
}

type Day = Pick<Fields, 'year' | 'month' | 'day'>;

/** Days since 1970-01-01. */
export function dayNumber({ year, month, day }: Day): number {
  // Date.UTC takes a year below 100 for one of the 1900s, and the calendar repeats every 400 years.
  const cycles = year >= 0 && year < 100 ? 1 : 0;
  return Date.UTC(year + 400 * cycles, month - 1, day) / 86_400_000 - 146_097 * cycles;
}

export function daysInMonth({ year, month }: Pick<Fields, 'year' | 'month'>): number {
  return dayNumber({ year, month: month + 1, day: 1 }) - dayNumber({ year, month, day: 1 });
}

export function dayOfYear(day: Day): number {
  return dayNumber(day) - dayNumber({ year: day.year, month: 1, day: 0 });
}

/** Monday is 0. */
export function weekday(day: Day): number {
  return (((dayNumber(day) + 3) % 7) + 7) % 7;
}

export function isoWeek(day: Day): { year: number; week: number } {
  const thursday = dayNumber(day) - weekday(day) + 3;
  const year = new Date(thursday * 86_400_000).getUTCFullYear();
  return { year, week: Math.floor((thursday - dayNumber({ year, month: 1, day: 1 })) / 7) + 1 };
}

export function quarter({ month }: Day): number {
  return Math.ceil(month / 3);
}

/** A day that the new month lacks becomes its last. */
export function addMonths(fields: Fields, count: number): Fields {
  const months = fields.year * 12 + fields.month - 1 + count;
  const year = Math.floor(months / 12);
  const month = months - year * 12 + 1;
  return { ...fields, year, month, day: Math.min(fields.day, daysInMonth({ year, month })) };
}

export function pad(number: number | bigint, width = 2): string {
  return String(number).padStart(width, '0');
}

/** `+01:00`, with seconds only if there are some. */
export function offsetText(offset: bigint, separator = ':'): string {
  const size = offset < 0n ? -offset : offset;
  const parts = [size / HOUR, (size / MINUTE) % 60n, ...(size % MINUTE ? [(size / SECOND) % 60n] : [])];
  return `${offset < 0n ? '-' : '+'}${parts.map((part) => pad(part)).join(separator)}`;
}
