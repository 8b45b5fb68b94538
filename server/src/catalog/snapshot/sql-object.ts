// An object of the snapshot as the binder takes it.
import { type Column, type Home, nameKey, type Parameter, type SqlObject, type SqlType } from '../../tsql';
import type { ServerObject } from './format';

export function sqlObjectOf(object: ServerObject, home: Home, homeOf: (parent: string) => Home): SqlObject {
  const { kind, columns = [], parameters = [], foreignKeys = [], primaryKey = [], type } = object;
  const isRoutine = kind === 'procedure' || kind === 'function';
  return {
    home,
    kind,
    columns: columns
      .filter(({ hidden }) => !hidden)
      .map(
        ({ name, type, notNull = false, filled }): Column => ({
          kind: 'column',
          name,
          key: nameKey(name),
          type: sqlTypeOf(type),
          home,
          doubt: undefined,
          notNull: notNull || (kind === 'table' || kind === 'type' ? false : undefined),
          filled,
          value: undefined,
        }),
      ),
    open: !columns.length || columns.some(({ hidden }) => hidden),
    certain: false,
    primaryKey,
    foreignKeys: foreignKeys.map(({ columns, parent, parentColumns }) => ({
      columns,
      parent: homeOf(parent).id,
      parentColumns,
    })),
    parameters: isRoutine
      ? parameters.map(
          ({ name, type, output = false, default: hasDefault }): Parameter => ({
            name,
            key: nameKey(name),
            type: sqlTypeOf(type),
            // Only a table type has a schema, or a CLR type. A table that isn't given is empty.
            optional: Boolean(hasDefault) || type.includes('.'),
            output,
          }),
        )
      : undefined,
    type: type === undefined ? undefined : sqlTypeOf(type),
  };
}

/** From such as `decimal(18,2)` or `nvarchar(max)`. */
export function sqlTypeOf(text: string): SqlType {
  const [, name = text, sizes] = /^(\w+)\((max|[\d, ]+)\)$/i.exec(text) ?? [];
  return {
    name: name.toLowerCase(),
    sizes: sizes?.split(',').map((size) => (/max/i.test(size) ? Infinity : Number(size))) ?? [],
  };
}
