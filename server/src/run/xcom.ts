import { type Data, dataToJson } from '../jinja';
import type { RunContext } from '../pipeline';
import type { Column } from './events';
import { INTEGERS, type ResultSet, TIMES } from './results';

/** As in Airflow, running a task drops its earlier XCom, whether or not it gives a new one. */
export function withXcom(xcoms: RunContext['xcoms'], task: string, value: string | undefined): RunContext['xcoms'] {
  const { [task]: _, ...others } = xcoms;
  return value === undefined ? others : { ...others, [task]: { return_value: value } };
}

export function xcomJson({ columns, rows }: ResultSet): string {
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

function cell(text: string | null, type: string): Data {
  if (text === null) return null;
  if (type === 'bit') return text === '1';
  if (INTEGERS.has(type)) return BigInt(text);
  if (!TIMES.has(type)) return text;
  // Python's times have microseconds, no more and no less.
  return text.replace(/(\d\d:\d\d:\d\d)\.?(\d*)/, (_, time, digits) => `${time}.${digits.padEnd(6, '0').slice(0, 6)}`);
}
