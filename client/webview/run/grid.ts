import type { Column } from '../../../server/src/run/events';
import { element, icon } from '../dom';
import { isNumeric, rowCount } from './format';

/** Rows are drawn this many at a time, as scrolling nears them. */
const ROWS_AT_ONCE = 40;
const LONG_CELL = 80;

export interface Grid {
  node: HTMLElement;
  /** `entry` is the row's index in the transcript. */
  addRow(entry: number, values: (string | null)[]): void;
  omit(rows: number): void;
}

export function createGrid(title: string, columns: Column[], openCell: (entry: number, column: number) => void): Grid {
  const rows: { entry: number; values: (string | null)[] }[] = [];
  const alignments = columns.map((column) => (isNumeric(column.type) ? 'number' : 'text'));
  let wanted = ROWS_AT_ONCE;
  let drawn = 0;
  let omitted = 0;

  const corner = element('th', { class: 'ordinal', scope: 'col', 'aria-label': 'Row', tabindex: '0' });
  const head = element('tr', {}, corner, ...columns.map((column, index) => heading(column, alignments[index])));
  const body = element('tbody');
  const table = element('table', { role: 'grid', 'aria-label': title, 'aria-readonly': 'true' });
  table.append(element('thead', {}, head), body);
  const viewport = element('div', { class: 'viewport', tabindex: '-1' }, table);
  const total = element('span', { class: 'total' });
  const caption = element('div', { class: 'caption' }, icon('table'), element('span', {}, title), total);
  let tabStop: HTMLElement = corner;

  function draw(): void {
    for (const { values } of rows.slice(drawn, wanted)) {
      const ordinal = element('th', { class: 'ordinal', scope: 'row', tabindex: '-1' }, String(++drawn));
      body.append(element('tr', {}, ordinal, ...values.map((value, index) => cell(value, alignments[index]))));
    }
    const all = rowCount(rows.length + omitted);
    total.textContent = omitted
      ? `${all}, of which the panel keeps the first ${rows.length.toLocaleString('en-US')}`
      : all;
    table.ariaRowCount = String(rows.length + 1);
  }

  function drawUpTo(count: number): void {
    wanted = Math.max(wanted, count);
    draw();
  }

  function positionOf(event: Event) {
    const target = (event.target as Element).closest<HTMLTableCellElement>('td, th');
    return target && { target, row: (target.parentElement as HTMLTableRowElement).rowIndex, column: target.cellIndex };
  }

  function open({ row, column }: { row: number; column: number }): void {
    const entry = rows[row - 1]?.entry;
    if (entry !== undefined && column > 0) openCell(entry, column - 1);
  }

  viewport.addEventListener('scroll', () => {
    const below = viewport.scrollHeight - viewport.scrollTop - viewport.clientHeight;
    if (below < viewport.clientHeight) drawUpTo(drawn + ROWS_AT_ONCE);
  });
  table.addEventListener('click', (event) => {
    const position = positionOf(event);
    if (position?.target.classList.contains('long')) open(position);
  });
  table.addEventListener('focusin', (event) => {
    tabStop.tabIndex = -1;
    tabStop = event.target as HTMLElement;
    tabStop.tabIndex = 0;
  });
  table.addEventListener('keydown', (event) => {
    const position = positionOf(event);
    if (!position) return;
    if (event.key === 'Enter') open(position);
    const move = MOVES[event.key];
    if (!move) return;
    event.preventDefault();
    const row = clamp(position.row + move.rows, rows.length);
    drawUpTo(row + 1);
    table.rows[row]?.cells[clamp(position.column + move.columns, columns.length)]?.focus();
  });

  draw();
  return {
    node: element('section', { class: 'result' }, caption, viewport),
    addRow(entry, values) {
      rows.push({ entry, values });
      draw();
    },
    omit(count) {
      omitted += count;
      draw();
    },
  };
}

const MOVES: Record<string, { rows: number; columns: number }> = {
  ArrowUp: { rows: -1, columns: 0 },
  ArrowDown: { rows: 1, columns: 0 },
  ArrowLeft: { rows: 0, columns: -1 },
  ArrowRight: { rows: 0, columns: 1 },
  PageUp: { rows: -10, columns: 0 },
  PageDown: { rows: 10, columns: 0 },
  Home: { rows: 0, columns: -Infinity },
  End: { rows: 0, columns: Infinity },
};

function clamp(value: number, last: number): number {
  return Math.max(0, Math.min(value, last));
}

function heading({ name, type }: Column, alignment = ''): HTMLElement {
  const label = element('span', { class: name ? 'name' : 'name unnamed' }, name || '(no column name)');
  const kind = element('span', { class: 'type' }, type);
  return element('th', { class: alignment, scope: 'col', tabindex: '-1' }, label, ' ', kind);
}

function cell(value: string | null, alignment = ''): HTMLElement {
  if (value === null) {
    const mark = element('span', { class: 'null' }, 'NULL');
    return element('td', { class: alignment, tabindex: '-1', 'aria-label': 'NULL, no value' }, mark);
  }
  const oneLine = value.replace(/\r\n?|\n/g, '↵');
  if (oneLine === value && value.length <= LONG_CELL) return element('td', { class: alignment, tabindex: '-1' }, value);
  const title = `${value}\n\nClick or press Enter to open the whole text.`;
  return element('td', { class: `${alignment} long`, tabindex: '-1', title }, element('span', {}, oneLine));
}
