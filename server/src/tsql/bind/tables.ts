// The tables, views and types that DDL makes and alters.

import type { Span } from '../../base';
import type {
  AlterTable,
  ColumnDefinition,
  CreateTable,
  CreateView,
  Identifier,
  Name,
  Query,
  Select,
  TableBody,
  TypeName,
} from '../tree';
import { textsOf } from '../tree';
import { type Binder, COST_OF_COLUMN, type Rows } from './binder';
import type { RowSource } from './binding';
import { bindCondition, bindValue } from './expressions';
import { checkDistinct, checkMadeOnce, checkResultNames } from './names';
import type { Column, Home, SqlObject, SqlType } from './objects';
import { bindQuery } from './queries';
import { columnOf } from './resolve';
import {
  ALL_OTHERS,
  assumedColumn,
  columnIn,
  copyOf,
  either,
  isComputed,
  nameOf,
  newColumn,
  originalOf,
  unfollowed,
  unknownObject,
  valueFrom,
} from './shapes';
import { newSource, renamed, shapeOf } from './sources';
import { bindTargetColumn, reset } from './stores';
import { isBuiltIn, sqlType } from './types';

/** An object that is made here and now. */
export function madeObject(binder: Binder, home: Home, kind: SqlObject['kind']): SqlObject {
  return { ...unknownObject(home), kind, open: binder.statement?.broken ?? false, certain: true };
}

/** The home of what a statement defines, spelt as it is there. */
export function declaredHome(binder: Binder, name: Name): Home {
  const { home } = binder.database.at(textsOf(name));
  const last = name.parts.at(-1)?.text ?? '';
  return home.kind === 'temporary' ? { ...home, label: last } : home;
}

export function define(binder: Binder, object: SqlObject, name: Name, guarded = false): void {
  const last = name.parts.at(-1) as Identifier;
  binder.database.set(guarded ? either(binder.database.at(textsOf(name)), object) : object);
  if (object.home.kind === 'temporary') binder.refer(last, object, 'declaration');
}

/** With an alias type replaced by what it stands for. */
export function declaredType(binder: Binder, type: TypeName): SqlType {
  const written = sqlType(type);
  if (isBuiltIn(written)) return written;
  const found = binder.database.find(type.name);
  return (found.kind === 'type' && found.type) || written;
}

export function bindCreateTable(binder: Binder, statement: CreateTable): void {
  const { name, query, guarded, hasOthers } = statement;
  const home = declaredHome(binder, name);
  if (query) {
    const rows = bindQuery(binder, query, undefined);
    const names = statement.columns.map((column) => column.name);
    const shape = names.length ? { ...rows, ...renamed(binder, rows, names, home.label) } : rows;
    define(binder, storedRows(binder, home, 'table', shape, statement), name, guarded);
    return;
  }
  const table = withBody(binder, madeObject(binder, home, 'table'), statement);
  table.open ||= hasOthers || table.columns.length === 0;
  checkMadeOnce(binder, name);
  define(binder, table, name, guarded);
  reset(binder, table, statement);
}

/** The table with these columns and constraints added. */
export function withBody(binder: Binder, before: SqlObject, body: TableBody): SqlObject {
  const [had, more] = [before.columns.length, body.columns.length];
  binder.spend(COST_OF_COLUMN * more + (had + more) * (20 + body.constraints.length) + had * more);
  checkDistinct(
    binder,
    body.columns.map(({ name }) => name),
    `names two columns of ${before.home.label}.`,
  );
  const added = body.columns.map((definition) => columnFrom(binder, definition, before.home));
  const kept = before.columns.filter(({ key }) => !columnIn(added, key));
  const columns = kept.length === before.columns.length ? [...kept, ...added] : inPlaceOf(before.columns, added);
  const open =
    before.open ||
    (!binder.isWhole &&
      (binder.statement?.broken ||
        isComputed(binder.textOf(binder.statement as Span).replace(/'[^']*'|\S+\.\S+/g, ''))));
  const table: SqlObject = { ...before, columns, open: open || added.some(({ name }) => isComputed(name)) };
  const change = (names: Identifier[], changed: Partial<Column>): void => {
    for (const { key } of names) {
      const at = columns.findIndex((column) => column.key === key);
      if (at >= 0) columns[at] = { ...(columns[at] as Column), ...changed };
    }
  };
  for (const { kind, columns: names, references } of body.constraints) {
    if (kind === 'primary key') {
      table.primaryKey = names.map(({ text }) => text);
      change(names, { notNull: true });
    } else if (kind === 'default') change(names, { filled: 'default' });
    else if (references) {
      const parent = binder.database.find(references.table).home.id;
      const key = {
        columns: names.map(({ text }) => text),
        parent,
        parentColumns: references.columns.map(({ text }) => text),
      };
      table.foreignKeys = [...table.foreignKeys, key];
    }
  }
  bindNamesIn(binder, body, table);
  return table;
}

/** A column that is added though the table has it keeps its place. */
function inPlaceOf(columns: Column[], added: Column[]): Column[] {
  return [
    ...columns.map((column) => columnIn(added, column.key) ?? column),
    ...added.filter(({ key }) => !columnIn(columns, key)),
  ];
}

function columnFrom(binder: Binder, definition: ColumnDefinition, home: Home): Column {
  const type = definition.type && declaredType(binder, definition.type);
  // A collation's name tells whether a varchar holds all of Unicode.
  const isUtf8 =
    type?.name.endsWith('char') &&
    definition.end - (definition.type?.end ?? 0) > 20 &&
    /_UTF8\b/i.test(binder.textOf(definition));
  const column = newColumn(definition.name, type && isUtf8 ? { ...type, isUtf8 } : type, home);
  column.filled = definition.filled ?? (type?.name === 'rowversion' ? 'rowversion' : undefined);
  column.notNull = definition.nullable === false || definition.filled === 'identity';
  if (definition.hidden) column.doubt = 'maybe';
  return column;
}

/** The table's own columns, where its definition names them. */
function bindNamesIn(binder: Binder, { columns, constraints }: TableBody, table: SqlObject): void {
  const source = sourceFor(table);
  const scope = { sources: [source], parent: undefined };
  const declared = new Set<Identifier>();
  for (const { name, value } of columns) {
    const column = binder.records ? columnIn(table.columns, name.key) : undefined;
    if (column) binder.refer(name, column, 'declaration');
    if (binder.records) declared.add(name);
    const formula = value && bindValue(binder, value, scope);
    if (column && formula) binder.flow(column, formula, { replaces: false, isComputed: true });
  }
  for (const { kind, columns: names, value, references } of constraints) {
    const own = names.filter(
      (name) => !declared.has(name) && !columns.some((column) => column.name.start === name.start),
    );
    bindKeyColumns(binder, source, own);
    if (kind !== 'default') bindCondition(binder, value, scope);
    if (!references?.columns.length) continue;
    const parent = binder.database.find(references.table);
    bindKeyColumns(binder, parent.home.id === table.home.id ? source : sourceFor(parent), references.columns);
  }
}

export function sourceFor(table: SqlObject): RowSource {
  const text = table.home.parts.at(-1) ?? '';
  return newSource(
    { start: 0, end: 0, text, key: text.toLowerCase() },
    table.kind === 'type' ? { ...table, passes: [] } : shapeOf(table),
    table,
  );
}

/** Those of a key or an index. */
export function bindKeyColumns(binder: Binder, table: RowSource, names: Identifier[]): void {
  for (const name of names) {
    binder.noteScope(name, { sources: [table], parent: undefined, isTarget: true });
    const column = columnOf(table, name);
    if (column) binder.refer(name, column, 'read', table);
    else bindTargetColumn(binder, table, name);
  }
}

export function bindAlterTable(binder: Binder, statement: AlterTable): void {
  const { altered, dropped, switchTo } = statement;
  const before = binder.database.find(statement.name);
  const source = sourceFor(before);
  if (before.home.kind === 'temporary') binder.refer(statement.name.parts.at(-1) as Identifier, before, 'write');
  // A column that is dropped may be one that only an older table has.
  for (const name of altered ? [altered.name] : dropped) {
    const column = columnOf(source, name);
    if (column) binder.refer(name, column, 'read', source);
    if (column && !altered && before.home.kind === 'temporary')
      binder.flow(column, valueFrom(name, []), { replaces: true });
  }
  let columns = before.columns.filter(({ key }) => !dropped.some((name) => name.key === key));
  if (altered) {
    const { type, notNull, doubt } = columnFrom(binder, altered, before.home);
    columns = columns.map((column) =>
      column.key === altered.name.key ? { ...column, ...(type && { type, notNull }), ...(doubt && { doubt }) } : column,
    );
  }
  binder.database.set(withBody(binder, { ...before, columns }, statement));
  if (!switchTo) return;
  const target = binder.database.find(switchTo);
  for (const column of before.columns) {
    const twin = columnIn(target.columns, column.key) ?? assumedColumn(nameOf(column), target.home);
    binder.flow(twin, copyOf(statement, column), { replaces: false });
  }
  if (before.open) storeUnknown(binder, target.home, statement, `the columns of ${before.home.label} aren't known`);
}

export function storeUnknown(binder: Binder, home: Home, at: Span, why: string): void {
  binder.flow(assumedColumn(ALL_OTHERS, home), valueFrom(at, [unfollowed(at, why)]), { replaces: false });
}

export function bindCreateView(binder: Binder, { name, columns, query, guarded }: CreateView): void {
  const home = declaredHome(binder, name);
  if (!query) {
    define(binder, { ...madeObject(binder, home, 'view'), open: true }, name);
    return;
  }
  const rows = inSchemaOf(binder, textsOf(name), () => bindQuery(binder, query, undefined));
  const shape = columns ? { ...rows, ...renamed(binder, rows, columns, home.label) } : rows;
  if (!columns) checkResultNames(binder, rows, home.label);
  const view = storedRows(binder, home, 'view', shape, query);
  if (!columns && rows.items.some((item) => (item as Select['items'][number]).kind === 'star')) view.hasStar = true;
  define(binder, view, name, guarded);
}

export function inSchemaOf<Result>({ database }: Binder, parts: string[], bind: () => Result): Result {
  const { ownSchema } = database;
  const schema = parts.at(-2);
  database.ownSchema = schema && schema.toLowerCase() !== 'dbo' ? schema : undefined;
  const result = bind();
  database.ownSchema = ownSchema;
  return result;
}

/** The table or view that holds a query's rows. */
export function storedRows(binder: Binder, home: Home, kind: 'table' | 'view', rows: Rows, at: Span): SqlObject {
  binder.spend(COST_OF_COLUMN * rows.columns.length);
  const columns = rows.columns.map((given) => {
    const column = newColumn(nameOf(given), given.type, home);
    if (given.doubt === 'maybe') column.doubt = 'maybe';
    return column;
  });
  const object: SqlObject = { ...madeObject(binder, home, kind), columns, open: rows.open, certain: rows.certain };
  reset(binder, object, at);
  rows.columns.forEach((given, index) => {
    const value = given.home || !given.value ? copyOf(rows.items[index] ?? at, given) : given.value;
    binder.flow(columns[index] as Column, value, { replaces: false, made: given });
  });
  if (rows.open) storeUnknown(binder, home, at, "some of the query's columns aren't known");
  return object;
}

export function bindSelectInto(binder: Binder, query: Query, select: Select, rows: Rows): void {
  const name = select.into as Name;
  const table = storedRows(binder, declaredHome(binder, name), 'table', rows, query);
  checkResultNames(binder, rows, table.home.label);
  // An identity column stays one unless there is a join, a UNION or a GROUP BY, which a derived table may hide.
  const [source] = select.from;
  const mayKeep = query.arms.length === 1 && !select.groupBy && select.from.length === 1 && source?.kind !== 'joins';
  const isSure = rows.scope?.sources[0]?.object?.kind === 'table' && !select.distinct;
  table.columns.forEach((column, at) => {
    const item = rows.items[at] as Select['items'][number];
    const original = originalOf(rows.columns[at]);
    const filled = original?.filled;
    if (item.kind === 'value' && item.value.kind === 'cast' && item.value.word === 'IDENTITY')
      column.filled = 'identity';
    else if (filled === 'rowversion') column.filled = filled;
    // Nor does it if it is selected twice.
    else if (filled === 'identity' && rows.columns.some((one, other) => other !== at && originalOf(one) === original))
      return;
    else if (filled === 'identity' && mayKeep && isSure) column.filled = filled;
    else if (original && mayKeep && (filled === 'identity' || mayBeIdentity(original))) column.mayBeIdentity = true;
  });
  checkMadeOnce(binder, name);
  define(binder, table, name);
}

/** Nothing is declared of a column that is only assumed, or of a view's. */
function mayBeIdentity({ notNull, type, mayBeIdentity: isMarked, home, doubt }: Column): boolean {
  const isUndeclared = doubt === 'assumed' || (notNull === undefined && home?.kind === 'stored');
  return isMarked || (isUndeclared && (!type || /int$|^(decimal|numeric)$/.test(type.name)));
}
