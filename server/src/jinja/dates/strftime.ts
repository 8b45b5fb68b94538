// Python's strftime on Linux, in the C locale.
import { joinTexts, spend } from '../budget';
import { unfaithful } from '../problem';
import { dayOfYear, type Fields, isoWeek, MONTHS, offsetText, pad, WEEKDAYS, weekday } from './calendar';
import type { Moment } from './moment';

type ByCode<T> = Partial<Record<string, T>>;

const NUMBERS: ByCode<[read: (fields: Fields) => number, width: number, filler?: string]> = {
  Y: [({ year }) => fourDigits(year), 4],
  C: [({ year }) => Math.floor(fourDigits(year) / 100), 2],
  y: [({ year }) => year % 100, 2],
  G: [(fields) => fourDigits(isoWeek(fields).year), 4],
  g: [(fields) => isoWeek(fields).year % 100, 2],
  m: [({ month }) => month, 2],
  d: [({ day }) => day, 2],
  e: [({ day }) => day, 2, ' '],
  j: [dayOfYear, 3],
  H: [({ hour }) => hour, 2],
  k: [({ hour }) => hour, 2, ' '],
  I: [({ hour }) => hour % 12 || 12, 2],
  l: [({ hour }) => hour % 12 || 12, 2, ' '],
  M: [({ minute }) => minute, 2],
  S: [({ second }) => second, 2],
  u: [(fields) => weekday(fields) + 1, 1],
  w: [(fields) => (weekday(fields) + 1) % 7, 1],
  U: [(fields) => Math.floor((dayOfYear(fields) + 6 - ((weekday(fields) + 1) % 7)) / 7), 2],
  W: [(fields) => Math.floor((dayOfYear(fields) + 6 - weekday(fields)) / 7), 2],
  V: [(fields) => isoWeek(fields).week, 2],
};

const NAMES: ByCode<(fields: Fields) => string | undefined> = {
  A: (fields) => WEEKDAYS[weekday(fields)],
  a: (fields) => WEEKDAYS[weekday(fields)]?.slice(0, 3),
  B: ({ month }) => MONTHS[month - 1],
  b: ({ month }) => MONTHS[month - 1]?.slice(0, 3),
  h: ({ month }) => MONTHS[month - 1]?.slice(0, 3),
  p: ({ hour }) => (hour < 12 ? 'AM' : 'PM'),
};

const SHORTHANDS: ByCode<string> = {
  c: '%a %b %e %H:%M:%S %Y',
  D: '%m/%d/%y',
  x: '%m/%d/%y',
  F: '%Y-%m-%d',
  T: '%H:%M:%S',
  X: '%H:%M:%S',
  R: '%H:%M',
  r: '%I:%M:%S %p',
  n: '\n',
  t: '\t',
};

const CODE = /(%[-_0^]?.?)/su;
/** With the `u` flag, only half a pair is a character of this range. */
const UNWRITABLE = /[\0\ud800-\udfff]/u;

export function strftime(moment: Moment, format: string): string {
  spend(format.length);
  if (UNWRITABLE.test(format)) unfaithful('A date format with a NUL or half a character');
  // Text and codes by turns.
  return joinTexts(format.split(CODE).map((part, at) => (at % 2 === 0 ? part : textOfCode(moment, part))));
}

function textOfCode(moment: Moment, code: string): string {
  spend();
  const reason = code === '%s' ? "it takes the time for one in the worker's zone; use timestamp()" : undefined;
  return expand(moment, code.slice(1, -1), code.slice(1).slice(-1)) ?? unfaithful(`The date code '${code}'`, reason);
}

function expand(moment: Moment, flag: string, letter: string): string | undefined {
  const { fields, zone } = moment;
  const number = NUMBERS[letter];
  if (number) {
    const [read, width, filler = '0'] = number;
    return String(read(fields)).padStart(flag === '-' ? 0 : width, flag === '_' ? ' ' : flag === '0' ? flag : filler);
  }
  const name = NAMES[letter]?.(fields);
  if (name) return flag === '^' ? name.toUpperCase() : name;
  if (flag) return undefined;
  if (letter === '%') return '%';
  if (letter === 'f') return pad(fields.microsecond, 6);
  if (letter === 'P') return fields.hour < 12 ? 'am' : 'pm';
  if (letter === 'z') return zone ? offsetText(moment.offset ?? 0n, '') : '';
  if (letter === 'Z') return zone?.abbreviationAt(moment.instant) ?? '';
  const shorthand = SHORTHANDS[letter];
  return shorthand && strftime(moment, shorthand);
}

function fourDigits(year: number): number {
  return year >= 1000
    ? year
    : unfaithful('Formatting a year before 1000', 'the padding depends on the version of Python');
}
