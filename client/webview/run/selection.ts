import type { CellRange } from '../../src/run/messages';

/** Row -1 holds the headings, and column -1 the row numbers. */
export interface Position {
  row: number;
  column: number;
}

export interface GridSelection {
  anchor: Position;
  cursor: Position;
}

export interface GridSize {
  rows: number;
  columns: number;
}

export const CORNER: Position = { row: -1, column: -1 };

/** A heading stands for its whole column, and a row's number for the whole row. */
export function selectedRange({ anchor, cursor }: GridSelection, size: GridSize): CellRange {
  const span = (a: number, b: number, count: number) =>
    a < 0 || b < 0 ? ([0, Math.max(0, count - 1)] as const) : ([Math.min(a, b), Math.max(a, b)] as const);
  const [top, bottom] = span(anchor.row, cursor.row, size.rows);
  const [left, right] = span(anchor.column, cursor.column, size.columns);
  return { top, bottom, left, right };
}

/** Where a key takes the cursor, if it is one that moves it. */
export function moved(
  { row, column }: Position,
  event: KeyboardEvent,
  size: GridSize,
  page: number,
): Position | undefined {
  const far = event.ctrlKey || event.metaKey;
  const step = far ? Infinity : 1;
  const move = {
    ArrowUp: [-step, 0],
    ArrowDown: [step, 0],
    ArrowLeft: [0, -step],
    ArrowRight: [0, step],
    PageUp: [-page, 0],
    PageDown: [page, 0],
    Home: [far ? -Infinity : 0, -Infinity],
    End: [far ? Infinity : 0, Infinity],
  }[event.key];
  if (!move) return undefined;
  const [down = 0, across = 0] = move;
  // Only a single step leaves the values for the headings.
  const clamp = (from: number, by: number, count: number) =>
    Math.min(count - 1, Math.max(from + by, from < 0 || (by === -1 && !event.shiftKey) ? -1 : 0));
  return { row: clamp(row, down, size.rows), column: clamp(column, across, size.columns) };
}
