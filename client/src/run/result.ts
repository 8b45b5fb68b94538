import type { Column } from '../../../server/src/sqlserver';
import type { CellRange, ResultRow, ResultSummary, Sort } from './messages';
import { sortRows } from './sort';

const CELL_PREVIEW = 300;
const MOST_ROWS_SENT = 500;

export interface ResultTable {
  columns: Column[];
  rows: ResultRow[];
}

/** A result set as the panel keeps it. `rows` are in the server's order. */
export interface Result extends ResultTable, Omit<ResultSummary, 'kept'> {
  sorted?: ResultRow[];
  /** For each row that has any, the columns in which a secret was replaced. */
  masked: Map<ResultRow, number[]>;
}

export function summaryOfResult({ rows, omitted, incomplete, arriving, widths, sort }: Result): ResultSummary {
  return { kept: rows.length, omitted, incomplete, arriving, widths, sort };
}

/** Goes from ascending to descending to the server's order. */
export function toggleSort(result: Result, column: number): void {
  const next: Sort = { column, descending: result.sort?.column === column };
  result.sort = next.descending && result.sort?.descending ? undefined : next;
  result.sorted = undefined;
}

/** The result in the order on screen. */
export function shownTable(result: Result): ResultTable {
  const { columns, rows, sort } = result;
  if (!sort) return { columns, rows };
  if (result.sorted?.length !== rows.length) result.sorted = sortRows(rows, columns[sort.column]?.type ?? '', sort);
  return { columns, rows: result.sorted };
}

/** Rows for the page, with long cells cut short. */
export function windowOf(result: Result, from: number, to: number): ResultRow[] {
  const rows = shownTable(result).rows.slice(from, Math.min(to, from + MOST_ROWS_SENT));
  return rows.map((row) => row.map(preview));
}

export function cellsIn(result: Result, { top, bottom, left, right }: CellRange): ResultTable {
  const { columns, rows } = shownTable(result);
  return {
    columns: columns.slice(left, right + 1),
    rows: rows.slice(top, bottom + 1).map((row) => row.slice(left, right + 1)),
  };
}

/** How many cells of the block, and of its headings if those go along, had a secret replaced. */
export function maskedIn(result: Result, { top, bottom, left, right }: CellRange, headers: boolean): number {
  const rows = shownTable(result).rows.slice(top, bottom + 1);
  const cells = rows.flatMap((row) => result.masked.get(row) ?? []).filter((at) => left <= at && at <= right);
  return cells.length + result.columns.slice(left, right + 1).filter(({ masked }) => headers && masked).length;
}

function preview(value: string | null): string | null {
  if (value === null || value.length <= CELL_PREVIEW) return value;
  return `${value.slice(0, CELL_PREVIEW).replace(/[\uD800-\uDBFF]$/, '')}…`;
}
