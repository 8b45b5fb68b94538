// sp_rename, and the statements that move an object to another name.
import { nameKey } from '../syntax/lexemes';
import { nameParts } from '../syntax/quoting';
import { UNKNOWN } from '../syntax/unknown';
import type { Command, Execute } from '../tree';
import type { Binder } from './binder';
import type { Column, SqlObject } from './objects';
import { copyOf, loosened, unknownObject } from './shapes';
import { storeUnknown } from './tables';
import { textArguments } from './text-arguments';

export type Rename =
  | { kind: 'column'; table: string[]; from: string; to: string }
  | { kind: 'object'; from: string[]; to: string[] }
  /** It renames a column whose name is made at run time. */
  | { kind: 'unknown' };

/** Undefined if it is no sp_rename, or that of an index or the like. */
export function renameIn(sql: string, { procedure, args }: Execute): Rename | undefined {
  if (procedure?.parts.at(-1)?.key !== 'sp_rename') return undefined;
  const [old, fresh, type] = textArguments(sql, args, ['@objname', '@newname', '@objtype']);
  const isUntyped = type === undefined || type.includes(UNKNOWN);
  if (!isUntyped && !/^(column|object)$/i.test(type)) return undefined;
  const from = nameParts(old ?? '');
  const isColumn = isUntyped ? old === UNKNOWN || (from && from.length > 2) : /^column$/i.test(type);
  if (!from || !fresh || `${old}${fresh}`.includes(UNKNOWN)) return isColumn ? { kind: 'unknown' } : undefined;
  if (isColumn) return { kind: 'column', table: from.slice(0, -1), from: from.at(-1) ?? '', to: fresh };
  return { kind: 'object', from, to: [...from.slice(0, -1), fresh] };
}

/** RENAME OBJECT, or ALTER SCHEMA TRANSFER. */
export function moveIn({ objects }: Command): Rename | undefined {
  const [from, to] = ['from', 'to'].map((role) =>
    objects.find((one) => one.role === role)?.name.parts.map(({ text }) => text),
  );
  return from && to && { kind: 'object', from, to };
}

/** The names whose objects it changes. */
export function renamedObjects(rename: Rename): string[][] {
  if (rename.kind !== 'object') return rename.kind === 'column' ? [rename.table] : [];
  // `t.a` with no type may be a column.
  return [rename.from, rename.to, ...(rename.from.length === 2 ? [rename.from.slice(0, 1)] : [])];
}

export function applyRename(binder: Binder, rename: Rename): void {
  const { database, statement } = binder;
  if (rename.kind === 'unknown') {
    database.noteCall(true);
    return;
  }
  if (rename.kind === 'column') {
    const table = database.at(rename.table);
    const old = table.columns.find(({ key }) => key === rename.from.toLowerCase());
    if (statement && old && table.home.kind === 'temporary')
      binder.flow({ ...old, name: rename.to, key: rename.to.toLowerCase() }, copyOf(statement, old), {
        replaces: true,
      });
    database.set(withColumnRenamed(table, rename.from, rename.to));
    return;
  }
  const object = database.at(rename.from);
  const [first = '', column = ''] = rename.from;
  const table = !object.kind && rename.from.length === 2 ? database.at([first]) : undefined;
  if (table?.kind) {
    database.set(withColumnRenamed(table, column, rename.to.at(-1) ?? ''));
    return;
  }
  const { home } = database.at(rename.to);
  const moved = { ...object, home, columns: object.columns.map((one) => ({ ...one, home })) };
  if (statement && (object.kind === 'table' || object.kind === 'view')) {
    for (const [at, column] of object.columns.entries())
      binder.flow(moved.columns[at] as Column, copyOf(statement, column), { replaces: true });
    if (object.open) storeUnknown(binder, home, statement, `the columns of ${object.home.label} aren't known`);
  }
  database.set(object.kind ? moved : loosened(moved));
  database.set(unknownObject(object.home));
}

function withColumnRenamed(table: SqlObject, from: string, name: string): SqlObject {
  const [old, key] = [nameKey(from), nameKey(name)];
  if (!table.columns.some((column) => column.key === old))
    return table.columns.some((column) => column.key === key) ? table : loosened(table);
  const inList = (names: string[]): string[] => names.map((one) => (nameKey(one) === old ? name : one));
  return {
    ...table,
    columns: table.columns.flatMap((column) =>
      column.key === old ? { ...column, name, key } : column.key === key ? [] : column,
    ),
    primaryKey: inList(table.primaryKey),
    foreignKeys: table.foreignKeys.map((one) => ({ ...one, columns: inList(one.columns) })),
  };
}
