import { fail, unfaithful } from '../problem';
import type { Definitions } from '../values/members';
import { divide, floorDivide } from '../values/numbers';
import { signed } from '../values/operators';
import { isTrue, wrongType } from '../values/protocols';
import { asInteger, defined, type Value } from '../values/value';
import { dayOfYear, daysInMonth, FIELD_NAMES, givenFields, isoWeek, quarter, SECOND, weekday } from './calendar';
import { Interval } from './interval';
import { dateOf, Moment } from './moment';
import {
  add,
  asPendulum,
  edgeOf,
  inTimezone,
  nthOf,
  outerDayOf,
  replace,
  set,
  toPendulumZone,
  walkTo,
} from './pendulum';
import { awareInstant, formatTokens } from './pendulum-format';
import { dst, toFold } from './python-members';
import { strftime } from './strftime';
import { totalMicroseconds } from './timedelta';
import { dayOfWeek } from './weekday';

const DATE_FIELDS = 'year: int=None, month: int=None, day: int=None';
const FIELDS = `${DATE_FIELDS}, hour: int=None, minute: int=None, second: int=None, microsecond: int=None`;
const DATE_AMOUNTS = 'years=0, months=0, weeks=0, days=0';
const AMOUNTS = `${DATE_AMOUNTS}, hours=0, minutes=0, seconds=0, microseconds=0`;

const STANDARDS = {
  time: 'HH:mm:ss',
  datetime: 'YYYY-MM-DD HH:mm:ss',
  day_datetime: 'ddd, MMM D, YYYY h:mm A',
  atom: 'YYYY-MM-DDTHH:mm:ssZ',
  w3c: 'YYYY-MM-DDTHH:mm:ssZ',
  cookie: 'dddd, DD-MMM-YYYY HH:mm:ss zz',
  rfc822: 'ddd, DD MMM YY HH:mm:ss ZZ',
  rfc850: 'dddd, DD-MMM-YY HH:mm:ss zz',
  rfc1036: 'ddd, DD MMM YY HH:mm:ss ZZ',
  rfc1123: 'ddd, DD MMM YYYY HH:mm:ss ZZ',
  rfc2822: 'ddd, DD MMM YYYY HH:mm:ss ZZ',
  rss: 'ddd, DD MMM YYYY HH:mm:ss ZZ',
};

export const PENDULUM_FORMAT: Definitions<Moment> = {
  'format(fmt: str, locale=None)': [
    "As text, by tokens such as 'YYYY-MM-DD HH:mm:ss'. Plain text goes between [ and ].",
    (self, format: string, locale) => {
      requireEnglish(locale);
      return formatTokens(self, format);
    },
  ],
  'for_json()': ['The same as isoformat().', (self) => self.isoformat()],
};

export const PENDULUM_DATE: Definitions<Moment> = {
  [`add(${DATE_AMOUNTS})`]: ['This much later.', (self, ...amounts) => shift(self, amounts)],
  [`subtract(${DATE_AMOUNTS})`]: ['This much earlier.', (self, ...amounts) => shift(self, negated(amounts))],
  [`set(${DATE_FIELDS})`]: [
    'The same, with these fields changed.',
    (self, ...values) => set(self, givenFields(values)),
  ],
  [`replace(${DATE_FIELDS})`]: ['The same as set().', (self, ...values) => set(self, givenFields(values))],
  'start_of(unit: str)': [
    "The start of this 'hour', 'day', 'week', 'month' or 'year'. A week starts on Monday.",
    (self, unit: string) => edgeOf(self, unit, false),
  ],
  'end_of(unit: str)': [
    "The last moment of this 'hour', 'day', 'week', 'month' or 'year'.",
    (self, unit: string) => edgeOf(self, unit, true),
  ],
  'first_of(unit: str, day_of_week: int=None)': [
    "The first day, or the first such weekday, of this 'month', 'quarter' or 'year'.",
    (self, unit: string, day) => outerDayOf(self, unit, false, toWeekday(self, day)),
  ],
  'last_of(unit: str, day_of_week: int=None)': [
    "The last day, or the last such weekday, of this 'month', 'quarter' or 'year'.",
    (self, unit: string, day) => outerDayOf(self, unit, true, toWeekday(self, day)),
  ],
  'nth_of(unit: str, nth: int, day_of_week: int)': [
    "The nth such weekday of this 'month', 'quarter' or 'year'.",
    (self, unit: string, nth: number, day) => nthOf(self, unit, nth, toWeekday(self, day) ?? 0),
  ],
  'next(day_of_week: int=None)': ['The next such weekday.', (self, day) => walk(self, day, 1n)],
  'previous(day_of_week: int=None)': ['The previous such weekday.', (self, day) => walk(self, day, -1n)],
  day_of_week: ['From 0 on Monday; in Airflow 2.7, from 0 on Sunday.', dayOfWeek],
  day_of_year: ['The day of the year, from 1.', ({ fields }) => BigInt(dayOfYear(fields))],
  week_of_year: ['The ISO week.', ({ fields }) => BigInt(isoWeek(fields).week)],
  week_of_month: ['The week of the month, from 1.', weekOfMonth],
  days_in_month: ['The length of the month.', ({ fields }) => BigInt(daysInMonth(fields))],
  quarter: ['The quarter, from 1 to 4.', ({ fields }) => BigInt(quarter(fields))],
  'to_date_string()': ['As YYYY-MM-DD.', (self) => strftime(self, '%Y-%m-%d')],
  'to_formatted_date_string()': ["As 'Mar 31, 2024'.", (self) => strftime(self, '%b %d, %Y')],
  'is_leap_year()': ['Whether the year has 366 days.', ({ fields }) => daysInMonth({ ...fields, month: 2 }) === 29],
  'is_long_year()': [
    'Whether the year has 53 ISO weeks.',
    ({ fields }) => isoWeek({ ...fields, month: 12, day: 28 }).week === 53,
  ],
  'is_same_day(dt)': [
    'Whether the other has the same date.',
    (self, other) =>
      self.kind === 'date' ? self.equals(defined(other)) : dateOf(self).equals(dateOf(peer(self, other))),
  ],
  'diff(dt=None, abs=True)': [
    'The interval from this to the other, with in_days(), in_hours() and more.',
    (self, other, isAbsolute) => new Interval(self, peer(self, other), isTrue(isAbsolute)),
  ],
  'diff_for_humans(other=None, absolute=False, locale=None)': ["As '3 days before'.", diffForHumans],
};

export const PENDULUM_DATETIME: Definitions<Moment> = {
  [`add(${AMOUNTS})`]: [
    'This much later. Days follow the clock; hours alone do not.',
    (self, ...amounts) => shift(self, amounts),
  ],
  [`subtract(${AMOUNTS})`]: ['This much earlier.', (self, ...amounts) => shift(self, negated(amounts))],
  [`set(${FIELDS}, tz=None)`]: [
    'The same, with these fields changed.',
    (self, ...values) => {
      const zone = values[FIELD_NAMES.length] ?? null;
      return set(self, givenFields(values), zone === null ? undefined : toPendulumZone(self.pendulum ?? 3, zone));
    },
  ],
  [`replace(${FIELDS}, tzinfo=True, fold: int=None)`]: [
    'The same, with these fields changed. tzinfo=None drops the zone.',
    (self, ...values) => {
      const [zone, fold] = values.slice(FIELD_NAMES.length);
      return replace(self, givenFields(values), zone === true ? undefined : zone, toFold(fold));
    },
  ],
  'on(year: int, month: int, day: int)': [
    'The same time on another date.',
    (self, ...values) => set(self, givenFields(values)),
  ],
  'at(hour: int, minute: int=0, second: int=0, microsecond: int=0)': [
    'The same date at another time.',
    (self, ...values) => set(self, givenFields(values, FIELD_NAMES.slice(3))),
  ],
  'next(day_of_week: int=None, keep_time=False)': [
    'The start of the next such weekday.',
    (self, day, keepsTime) => walk(self, day, 1n, isTrue(keepsTime)),
  ],
  'previous(day_of_week: int=None, keep_time=False)': [
    'The start of the previous such weekday.',
    (self, day, keepsTime) => walk(self, day, -1n, isTrue(keepsTime)),
  ],
  'in_timezone(tz)': ["The same instant in a zone such as 'Europe/Berlin'.", inTimezone],
  'in_tz(tz)': ['The same as in_timezone().', inTimezone],
  'naive()': ['The same clock time with no zone.', (self) => self.with({ zone: undefined, fold: false })],
  timezone: ['The time zone.', (self) => self.zone ?? null],
  tz: ['The time zone.', (self) => self.zone ?? null],
  timezone_name: ['The name of the time zone.', (self) => self.zone?.name ?? null],
  offset: ['The offset from UTC in seconds.', offsetSeconds],
  'get_offset()': ['The offset from UTC in seconds.', offsetSeconds],
  offset_hours: ['The offset from UTC in hours, as a float.', (self) => Number(offsetSeconds(self)) / 60 / 60],
  'is_utc()': ['Whether the offset is zero.', (self) => offsetSeconds(self) === 0n],
  'is_dst()': ['Whether it is summer time.', (self) => dst(self)?.isTrue() ?? true],
  int_timestamp: ['The whole seconds since 1970 began in UTC.', (self) => floorDivide(awareInstant(self), SECOND)],
  float_timestamp: ['The same as timestamp().', (self) => divide(self.instant, SECOND)],
  'to_iso8601_string()': [
    'As 2024-03-31T00:30:00Z.',
    (self) => (self.zone?.name === 'UTC' ? self.isoformat().replace('+00:00', 'Z') : self.isoformat()),
  ],
  'to_rfc3339_string()': ['The same as isoformat().', (self) => self.isoformat()],
  ...Object.fromEntries(
    Object.entries(STANDARDS).map(([name, format]) => [
      `to_${name}_string()`,
      [`As ${format}.`, (self: Moment) => formatTokens(self, format)],
    ]),
  ),
};

export function diffForHumans(self: Moment, other: Value, isAbsolute: Value = false, locale: Value = null): string {
  requireEnglish(locale);
  return new Interval(self, peer(self, other), true).forHumans(isTrue(isAbsolute));
}

function shift(self: Moment, amounts: Value[]): Moment {
  const [years = 0n, months = 0n, weeks = 0n, days = 0n, hours, minutes, seconds, microseconds] = amounts;
  const count = (value: Value) =>
    Number(asInteger(value) ?? unfaithful('A number of years or months that is not an int'));
  const length = totalMicroseconds({ weeks, days, hours, minutes, seconds, microseconds });
  // pendulum carries fractions from unit to unit in floats.
  if (amounts.some((amount) => typeof amount === 'number' && !Number.isInteger(amount * 64))) {
    unfaithful('Adding a fraction that a float holds inexactly', 'use a smaller unit');
  }
  const followsClock = [years, months, weeks, days].some(isTrue);
  return add(self, { months: count(years) * 12 + count(months), microseconds: length, followsClock });
}

function negated(amounts: Value[]): Value[] {
  return amounts.map((amount) => signed('-', amount));
}

function walk(self: Moment, day: Value, direction: 1n | -1n, keepsTime = false): Moment {
  return walkTo(self, toWeekday(self, day) ?? weekday(self.fields), direction, keepsTime);
}

/** From 0 on Monday, whichever day this pendulum counts from. */
function toWeekday({ pendulum }: Moment, day: Value): number | undefined {
  if (typeof day !== 'number') return undefined;
  if (day < 0 || day > 6) unfaithful('A day of the week outside 0 to 6');
  return pendulum === 2 ? (day + 6) % 7 : day;
}

function weekOfMonth({ fields, pendulum }: Moment): bigint {
  const first = { ...fields, day: 1 };
  if (pendulum === 2) return BigInt(isoWeek(fields).week - isoWeek(first).week + 1);
  return BigInt(Math.ceil((fields.day + weekday(first)) / 7));
}

function offsetSeconds({ offset }: Moment): bigint {
  return (offset ?? unfaithful('The offset of a DateTime with no time zone')) / SECOND;
}

/** The other date of a method that takes two. */
function peer(self: Moment, value: Value): Moment {
  const other = defined(value);
  if (other === null) unfaithful('The difference from now', 'it depends on the clock');
  if (!(other instanceof Moment) || other.kind === 'time') return wrongType(other, 'the other date', 'a date');
  if (self.kind === 'date') return dateOf(other, self);
  if (other.kind === 'date') fail('value', 'pendulum needs two datetimes here, but one is a date.');
  if (!other.zone && !other.pendulum) unfaithful("Passing a datetime with no time zone to pendulum's method");
  return asPendulum(other, self.pendulum ?? 3);
}

function requireEnglish(locale: Value): void {
  if (locale !== null && locale !== 'en') unfaithful('A locale other than English');
}
