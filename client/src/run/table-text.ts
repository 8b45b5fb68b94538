// A result set as text for a file or the clipboard.
import { type Options, stringify } from 'csv-stringify/sync';
import { withKeys } from '../../../server/src/run';
import { isNumeric } from './column-types';
import type { ResultTable } from './result';

export interface TableText {
  text: string;
  /** How many cells got a `'` in front. */
  guarded: number;
}

/** The mark tells Excel that the file is UTF-8. Quoting all text keeps it whole where the list separator is `;`. */
export function toCsv(table: ResultTable): TableText {
  return delimited(table, true, { bom: true, record_delimiter: 'windows', quoted_string: true });
}

/** One cell is copied as it is; more are separated by tabs, for a spreadsheet. */
export function toClipboard(table: ResultTable, headers: boolean): TableText {
  const [first, ...more] = table.rows;
  if (!headers && first?.length === 1 && !more.length) return { text: first[0] ?? '', guarded: 0 };
  return delimited(table, headers, { delimiter: '\t', eof: false, quoted_match: /^$/ });
}

/** An object for each row, with the keys that an XCom would have. */
export function toJson({ columns, rows }: ResultTable): TableText {
  const fields = withKeys(columns);
  // An object would move keys such as "2024" to the front.
  const lines = rows.map((row) => {
    const members = fields.map(({ key, type }, at) => `${JSON.stringify(key)}: ${jsonValue(row[at] ?? null, type)}`);
    return `\n  {${members.join(', ')}}`;
  });
  return { text: `[${lines.join(',')}\n]\n`, guarded: 0 };
}

/** NULL is an empty field, and an empty string is `""`. Text that a spreadsheet would run as a formula gets a `'`. */
function delimited({ columns, rows }: ResultTable, headers: boolean, options: Options): TableText {
  const numeric = columns.map(({ type }) => isNumeric(type));
  const records = rows.map((row) => row.map((value, at) => (value !== null && numeric[at] ? { value } : value)));
  const write = (guards: boolean) =>
    stringify(headers ? [columns.map(({ name }) => name), ...records] : records, {
      ...options,
      escape_formulas: guards,
      cast: { object: ({ value }) => ({ value: `${value}`, escape_formulas: false }) },
    });
  const text = write(true);
  // The library alone knows which cells it guards, and each grows by one character.
  return { text, guarded: text.length - write(false).length };
}

/** Most readers of JSON would round a bigint, a decimal or money, so those stay text. */
function jsonValue(value: string | null, type: string): string {
  if (value === null) return 'null';
  if (type === 'bit') return String(value === '1');
  return JSON.stringify(/^((tiny|small)?int|float|real)$/.test(type) ? Number(value) : value);
}
