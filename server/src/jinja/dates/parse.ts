import { spend } from '../budget';
import { cached } from '../cache';
import { fail, unfaithful } from '../problem';
import { textRepr } from '../values/text';
import { DAY, type Fields, MINUTE, MONTHS, toWall, WEEKDAYS } from './calendar';
import { DateObject } from './date-object';
import type { Moment } from './moment';
import { offsetZone, type Zone } from './zones';

const shortened = (names: string[]) => names.map((name) => name.slice(0, 3));

const CODES: Partial<Record<string, string>> = {
  Y: '\\d{4}',
  y: '\\d\\d',
  m: '1[0-2]|0[1-9]|[1-9]',
  d: '3[01]|[12]\\d|0[1-9]|[1-9]| [1-9]',
  j: '36[0-6]|3[0-5]\\d|[12]\\d\\d|0[1-9]\\d|00[1-9]|[1-9]\\d|0[1-9]|[1-9]',
  H: '2[0-3]|[01]\\d|\\d',
  I: '1[0-2]|0[1-9]|[1-9]',
  M: '[0-5]\\d|\\d',
  S: '6[01]|[0-5]\\d|\\d',
  f: '\\d{1,6}',
  p: 'am|pm',
  z: '[+-]\\d\\d:?[0-5]\\d|Z',
  B: MONTHS.join('|'),
  b: shortened(MONTHS).join('|'),
  A: WEEKDAYS.join('|'),
  a: shortened(WEEKDAYS).join('|'),
};
const SAME_FIELD = [/[Yy].*[Yy]/, /[mBb].*[mBb]/, /[HI].*[HI]/];

const EXTENDED = /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.(\d+))?)?(Z|[+-]\d\d(?::?[0-5]\d)?)?)?$/;
const BASIC = /^(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)(\d\d)(?:\.(\d+))?(Z|[+-]\d\d[0-5]\d)?)?$/;

/** Python's `datetime.strptime`, in the C locale. */
export function strptime(text: string, format: string): Moment {
  if (/[^\t\n\r -~]/.test(text + format)) {
    unfaithful('Reading a date from text that is not ASCII');
  }
  if (format.length > 1000) unfaithful('A date format of over 1,000 characters');
  spend(format.length);
  const match = patternOf(format).exec(text);
  if (match?.[0].length !== text.length) {
    if (format.includes('%z') && /[+-]\d\d:?\d\d:?\d/.test(text)) unfaithful('An offset with seconds');
    fail('value', `The text ${textRepr(text)} doesn't match the date format ${textRepr(format)}.`);
  }
  const { Y, y, m, B, b, d, j, H, I, p, M, S, f, z } = match.groups ?? {};
  const monthName = (B ?? b)?.slice(0, 3).toLowerCase();
  const fields: Fields = {
    year: y ? Number(y) + (Number(y) <= 68 ? 2000 : 1900) : Number(Y ?? 1900),
    month: monthName ? MONTHS.findIndex((name) => name.toLowerCase().startsWith(monthName)) + 1 : Number(m ?? 1),
    day: Number(d ?? 1),
    hour: I ? (Number(I) % 12) + (p?.toLowerCase() === 'pm' ? 12 : 0) : Number(H ?? 0),
    minute: Number(M ?? 0),
    second: Number(S ?? 0),
    microsecond: Number(f?.padEnd(6, '0') ?? 0),
  };
  if (z === 'z') fail('value', "An offset of zero is written 'Z', not 'z'.");
  const wall = j ? toWall({ ...fields, month: 1, day: 1 }) + BigInt(Number(j) - 1) * DAY : toWall(fields);
  return new DateObject({ kind: 'datetime', wall, zone: z ? offsetZone(parseOffset(z)) : undefined });
}

/** The forms of ISO 8601 that every parser reads alike; undefined for any other text. */
export function parseIso(text: string, zoneAt: (offset: bigint) => Zone = offsetZone): Moment | undefined {
  const match = EXTENDED.exec(text) ?? BASIC.exec(text);
  if (!match || match[4] === '24') return undefined;
  const numbers = match.slice(1, 7).map((it) => Number(it ?? 0));
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = numbers;
  const microsecond = Number((match[7] ?? '').slice(0, 6).padEnd(6, '0'));
  const wall = toWall({ year, month, day, hour, minute, second, microsecond });
  return new DateObject({ kind: 'datetime', wall, zone: match[8] ? zoneAt(parseOffset(match[8])) : undefined });
}

function parseOffset(text: string): bigint {
  const digits = text.replace(/\D/g, '').padEnd(4, '0');
  return BigInt(Number(digits.slice(0, 2)) * 60 + Number(digits.slice(2))) * (text[0] === '-' ? -MINUTE : MINUTE);
}

const patternOf = cached((format): RegExp => {
  let used = '';
  const source = format.replace(/%(.?)|(\s+)|[\\^$.*+?()[\]{}|]/gs, (whole, code?: string, blank?: string) => {
    if (code === undefined) return blank ? '\\s+' : `\\${whole}`;
    if (code === '%') return code;
    const pattern = CODES[code] ?? unfaithful(`Reading the date code '%${code}'`);
    if (used.includes(code)) fail('runtime', `The date code '%${code}' can be read only once.`);
    used += code;
    return `(?<${code}>${pattern})`;
  });
  if (SAME_FIELD.some((codes) => codes.test(used))) unfaithful('A date format that reads one field twice');
  return new RegExp(`^${source}`, 'i');
});
