// What a copy or an export takes from a result, and each way in which that differs from what the server has.
import { MASK } from '../../../server/src/render';
import { count, grouped } from '../words';
import type { CellRange } from './messages';
import { cellsIn, maskedIn, type Result } from './result';
import { type TableText, toClipboard, toCsv, toJson } from './table-text';

export function copyOf(result: Result, block: CellRange, headers: boolean) {
  return described(result, block, headers, toClipboard(cellsIn(result, block), headers));
}

export function exportOf(result: Result, format: 'csv' | 'json') {
  const all = { top: 0, bottom: result.rows.length - 1, left: 0, right: result.columns.length - 1 };
  return described(result, all, true, (format === 'csv' ? toCsv : toJson)(cellsIn(result, all)));
}

/** `caveats` are sentences for the user. */
function described(result: Result, block: CellRange, headers: boolean, { text, guarded }: TableText) {
  const { omitted, arriving, incomplete } = result;
  const kept = result.rows.length;
  const rows = Math.max(0, Math.min(block.bottom + 1, kept) - block.top);
  // Whoever picked some of the rows doesn't take them for all, but a result may grow between the pick and the copy.
  const isAll = rows === kept;
  const sent = `${count(kept + omitted, 'row')}${arriving ? ' so far' : ''}`;
  const masked = maskedIn(result, block, headers);
  const caveats = [
    isAll && omitted > 0 && `It has the first ${grouped(kept)} of ${sent}; \`sqldag run --json\` gives every one.`,
    (isAll || rows > 1) && arriving && 'The task is still running, so more rows may follow.',
    isAll && incomplete && 'The result was cut off, so it is incomplete.',
    masked > 0 && `In ${count(masked, 'cell')}, a secret is masked as ${MASK}.`,
    guarded > 0 &&
      `${count(guarded, 'cell')} got a ' in front, so that a spreadsheet runs no formula. An export to JSON adds none.`,
  ];
  return { text, rows, caveats: caveats.filter((caveat) => caveat !== false) };
}
