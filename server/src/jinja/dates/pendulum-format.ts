// pendulum's format(), in English.
import { spend } from '../budget';
import { fail, unfaithful } from '../problem';
import { floorDivide } from '../values/numbers';
import { substitute } from '../values/text';
import {
  dayOfYear,
  type Fields,
  isoWeek,
  MONTHS,
  offsetText,
  pad,
  quarter,
  SECOND,
  WEEKDAYS,
  weekday,
} from './calendar';
import type { Moment } from './moment';

type ByToken<T> = Partial<Record<string, (from: T) => string | number | bigint | undefined>>;

const TOKEN =
  /\[([^[]*)\]|\\([^\n])|Mo|M{1,4}|Do|DDDo|D{1,4}|d{2,4}|do?|eo?|E{1,4}|[wW][o|]?|Qo?|YYYY|YY?|[aAxX]|hh?|HH?|kk?|mm?|ss?|S{1,9}|zz?|ZZ?|LTS?|L{1,4}|gg|GG/gu;

const SHORTHANDS: Partial<Record<string, string>> = {
  LTS: 'h:mm:ss A',
  LT: 'h:mm A',
  L: 'MM/DD/YYYY',
  LL: 'MMMM D, YYYY',
  LLL: 'MMMM D, YYYY h:mm A',
  LLLL: 'dddd, MMMM D, YYYY h:mm A',
};

const OF_DATE: ByToken<Fields> = {
  YYYY: ({ year }) => year,
  YY: ({ year }) => String(year).slice(2),
  Y: ({ year }) => year,
  Q: quarter,
  Qo: (fields) => ordinal(quarter(fields)),
  MMMM: ({ month }) => MONTHS[month - 1],
  MMM: ({ month }) => MONTHS[month - 1]?.slice(0, 3),
  MM: ({ month }) => pad(month),
  M: ({ month }) => month,
  Mo: ({ month }) => ordinal(month),
  DDDD: (fields) => pad(dayOfYear(fields), 3),
  DDD: dayOfYear,
  DDDo: (fields) => ordinal(dayOfYear(fields)),
  DD: ({ day }) => pad(day),
  D: ({ day }) => day,
  Do: ({ day }) => ordinal(day),
  dddd: (fields) => WEEKDAYS[weekday(fields)],
  ddd: (fields) => WEEKDAYS[weekday(fields)]?.slice(0, 3),
  dd: (fields) => WEEKDAYS[weekday(fields)]?.slice(0, 2),
  d: (fields) => (weekday(fields) + 1) % 7,
  do: (fields) => ordinal((weekday(fields) + 1) % 7),
  E: (fields) => weekday(fields) + 1,
  wo: (fields) => ordinal(isoWeek(fields).week),
};

const OF_TIME: ByToken<Fields> = {
  HH: ({ hour }) => pad(hour),
  H: ({ hour }) => hour,
  hh: ({ hour }) => pad(hour % 12 || 12),
  h: ({ hour }) => hour % 12 || 12,
  mm: ({ minute }) => pad(minute),
  m: ({ minute }) => minute,
  ss: ({ second }) => pad(second),
  s: ({ second }) => second,
  A: ({ hour }) => (hour < 12 ? 'AM' : 'PM'),
};

const OF_ZONE: ByToken<Moment> = {
  X: (moment) => floorDivide(awareInstant(moment), SECOND),
  x: (moment) => floorDivide(awareInstant(moment), 1000n),
  z: ({ zone }) => zone?.name ?? '',
  zz: (moment) => moment.zone?.abbreviationAt(moment.instant) ?? '',
  Z: ({ offset }) => (offset === undefined ? '' : offsetText(offset).slice(0, 6)),
  ZZ: ({ offset }) => (offset === undefined ? '' : offsetText(offset, '').slice(0, 5)),
};

export function formatTokens(moment: Moment, format: string): string {
  return substitute(format, TOKEN, (token, quoted, escaped) => {
    spend();
    return quoted || escaped || String(expand(moment, token));
  });
}

export function awareInstant(moment: Moment): bigint {
  return moment.zone ? moment.instant : fail('type', 'A DateTime with no time zone has no timestamp.');
}

function expand(moment: Moment, token: string): string | number | bigint | undefined {
  const { kind, fields, pendulum } = moment;
  const shorthand = SHORTHANDS[token];
  if (shorthand) return formatTokens(moment, shorthand);
  if (token[0] === 'e' && pendulum === 2) return token;
  const isFraction = /^S{1,6}$/.test(token);
  const lacks = kind === 'date' ? OF_TIME[token] || isFraction : kind === 'time' && OF_DATE[token];
  if (lacks) fail('runtime', `A ${moment.typeName} has nothing for the token '${token}'.`);
  if (isFraction) return pad(fields.microsecond, 6).slice(0, token.length);
  const known =
    (OF_DATE[token] ?? OF_TIME[token])?.(fields) ?? (kind === 'datetime' ? OF_ZONE[token]?.(moment) : undefined);
  if (known !== undefined) return known;
  if (/^(a|w|W|kk?)$/.test(token)) return pendulum === 2 && token !== 'a' ? '' : token;
  return unfaithful(`The token '${token}' of format()`, 'put plain text between [ and ]');
}

function ordinal(number: number): string {
  return `${number}${(Math.floor(number / 10) % 10 !== 1 && ['th', 'st', 'nd', 'rd'][number % 10]) || 'th'}`;
}
