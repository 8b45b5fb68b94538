// The values of a Param's `format` that Airflow checks, as strictly as any supported version does.
import { DateTime } from 'luxon';
import * as z from 'zod';

const TIME = String.raw`([01]\d|2[0-3]):[0-5]\d:[0-5]\d`;
const DATE = String.raw`\d{4}-\d\d-\d\d`;

const isoOf = (shape: string) => (value: string) =>
  new RegExp(`^${shape}$`, 'i').test(value) && DateTime.fromISO(value).isValid;
const isEmail = (value: string): boolean => value.includes('@');

export const PARAM_FORMATS = new Map<string, [wanted: string, fits: (value: string) => boolean]>([
  ['date', ['a date such as 2025-01-31', isoOf(DATE)]],
  [
    'date-time',
    ['a date-time such as 2025-01-31T06:00:00+00:00', isoOf(String.raw`${DATE}T${TIME}(\.\d+)?(Z|[+-]\d\d:\d\d)`)],
  ],
  ['time', ['a time such as 06:00:00', isoOf(TIME)]],
  ['email', ['an email address', isEmail]],
  ['idn-email', ['an email address', isEmail]],
  ['uuid', ['a UUID', (value) => z.regexes.guid.test(value)]],
  ['ipv4', ['an IPv4 address', (value) => z.regexes.ipv4.test(value)]],
  ['ipv6', ['an IPv6 address', (value) => z.ipv6().safeParse(value).success]],
  ['regex', ['a regular expression', isPattern]],
]);

export const LONGEST_PATTERN = 10_000;

export function isPattern(value: unknown): boolean {
  try {
    return typeof value === 'string' && value.length <= LONGEST_PATTERN && Boolean(new RegExp(value));
  } catch {
    return false;
  }
}
