// Values that go into a table's columns, and what is likely to go wrong there.
import { counted, listed, type Span } from '../../base';
import type { ColumnList, Identifier } from '../tree';
import type { Binder, Rows } from './binder';
import type { RowSource } from './binding';
import { isCounted } from './expressions';
import { checkDistinct } from './names';
import type { Column, Home, Input, SqlObject, Value } from './objects';
import { columnOf, labelOf, reportColumn } from './resolve';
import { ALL_OTHERS, assumedColumn, copyOf, originalOf, unfollowed, valueFrom } from './shapes';
import { lengthOf, typeText } from './types';

/** The columns that an INSERT fills, in order. One that is undefined isn't known. */
export interface Destination {
  target: RowSource;
  list: ColumnList | undefined;
  columns: (Column | undefined)[];
  /** The width of the last rows that didn't fit, so that a long VALUES is reported once. */
  refused?: number;
}

export function bindDestination(binder: Binder, target: RowSource, list: ColumnList | undefined): Destination {
  if (!list) {
    const columns = target.columns.filter(({ filled }) => filled !== 'identity' && filled !== 'computed');
    return { target, list, columns: target.open ? [] : columns };
  }
  binder.noteScope(list, { sources: [target], parent: undefined, isTarget: true });
  checkDistinct(binder, list.names, 'is in this list twice.');
  const columns = list.names.map((name) => bindTargetColumn(binder, target, name));
  if (columns.every(Boolean) && binder.isWhole) checkLeftOut(binder, target, list, columns);
  return { target, list, columns };
}

export function bindTargetColumn(binder: Binder, target: RowSource, name: Identifier): Column | undefined {
  const column = columnOf(target, name);
  if (column) binder.refer(name, column, 'write', target);
  else reportColumn(binder, name, [target]);
  return column;
}

function checkLeftOut(binder: Binder, target: RowSource, list: ColumnList, named: (Column | undefined)[]): void {
  if (target.object?.kind !== 'table') return;
  const missing = target.columns.filter(
    (one) => one.notNull && !one.filled && !one.mayBeIdentity && !one.doubt && !named.includes(one),
  );
  if (missing.length === 0) return;
  const names = listed(
    missing.map(({ name }) => name),
    'and',
  );
  const message = `This leaves out ${names} of ${labelOf(target)}, which can't be NULL and ${missing.length > 1 ? 'have' : 'has'} no default.`;
  binder.report('missing-value', list, message, false);
}

/** `at` is where a wrong count is shown. */
export function insertRows(binder: Binder, destination: Destination, rows: Rows, at: Span): void {
  binder.spend(destination.target.columns.length);
  const columns = fitted(binder, destination, rows, at);
  const isUnsure = rows.columns.length !== columns.length && rows.columns.some(({ doubt }) => doubt === 'maybe');
  // With as many items as columns, none that only a run knows can stand for several.
  const isFull = rows.columns.length === columns.length && (destination.list || !destination.target.open);
  columns.forEach((column, index) => {
    const given = (isFull || index < rows.placed) && !isUnsure ? rows.columns[index] : undefined;
    const item = given && rows.items[index];
    if (!given || !item)
      store(binder, column, valueFrom(at, [unfollowed(at, "the columns that are inserted aren't known")]));
    else store(binder, column, given.home || !given.value ? copyOf(item, given) : given.value);
  });
  if (binder.records && (columns.length === 0 || !columns.every(originalOf)))
    storeAnywhere(binder, destination.target, rows.columns, at);
}

/** For values that go into the target, where it isn't known into which of its table's columns. */
export function storeAnywhere(binder: Binder, target: RowSource, values: Input[], at: Span): void {
  if (!binder.records || !binder.statement) return;
  const home = target.object?.home ?? homeBehind(target);
  if (home) {
    const why = unfollowed(at, `it isn't known which columns of ${home.label} get these values`);
    binder.flow(assumedColumn(ALL_OTHERS, home), valueFrom(at, [...values, why]), { replaces: false });
  } else {
    const why = `it isn't known which table gets the values that go into ${labelOf(target)}`;
    binder.binding.strayWrites.set(binder.statement, unfollowed(at, why));
  }
}

/** The one table that all the columns of a CTE or a derived table are of. */
function homeBehind({ columns, passes }: RowSource): Home | undefined {
  const homes = [...columns.map((column) => originalOf(column)?.home), ...passes.map(({ object }) => object?.home)];
  return homes.every((home) => home?.id === homes[0]?.id) ? homes[0] : undefined;
}

/** The destination's columns for rows of this width. */
function fitted(binder: Binder, destination: Destination, rows: Rows, at: Span): Destination['columns'] {
  const { target, list, columns } = destination;
  const width = rows.columns.length;
  if (!list && width === columns.length - 1 && target.columns.some(({ mayBeIdentity }) => mayBeIdentity)) return [];
  const isSure = list || (target.object?.kind === 'table' && isCounted(binder, target));
  if (isSure && isCounted(binder, rows) && width !== columns.length && width !== destination.refused) {
    destination.refused = width;
    const wanted = list
      ? `The list names ${counted(columns.length, 'column')}`
      : `${labelOf(target)} takes ${counted(columns.length, 'value')}`;
    const without = columns[width] ? ` None is left for ${columns[width].name}.` : '';
    const message = `${wanted}, and this gives ${width}.${without}`;
    binder.report(
      'column-count',
      rows.items[columns.length] ?? at,
      message,
      rows.certain && (!!list || target.certain),
    );
  }
  if (isSure || width === columns.length) return columns;
  const sure = columns.filter((column) => !column?.doubt);
  return width === sure.length ? sure : [];
}

/** Through a CTE or a derived table, the value goes to the column behind it. */
export function store(binder: Binder, column: Column | undefined, value: Value, replaces = false): void {
  const target = originalOf(column);
  if (!target) return;
  binder.flow(target, value, { replaces });
  const source = originalOf(value.copy);
  if (source?.type && target.type && source.type !== target.type) checkFit(binder, source, target, value.span);
}

function checkFit(binder: Binder, source: Column, target: Column, at: Span): void {
  const [from, to] = [source.type, target.type];
  // Between two scratch tables, the sizes say little of what they hold.
  if (!from || !to || (source.home?.kind !== 'stored' && target.home?.kind !== 'stored')) return;
  const isShorter = (lengthOf(from) ?? 0) > (lengthOf(to) ?? Infinity);
  const losesUnicode =
    /^(n(var)?char|ntext|sysname)$/.test(from.name) && /^((var)?char|text)$/.test(to.name) && !to.isUtf8;
  if (!isShorter && !losesUnicode) return;
  const copy = `${fullName(source)} is ${typeText(from)}, and ${fullName(target)} is ${typeText(to)}`;
  if (isShorter)
    binder.report(
      'shorter-column',
      at,
      `${copy}, so a longer value fails the statement. Widen the column, or cut the value with LEFT.`,
      false,
    );
  if (losesUnicode)
    binder.report(
      'lost-unicode',
      at,
      `${copy}, so characters outside its code page become '?'. Make it Unicode, or write the CAST.`,
      false,
    );
}

function fullName({ home, name }: Column): string {
  return `${(home as Home).label}.${name}`;
}

/** Nothing of what a table held stays. */
export function reset(binder: Binder, { columns, home }: SqlObject, at: Span): void {
  binder.spend(50 * columns.length);
  if (!binder.records) return;
  for (const column of [...columns, assumedColumn(ALL_OTHERS, home)])
    binder.flow(column, valueFrom(at, []), { replaces: true, isReset: true });
}
