// Whether results pass a check, and which way they send a branch. The Airflow operators judge alike, word for word.
import Big from 'big.js';
import type { DataCheck, Operand } from '../../config';
import { isSecretCell, MASK } from '../../render';
import { INTEGERS, type ResultSet, type TaskResults, TIMES } from '../results';

/** Why the check fails; undefined if it passes. */
export function checkFailure(check: DataCheck, results: TaskResults): string | undefined {
  try {
    verify(check, results);
    return undefined;
  } catch (error) {
    if (!(error instanceof CheckFailure)) throw error;
    return `The ${check.type} check failed: expected ${error.expected}, got ${error.got}.`;
  }
}

const TRUE_WORDS = ['y', 'yes', 't', 'true', 'on', '1'];
const FALSE_WORDS = ['n', 'no', 'f', 'false', 'off', '0'];

/** The case that the first cell of the last result set picks. */
export function branchCase({ last }: TaskResults): { case: 'true' | 'false' } | { error: string } {
  const [cell] = last ? cellsOf(last) : [];
  if (cell?.text && (cell.type === 'bit' || INTEGERS.has(cell.type)))
    return { case: cell.text === '0' ? 'false' : 'true' };
  const word = cell && TEXT.test(cell.type) ? (cell.text?.toLowerCase() ?? '') : '';
  if (TRUE_WORDS.includes(word)) return { case: 'true' };
  if (FALSE_WORDS.includes(word)) return { case: 'false' };
  const got = cell ? described(cell) : last ? 'no rows' : 'no result set';
  return { error: `The branch failed: expected a bit, an integer or a word such as 'true' or 'no', got ${got}.` };
}

class CheckFailure extends Error {
  constructor(
    readonly expected: string,
    readonly got: string,
  ) {
    super();
  }
}

interface Cell {
  /** Its column's name, or its place from 1. */
  label: string;
  type: string;
  text: string | null;
}

const TEXT = /char|text|sql_variant/;
const NUMERIC = /^(bit|tinyint|smallint|int|bigint|decimal|numeric|money|smallmoney|real|float|sql_variant)$/;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?$/i;
const LONGEST_SHOWN = 100;

function verify(check: DataCheck, results: TaskResults): void {
  const { first, last, sets, rows } = results;
  const operands = 'pass_value' in check ? [check.pass_value] : check.type === 'threshold' ? boundsOf(check) : [];
  // The first result set is ours, where the server works out what to compare with.
  const ours = check.type === 'interval' || operands.some((operand) => typeof operand === 'object') ? 1 : 0;
  if (!first || !last || sets <= ours) throw new CheckFailure('a result set', 'none');
  if (check.type === 'no_rows') {
    if (rows > 0) throw new CheckFailure('no rows', String(rows));
    return;
  }
  const cells = cellsOf(last);
  const [head] = cells;
  const given = cellsOf(first);
  if (!head || given.length < ours) throw new CheckFailure('a row', 'none');
  const operandOf = (operand: Operand, label: string): Cell =>
    typeof operand === 'string'
      ? { label, type: 'nvarchar', text: operand }
      : { type: '', text: null, ...given[operand.column], label };

  if (check.type === 'value') verifyValue(cells, operandOf(check.pass_value, 'pass_value'), check.tolerance);
  else if (check.type === 'interval') verifyInterval(check, given, cells);
  else if (check.type === 'threshold') {
    const [min, max] = boundsOf(check).map((bound, at) =>
      bound === undefined ? undefined : requireNumber(operandOf(bound, at ? 'max_threshold' : 'min_threshold')),
    );
    verifyRange([head], min, max);
  } else requireAll(cells, isTruthy, 'no zero, NULL or empty value');
}

function boundsOf(check: Extract<DataCheck, { type: 'threshold' }>): (Operand | undefined)[] {
  return [check.min_threshold, check.max_threshold];
}

function isTruthy(cell: Cell): boolean {
  if (!cell.text) return false;
  if (/binary|image/.test(cell.type)) return cell.text !== '0x';
  return !(NUMERIC.test(cell.type) && numberOf(cell)?.eq(0));
}

function verifyValue(cells: Cell[], wanted: Cell, tolerance = '0'): void {
  const { text } = wanted;
  if (text === null) throw new CheckFailure('a pass_value', 'NULL');
  const target = numberOf(wanted);
  const slack = target?.times(tolerance).abs();
  if (target && slack) verifyRange(cells, target.minus(slack), target.plus(slack));
  else requireAll(cells, (cell) => isSameText(cell, text), quoted(text));
}

function isSameText({ type, text }: Cell, wanted: string): boolean {
  if (type === 'bit' && text !== null) return wanted.toLowerCase() === (text === '1' ? 'true' : 'false');
  return text === (TIMES.has(type) ? shortTime(wanted) : wanted);
}

function verifyRange(cells: Cell[], min: Big | undefined, max: Big | undefined): void {
  const isWithin = (cell: Cell): boolean => {
    const value = numberOf(cell);
    return value !== undefined && !min?.gt(value) && !max?.lt(value);
  };
  requireAll(cells, isWithin, rangeInWords(min?.toFixed(), max?.toFixed()));
}

function rangeInWords(min: string | undefined, max: string | undefined): string {
  if (min === undefined) return max === undefined ? 'a number' : `at most ${max}`;
  if (max === undefined) return `at least ${min}`;
  return min === max ? min : `from ${min} to ${max}`;
}

function verifyInterval(check: Extract<DataCheck, { type: 'interval' }>, before: Cell[], now: Cell[]): void {
  const unmet = check.metrics_thresholds.flatMap(([metric, threshold], at) => {
    const [earlier, current] = [before[at], now[at]].map((cell) => cell && numberOf(cell));
    if (isSteady(check, earlier, current, new Big(threshold))) return [];
    const [was, is] = [before[at], now[at]].map((cell) => (cell ? shown(cell) : 'NULL'));
    const isZero = earlier && current && (earlier.eq(0) || current.eq(0));
    return {
      expected: isZero ? `no zero for ${metric}` : `a ${check.ratio_formula} below ${threshold} for ${metric}`,
      got: `${is} against the earlier ${was}`,
    };
  });
  if (unmet.length === 0) return;
  throw new CheckFailure(
    unmet.map(({ expected }) => expected).join(' and '),
    unmet.map(({ got }) => got).join(' and '),
  );
}

/** Each ratio is compared by multiplying, since a division would round. */
function isSteady(
  { ratio_formula, ignore_zero }: Extract<DataCheck, { type: 'interval' }>,
  earlier: Big | undefined,
  current: Big | undefined,
  threshold: Big,
): boolean {
  if (earlier?.eq(0) || current?.eq(0)) return ignore_zero;
  if (!earlier || !current) return false;
  if (ratio_formula === 'relative_diff') return current.minus(earlier).abs().lt(threshold.times(earlier.abs()));
  const [smaller, larger] = earlier.abs().lt(current.abs()) ? [earlier, current] : [current, earlier];
  return earlier.s === current.s && larger.abs().lt(threshold.times(smaller.abs()));
}

function requireAll(cells: Cell[], passes: (cell: Cell) => boolean, expected: string): void {
  const failing = cells.filter((cell) => !passes(cell));
  if (failing.length > 0) throw new CheckFailure(expected, failing.map(described).join(' and '));
}

function requireNumber(cell: Cell): Big {
  const value = numberOf(cell);
  if (!value) throw new CheckFailure(`a number for ${cell.label}`, shown(cell));
  return value;
}

function numberOf({ text }: Cell): Big | undefined {
  const trimmed = text?.trim() ?? '';
  return NUMBER.test(trimmed) ? new Big(trimmed.replace(/^\+/, '')) : undefined;
}

function cellsOf({ columns, rows: [row] }: ResultSet): Cell[] {
  return (row ? columns : []).map(({ name, type }, at) => {
    const text = row?.[at] ?? null;
    return { label: name || `column ${at + 1}`, type, text: text && TIMES.has(type) ? shortTime(text) : text };
  });
}

/** Zeros at the end mean nothing. */
function shortTime(text: string): string {
  return text.replace(/(?<=:\d\d)\.\d+/, (fraction) => fraction.replace(/\.?0*$/, ''));
}

function described(cell: Cell): string {
  return `${shown(cell)} in ${cell.label}`;
}

function shown({ label, type, text }: Cell): string {
  if (text === null) return 'NULL';
  if (isSecretCell(label, text)) return MASK;
  return NUMERIC.test(type) && NUMBER.test(text) ? text : quoted(text);
}

/** A long value isn't cut, since half of a secret would escape the mask. */
function quoted(text: string): string {
  const { length } = [...text];
  return length > LONGEST_SHOWN ? `a text of ${length} characters` : `'${text}'`;
}
