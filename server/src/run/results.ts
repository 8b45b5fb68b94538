import type { Column, SessionEvent } from '../sqlserver';

export const XCOM_ROWS = 50;
export const INTEGERS = new Set(['tinyint', 'smallint', 'int', 'bigint']);
export const TIMES = new Set(['time', 'smalldatetime', 'datetime', 'datetime2', 'datetimeoffset']);

/** As much of a task's results as its XCom, check or branch can need. */
export interface TaskResults {
  first?: ResultSet;
  last?: ResultSet;
  sets: number;
  /** Of all result sets. */
  rows: number;
}

export interface ResultSet {
  columns: Column[];
  /** The first `XCOM_ROWS` of `count`. */
  rows: (string | null)[][];
  count: number;
}

export function collect(results: TaskResults, event: SessionEvent): void {
  if (event.event === 'columns') {
    results.last = { columns: event.columns, rows: [], count: 0 };
    results.first ??= results.last;
    results.sets++;
  } else if (event.event === 'row' && results.last) {
    results.rows++;
    if (++results.last.count <= XCOM_ROWS) results.last.rows.push(event.values);
  }
}
