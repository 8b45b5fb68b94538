// A schedule such as `6h` or `1mo`.

const DAY = 86_400;
const UNITS: Record<string, { months?: number; seconds?: number; word: string }> = {
  y: { months: 12, word: 'year' },
  mo: { months: 1, word: 'month' },
  w: { seconds: 7 * DAY, word: 'week' },
  d: { seconds: DAY, word: 'day' },
  h: { seconds: 3600, word: 'hour' },
  m: { seconds: 60, word: 'minute' },
  s: { seconds: 1, word: 'second' },
};
const PART = /(\d{1,9})(y|mo|w|d|h|m|s) ?/g;

export function parseInterval(text: string): { months: number; seconds: number } | undefined {
  if (!text || text.replace(PART, '')) return undefined;
  const total = (of: 'months' | 'seconds'): number =>
    [...text.matchAll(PART)].reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit]?.[of] ?? 0), 0);
  return { months: total('months'), seconds: total('seconds') };
}

/** `1d 12h` is `1 day 12 hours`. */
export function intervalInWords(text: string): string {
  return text
    .replace(PART, (_, count, unit) => `${count} ${UNITS[unit]?.word}${Number(count) === 1 ? '' : 's'} `)
    .trim();
}

/** What `every 6 hours`, `6 hours` or `daily` would be written as. */
export function meantSchedule(text: string): string | undefined {
  const lower = text.trim().toLowerCase();
  const preset = /^@?(hourly|daily|weekly|monthly|quarterly|yearly|once|continuous)$/.exec(lower)?.[1];
  if (preset) return `@${preset}`;
  const [, count = '1', word] = /^(?:every )?(\d+)? ?([a-z]{2,}?)s?$/.exec(lower) ?? [];
  const unit = word && Object.keys(UNITS).find((one) => UNITS[one]?.word.startsWith(word));
  return unit ? count + unit : undefined;
}
