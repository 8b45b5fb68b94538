// The place that a number or a date in a name gives a file or folder.
import { compareText } from '../../base';
import { LEADING_NUMBER } from './ids';

export interface Ordinal {
  /** Only names of one series are in order with each other: '' if they start with the number, or what stands before it. */
  series: string;
  numbers: bigint[];
  letter: string;
}

/** Which comes first in a date that ends with its year; `none` if such names are numbers of steps. */
export type DateOrder = 'dmy' | 'mdy' | 'none';

const YEAR = String.raw`(?<year>(?:19|2\d)\d\d)`;
/** Without marks between them, a month and a day have two digits. */
const MONTH = String.raw`(?<month>0[1-9]|1[0-2]|(?<=\D)[1-9](?!\d))`;
const DAY = String.raw`(?<day>0[1-9]|[12]\d|3[01]|(?<=\D)[1-9](?!\d))`;
const CLOCK = String.raw`(?:\d\d|\d(?=\D))(?:[-_.:h]?\d\d){1,2}(?:[-_.]?\d{1,9})?`;
/** A time or a count within the day, and the end of the number. */
const WITHIN_DAY = String.raw`(?:[-_.T ]?(?:(?<clock>${CLOCK})|(?<count>\d{1,3})))?Z?(?<letter>[a-z]?)(?:[_\-. ]|$)`;

const MAY_HOLD_DATE = /\d{4}[-_.]?\d|\d[-_.]\d{4}/;
const YEAR_FIRST = new RegExp(String.raw`^(?<series>\D*)${YEAR}(?<mark>[-_.]?)${MONTH}\k<mark>${DAY}${WITHIN_DAY}`);
const YEAR_LAST = new RegExp(
  String.raw`^(?<first>[0-3]?\d)(?<mark>[-_.])(?<second>[0-3]?\d)\k<mark>${YEAR}${WITHIN_DAY}`,
);
const YEAR_AND_MONTH = new RegExp(String.raw`^${YEAR}[-_](?<month>0[1-9]|1[0-2])(?:[_\-. ]|$)`);
const THREE_NUMBERS = /^\d\d?([-_.])\d\d?\1\d{3,5}(?!\d)/;
const MARKED_YEAR = /^\d{4}[-_.](\d\d?)(?!\d)(?:[-_.](\d\d?)(?!\d))?/;
const PREFIXED_NUMBER = /^(script|step|migration|patch|v)[_\- ]?(\d+(?:[._]\d+)*)([a-z]?)(?:[_\-. ]|$)/i;

export function ordinalOf(name: string, order: DateOrder = 'dmy'): Ordinal | undefined {
  if (!/\d/.test(name)) return undefined;
  const date = MAY_HOLD_DATE.test(name) ? dateOf(name, order) : undefined;
  if (date) return date;
  const plain = LEADING_NUMBER.exec(name) ?? /^(\d+)\/$/.exec(name);
  const [series = '', digits, letter = ''] = plain
    ? ['', plain[1], plain[2]]
    : (PREFIXED_NUMBER.exec(name)?.slice(1) ?? []);
  return digits ? { series: series.toLowerCase(), numbers: digits.split(/[._]/).map(BigInt), letter } : undefined;
}

/** The ordinals of one folder's names. Beside `2000_10_a`, which may be a date, `3000_b` is counted as a year too. */
export function ordinalsOf(names: string[]): (Ordinal | undefined)[] {
  const [order = 'dmy'] = dateOrdersOf(names);
  const countsYears = names.some((name) => MARKED_YEAR.test(name) && dateOf(name, order));
  return names.map((name) => {
    const ordinal = ordinalOf(name, order);
    if (!countsYears || !ordinal || ordinal.series || dateOf(name, order)) return ordinal;
    const [, month = 0, day = 0] = MARKED_YEAR.exec(name) ?? [];
    const [year = 0n, ...rest] = ordinal.numbers;
    return { ...ordinal, numbers: [year * 10_000n + BigInt(month) * 100n + BigInt(day), ...rest] };
  });
}

/** The ways to read the dates of one folder's names. With dots between its parts, a date starts with the day. */
export function dateOrdersOf(names: string[]): DateOrder[] {
  const dates = names.map(yearLast).filter((parts) => parts !== undefined);
  if (!dates.length) return ['dmy'];
  const others = names.filter((name) => !dateOf(name, 'dmy'));
  if (others.some((name) => THREE_NUMBERS.test(name))) return ['none'];
  // 02_load comes after 01_01_2000_a if that is a step, and before it if it is a date.
  const lowest = dates.reduce((least, { first }) => Math.min(least, Number(first)), 99);
  const orSteps = others.some((name) => Number(LEADING_NUMBER.exec(name)?.[1]) > lowest) ? (['none'] as const) : [];
  if (dates.some(({ second }) => Number(second) > 12)) return ['mdy', ...orSteps];
  const isDayFirst = dates.every(({ mark }) => mark === '.') || dates.some(({ first }) => Number(first) > 12);
  return isDayFirst ? ['dmy', ...orSteps] : ['dmy', 'mdy', ...orSteps];
}

function yearLast(name: string): Record<string, string | undefined> | undefined {
  const parts = YEAR_LAST.exec(name)?.groups;
  const [low = 0, high = 0] = [Number(parts?.first), Number(parts?.second)].sort((a, b) => a - b);
  return low >= 1 && low <= 12 && high <= 31 ? parts : undefined;
}

export function compareOrdinals(a: Ordinal, b: Ordinal): number {
  for (let index = 0; index < Math.max(a.numbers.length, b.numbers.length); index++) {
    const difference = (a.numbers[index] ?? -1n) - (b.numbers[index] ?? -1n);
    if (difference) return difference < 0n ? -1 : 1;
  }
  return compareText(a.letter, b.letter);
}

/** Numbered names in their order, then the rest; the same on every machine, whatever its locale. */
export function inOrder<Item extends { name: string }>(items: Item[], order?: DateOrder): Item[] {
  return items
    .map((item) => ({ item, ordinal: ordinalOf(item.name, order) }))
    .sort(({ item: a, ordinal: first }, { item: b, ordinal: second }) => {
      const byNumber = first && second ? compareText(first.series, second.series) || compareOrdinals(first, second) : 0;
      return byNumber || Number(!first) - Number(!second) || compareText(a.name, b.name);
    })
    .map(({ item }) => item);
}

/** However it is written, a date is one number, such as 20250309. Its time, or a count within the day, follows. */
function dateOf(name: string, order: DateOrder): Ordinal | undefined {
  const parts =
    (YEAR_FIRST.exec(name) ?? YEAR_AND_MONTH.exec(name))?.groups ?? (order === 'none' ? undefined : yearLast(name));
  if (!parts) return undefined;
  const { series = '', year, first, second, clock, count, letter = '' } = parts;
  const [day = parts.day ?? '', month = parts.month ?? ''] = order === 'dmy' ? [first, second] : [second, first];
  const time = clock?.replace(/^\d(?!\d)/, '0$&').replace(/\D/g, '');
  const within = time ? [time.slice(0, 6).padEnd(6, '0'), time.slice(6)] : [count];
  const numbers = [year + month.padStart(2, '0') + day.padStart(2, '0'), ...within];
  return {
    series: series.toLowerCase().replace(/[-_. ]+$/, ''),
    numbers: numbers.flatMap((one) => (one ? BigInt(one) : [])),
    letter,
  };
}
