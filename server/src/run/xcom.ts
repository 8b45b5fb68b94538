import { type Data, dataToJson } from '../jinja';
import type { Column } from './events';
import type { SessionEvent } from './session';

export const XCOM_ROWS = 50;

/** Keeps the start of the last result set that it sees. */
export function xcomCollector() {
  let last: { columns: Column[]; rows: (string | null)[][]; count: number } | undefined;
  return {
    see(event: SessionEvent): void {
      if (event.event === 'columns') last = { columns: event.columns, rows: [], count: 0 };
      else if (event.event === 'row' && last && ++last.count <= XCOM_ROWS) last.rows.push(event.values);
    },
    rowCount: (): number => last?.count ?? 0,
    json: (): string | undefined => last && xcomJson(last.columns, last.rows),
  };
}

function xcomJson(columns: Column[], rows: (string | null)[][]): string {
  const fields = withKeys(columns);
  return dataToJson(rows.map((row) => new Map(fields.map(({ key, type }, at) => [key, cell(row[at] ?? null, type)]))));
}

/** As `xcom_keys` of the Airflow operator does. */
function withKeys(columns: Column[]): { key: string; type: string }[] {
  const names = new Set(columns.map(({ name }) => name));
  const taken = new Set<string>();
  return columns.map(({ name, type }, index) => {
    let key = name && !taken.has(name) ? name : `column_${index + 1}`;
    while (taken.has(key) || (key !== name && names.has(key))) key += '_';
    taken.add(key);
    return { key, type };
  });
}

const INTEGERS = new Set(['tinyint', 'smallint', 'int', 'bigint']);
const TIMES = new Set(['time', 'smalldatetime', 'datetime', 'datetime2', 'datetimeoffset']);

function cell(text: string | null, type: string): Data {
  if (text === null) return null;
  if (type === 'bit') return text === '1';
  if (INTEGERS.has(type)) return BigInt(text);
  if (!TIMES.has(type)) return text;
  // Python's times have microseconds, no more and no less.
  return text.replace(/(\d\d:\d\d:\d\d)\.?(\d*)/, (_, time, digits) => `${time}.${digits.padEnd(6, '0').slice(0, 6)}`);
}
