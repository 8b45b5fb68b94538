// sp_bindefault, by which older scripts give a column its default.
import { nameKey } from '../syntax/lexemes';
import { nameParts } from '../syntax/quoting';
import type { Execute } from '../tree';
import type { Binder } from './binder';
import type { Column } from './objects';
import { textArguments } from './text-arguments';

interface BoundDefault {
  table: string[];
  column: string;
}

export function boundDefaultIn(sql: string, { procedure, args }: Execute): BoundDefault | undefined {
  if (procedure?.parts.at(-1)?.key !== 'sp_bindefault') return undefined;
  const [, target = ''] = textArguments(sql, args, ['@defname', '@objname']);
  const table = nameParts(target) ?? [];
  const column = table.pop();
  return column && table.length > 0 ? { table, column } : undefined;
}

export function applyBoundDefault({ database }: Binder, { table, column }: BoundDefault): void {
  const object = database.at(table);
  const filled = (one: Column): Column =>
    one.key === nameKey(column) ? { ...one, filled: one.filled ?? 'default' } : one;
  database.set({ ...object, columns: object.columns.map(filled) });
}
