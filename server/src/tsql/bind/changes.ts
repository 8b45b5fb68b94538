// INSERT, UPDATE, DELETE and MERGE.

import { append } from '../../base';
import type { Assignment, Change, ColumnName, Delete, Identifier, Insert, Merge, Query, Update, Values } from '../tree';
import { bindAssignedValue, bindClause } from './aggregates';
import type { Binder, Rows } from './binder';
import type { RowSource, Scope } from './binding';
import { bindExecute } from './execute';
import { bindCondition } from './expressions';
import { checkAliases, checkDistinct } from './names';
import type { Column } from './objects';
import { assignVariable, bindCtes, bindItems, bindQuery, bindSources, noRows } from './queries';
import { findSource, reportAlias } from './resolve';
import { columnIn, isComputed, nameOf, originalOf, unfollowed, valueColumn, valueFrom } from './shapes';
import { bindSource, bindTable, bindValues } from './sources';
import { bindDestination, bindTargetColumn, type Destination, insertRows, reset, store, storeAnywhere } from './stores';

/** Gives the rows of its OUTPUT that go into no table. */
export function bindChange(binder: Binder, change: Change): Rows {
  const { ctes } = binder;
  bindCtes(binder, change.ctes, undefined);
  bindCondition(binder, change.top, undefined);
  const scope: Scope = { sources: [], parent: undefined };
  binder.noteScope({ start: change.ctes.at(-1)?.end ?? change.start, end: change.end }, scope);
  let target: RowSource;
  if (change.kind === 'insert') target = bindInsert(binder, change);
  else target = change.kind === 'merge' ? bindMerge(binder, change, scope) : bindUpdateOrDelete(binder, change, scope);
  if (binder.records) noteChange(binder, change, target);
  const rows = bindOutputs(binder, change, target, scope);
  binder.ctes = ctes;
  return rows;
}

/** Through a CTE or a derived table, it is the table behind it that changes. */
function noteChange({ binding, statement }: Binder, change: Change, { object, columns }: RowSource): void {
  const kinds = change.kind === 'merge' ? change.clauses.map(({ action }) => action.kind) : [change.kind];
  const events = kinds.filter((kind) => kind === 'insert' || kind === 'update' || kind === 'delete');
  const written = statement && binding.flows.get(statement)?.findLast(({ target }) => target.kind === 'column')?.target;
  const behind = (written?.kind === 'column' && written) || columns.map(originalOf).find(Boolean);
  const table = object?.home ?? behind?.home;
  if (statement && table) append(binding.changes, statement, { table, events });
}

function bindTarget(binder: Binder, { target }: Change): RowSource {
  const isPlain = target.kind === 'table' && !target.alias;
  return isPlain ? bindTable(binder, target.name, 'write') : (bindSource(binder, target, undefined)[0] as RowSource);
}

function bindInsert(binder: Binder, insert: Insert): RowSource {
  const destination = bindDestination(binder, bindTarget(binder, insert), insert.columns);
  const { rows } = insert;
  if (rows?.kind === 'values') insertValues(binder, destination, rows, undefined);
  else if (rows?.kind === 'query') {
    noteInsert(binder, destination, rows);
    const given = bindQuery(binder, rows, undefined);
    const items = { start: given.items[0]?.start ?? rows.start, end: given.items.at(-1)?.end ?? rows.end };
    insertRows(binder, destination, given, items);
  } else if (rows?.kind === 'execute') {
    const into = destination.columns.map(originalOf);
    const isKnown = into.length > 0 && into.every((column) => column !== undefined);
    bindExecute(binder, rows, isKnown ? into : undefined);
    if (!isKnown) insertRows(binder, destination, { ...noRows(undefined), open: true }, rows);
  } else if (rows) insertRows(binder, destination, { ...noRows(undefined), open: true }, rows);
  return destination.target;
}

function insertValues(binder: Binder, destination: Destination, values: Values, scope: Scope | undefined): void {
  noteInsert(binder, destination, values);
  for (const row of values.rows)
    insertRows(binder, destination, bindValues(binder, { ...values, rows: [row] }, scope), row);
}

function noteInsert({ records, binding, statement }: Binder, { columns }: Destination, rows: Query | Values): void {
  if (records) binding.inserts.push({ start: (statement ?? rows).start, rows, columns });
}

function bindUpdateOrDelete(binder: Binder, change: Update | Delete, scope: Scope): RowSource {
  bindSources(binder, change, scope, change.where?.start ?? change.end);
  const named = targetAmong(binder, change, scope);
  const target = named ?? bindTarget(binder, change);
  if (!named) scope.sources.unshift(target);
  const isAlone = change.from.length === 0 || (change.from.length === 1 && change.from[0]?.kind === 'table' && named);
  const isWhole = Boolean(
    isAlone && target.object && !change.where && !change.top && binder.isWhole && scope.sources.length === 1,
  );
  if (change.kind === 'update') bindAssignments(binder, change.assignments, target, scope, isWhole);
  bindClause(binder, 'WHERE', change.where, scope);
  if (isWhole && change.kind === 'delete' && target.object) reset(binder, target.object, change);
  return target;
}

/** The source of the FROM clause that the target names: by its alias, or else by being the same table. */
function targetAmong(binder: Binder, { target, from }: Update | Delete, scope: Scope): RowSource | undefined {
  if (from.length === 0) return undefined;
  const { parts } = target.name;
  const last = parts.at(-1) as Identifier;
  const named = findSource(parts, parts.length, scope);
  if (named && (parts.length === 1 || named.parts.length > 0)) {
    binder.refer(last, named, 'write');
    return named;
  }
  const own = bindTarget(binder, { target } as Change);
  // A trigger's `inserted` has the table's columns, but is another source.
  const twin = scope.sources.find(({ object, columns }) =>
    own.object
      ? object?.home.id === own.object.home.id && object !== binder.locals.changedRows
      : columns === own.columns && columns.length > 0,
  );
  if (!twin) scope.sources.unshift(own);
  return twin ?? own;
}

function bindAssignments(
  binder: Binder,
  assignments: Assignment[],
  target: RowSource,
  scope: Scope,
  isOfAllRows = false,
): void {
  const assigned: Identifier[] = [];
  for (const { targets, compound, value: expression } of assignments) {
    const value = bindAssignedValue(binder, expression, scope);
    for (const name of targets) {
      if (name.kind === 'variable') assignVariable(binder, name, value, false);
      else {
        const column = bindAssigned(binder, name, target, scope);
        const last = name.parts.at(-1) as Identifier;
        if (!compound && column?.key === last.key && (!column.doubt || name.parts.length === 1)) assigned.push(last);
        store(
          binder,
          column,
          compound && column ? valueFrom(value.span, [column, ...value.inputs]) : value,
          isOfAllRows,
        );
        if (binder.records && !originalOf(column)) storeAnywhere(binder, target, value.inputs, value.span);
      }
    }
  }
  checkDistinct(binder, assigned, 'is set twice.');
}

/** `a`, `t.a`, or either with a property. */
function bindAssigned(binder: Binder, name: ColumnName, target: RowSource, scope: Scope): Column | undefined {
  const { parts } = name;
  binder.noteScope(name, { sources: [target], parent: undefined, isTarget: true });
  const written = parts.at(-2);
  const qualifier = parts.length > 1 ? findSource(parts, parts.length - 1, scope) : undefined;
  if (qualifier) binder.refer(parts.at(-2) as Identifier, qualifier, 'read');
  else if (written && columnIn(target.columns, written.key)) return bindTargetColumn(binder, target, written);
  if (written && binder.isWhole && isOtherTable(written, qualifier, target)) {
    const message = `SET can only change the columns of ${target.name}.`;
    if (qualifier) binder.report('unknown-alias', written, `${message} ${written.text} is another table.`);
    else reportAlias(binder, written, { sources: [target], parent: undefined });
    return undefined;
  }
  return bindTargetColumn(binder, target, parts.at(-1) as Identifier);
}

/** The target may be written by its table's name too, and two spellings of that name may be one table. */
function isOtherTable({ key }: Identifier, named: RowSource | undefined, target: RowSource): boolean {
  const tableOf = (source: RowSource) => source.object?.home.parts.at(-1)?.toLowerCase();
  if (named === target || key === target.key || key === tableOf(target) || isComputed(target.name)) return false;
  // With no such source, it may be a column and its property.
  if (!named) return !target.open;
  if (!named.object && named.columns === target.columns) return false;
  return target.parts.length === 0 || (named.object !== undefined && tableOf(named) !== tableOf(target));
}

function bindMerge(binder: Binder, merge: Merge, scope: Scope): RowSource {
  const target = bindTarget(binder, merge);
  const sources = bindSource(binder, merge.using, undefined);
  scope.sources.push(target, ...sources);
  if (sources.some(({ key }) => key === target.key)) checkAliases(binder, [merge.target, merge.using], 'MERGE');
  bindClause(binder, 'ON', merge.on, scope);
  for (const clause of merge.clauses) {
    const { when, condition, action } = clause;
    const own: Scope =
      when === 'matched' ? scope : { sources: when === 'not matched' ? sources : [target], parent: undefined };
    binder.noteScope(clause, own);
    bindCondition(binder, condition, own);
    if (action.kind === 'update') bindAssignments(binder, action.assignments, target, own);
    if (action.kind === 'insert' && action.row) {
      const { row } = action;
      insertValues(
        binder,
        bindDestination(binder, target, action.columns),
        { ...row, kind: 'values', rows: [row] },
        own,
      );
    } else if (action.kind === 'insert') bindDestination(binder, target, action.columns);
    if (action.kind === 'unknown')
      insertRows(binder, { target, list: undefined, columns: [] }, noRows(undefined), action);
  }
  return target;
}

function bindOutputs(binder: Binder, change: Change, target: RowSource, { sources, parent }: Scope): Rows {
  let result = noRows(undefined);
  if (change.outputs.length === 0) return result;
  const version = (name: string, columns: Column[]): RowSource => ({
    ...target,
    name,
    key: name,
    parts: [],
    columns,
    qualified: true,
  });
  const scope: Scope = {
    sources: [
      ...(change.kind === 'delete' ? [] : [version('inserted', insertedColumns(binder, target, change))]),
      ...(change.kind === 'insert' ? [] : [version('deleted', target.columns)]),
      ...sources.map((source) => (source === target ? { ...source, qualified: true } : source)),
    ],
    parent,
  };
  for (const output of change.outputs) {
    binder.noteScope(output, scope);
    const rows = bindItems(binder, output.items, scope);
    if (!output.into) result = rows;
    else
      insertRows(
        binder,
        bindDestination(binder, bindTable(binder, output.into, 'write'), output.columns),
        rows,
        output,
      );
  }
  return result;
}

/** A stored column is an end point. That of a temporary table is seen through, to what this statement gives it. */
function insertedColumns(binder: Binder, { object, columns }: RowSource, change: Change): Column[] {
  const flows = binder.statement && binder.binding.flows.get(binder.statement);
  if (!flows || object?.home.kind === 'stored') return columns;
  return columns.map((column) => {
    const given = flows.filter(({ target }) => target === column).flatMap(({ value }) => value.inputs);
    const isNew =
      change.kind === 'insert' || (change.kind === 'update' && flows.some(({ target }) => target === column));
    const inputs = isNew ? given : [column, ...given];
    if (column.filled === 'computed') inputs.push(unfollowed(change, `${column.name} is computed from the new row`));
    return {
      ...valueColumn(nameOf(column), { ...valueFrom(change, inputs, column.type), copy: column }),
      doubt: column.doubt,
    };
  });
}
