import { isNumeric } from './column-types';
import type { ResultRow, Sort } from './messages';

type SortKey = bigint | number | string;

/** The most digits that a decimal can have after its point. */
const MAX_SCALE = 38;
const collator = new Intl.Collator('en');

/** Compares values as their type does, with no rounding. NULL is the least, as in SQL Server, and ties keep their order. */
export function sortRows(rows: ResultRow[], type: string, { column, descending }: Sort): ResultRow[] {
  const compare = /char|text|xml|variant/.test(type)
    ? (a: SortKey, b: SortKey) => collator.compare(`${a}`, `${b}`)
    : bySize;
  const ascending = (a: SortKey | null, b: SortKey | null) =>
    a === null || b === null ? Number(a !== null) - Number(b !== null) : compare(a, b);
  return rows
    .map((row) => {
      const value = row[column] ?? null;
      return { row, key: value === null ? null : keyOf(value, type) };
    })
    .sort((a, b) => (descending ? ascending(b.key, a.key) : ascending(a.key, b.key)))
    .map(({ row }) => row);
}

function bySize(a: SortKey, b: SortKey): number {
  return Number(a > b) - Number(a < b);
}

/** Other dates and times, and binary values, are written so that their text is in order. */
function keyOf(value: string, type: string): SortKey {
  if (type === 'float' || type === 'real') return Number(value);
  if (isNumeric(type)) {
    const [whole, fraction = ''] = value.split('.');
    return BigInt(whole + fraction.padEnd(MAX_SCALE, '0'));
  }
  if (type !== 'datetimeoffset') return value;
  const [date, time = '', offset] = value.split(' ');
  const [seconds, fraction = ''] = time.split('.');
  return BigInt(Date.parse(`${date}T${seconds}${offset}`)) * 10_000n + BigInt(fraction.padEnd(7, '0'));
}
