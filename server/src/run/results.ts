import type { Column, SessionEvent } from '../sqlserver';

export const XCOM_ROWS = 50;
export const INTEGERS = new Set(['tinyint', 'smallint', 'int', 'bigint']);
export const TIMES = new Set(['time', 'smalldatetime', 'datetime', 'datetime2', 'datetimeoffset']);

/** As much of a task's results as its XCom, check or branch can need. */
export interface TaskResults {
  first?: ResultSet;
  last?: ResultSet;
  /** The first of the latest batch, which is the one that Airflow's own SQL operator takes. */
  leading?: ResultSet;
  sets: number;
  /** Of all result sets. */
  rows: number;
}

export interface ResultSet {
  columns: Column[];
  /** The first `XCOM_ROWS` of `count`, unless it is kept whole. */
  rows: (string | null)[][];
  count: number;
}

/** Takes the events of one batch. With `isLeadingWhole`, every row of its first result set is kept. */
export function collector(results: TaskResults, isLeadingWhole: boolean): (event: SessionEvent) => void {
  results.leading = undefined;
  return (event) => {
    const { last, leading } = results;
    if (event.event === 'columns') {
      results.last = { columns: event.columns, rows: [], count: 0 };
      results.first ??= results.last;
      results.leading ??= results.last;
      results.sets++;
    } else if (event.event === 'row' && last) {
      results.rows++;
      if (++last.count <= XCOM_ROWS || (isLeadingWhole && last === leading)) last.rows.push(event.values);
    }
  };
}
