// Making, finding and merging columns and objects.
import type { Span } from '../../base';
import { UNKNOWN } from '../syntax/unknown';
import type { Column, Home, Input, SqlObject, SqlType, Unfollowed, Value } from './objects';
import { isSameType } from './types';

type Named = { text: string; key: string };

export const NO_NAME: Named = { text: '', key: '' };
export const ALL_OTHERS: Named = { text: '*', key: '*' };

export function newColumn({ text, key }: Named, type: SqlType | undefined, home?: Home, value?: Value): Column {
  return {
    kind: 'column',
    name: text,
    key,
    type,
    home,
    doubt: undefined,
    notNull: undefined,
    filled: undefined,
    value,
  };
}

/** A column of a query. */
export function valueColumn(name: Named, value: Value): Column {
  return newColumn(name, value.type, undefined, value);
}

export function assumedColumn(name: Named, home: Home | undefined, value?: Value): Column {
  const column = newColumn(name, undefined, home, value);
  column.doubt = 'assumed';
  return column;
}

export function nameOf({ name, key }: Column): Named {
  return { text: name, key };
}

export function valueFrom(span: Span, inputs: Input[], type?: SqlType): Value {
  return { span, inputs, copy: undefined, type };
}

export function copyOf(span: Span, column: Column): Value {
  return { span, inputs: [column], copy: column, type: column.type };
}

export function unfollowed(span: Span, why: string): Unfollowed {
  return { kind: 'unknown', why, span };
}

export function columnIn(columns: Column[], key: string): Column | undefined {
  for (const column of columns) if (column.key === key) return column;
  return undefined;
}

/** The column of a table that this one is, unchanged. */
export function originalOf(column: Column | undefined): Column | undefined {
  let found = column;
  while (found && !found.home) found = found.value?.copy;
  return found;
}

/** Whether a name holds a value of the run, or a variable of sqlcmd. */
export function isComputed(text: string): boolean {
  return text.includes(UNKNOWN) || text.includes('$(');
}

export function unknownObject(home: Home): SqlObject {
  return {
    home,
    kind: undefined,
    columns: [],
    open: true,
    certain: false,
    primaryKey: [],
    foreignKeys: [],
    parameters: undefined,
    type: undefined,
  };
}

/** What is left of an object once something that can't be read may have changed it. */
export function loosened(object: SqlObject): SqlObject {
  const columns = object.columns.map((column): Column => ({ ...column, doubt: 'maybe' }));
  return { ...object, columns, open: true, certain: false, parameters: undefined, isLoose: true };
}

/** What holds whichever of the two it is. One that is missing or was never seen doesn't count. */
export function either(one: SqlObject, other: SqlObject): SqlObject {
  if (one === other) return one;
  if (isUnseen(one)) return other.certain ? { ...other, certain: false } : other;
  if (isUnseen(other)) return either(other, one);
  const others = new Map(other.columns.map((column) => [column.key, column]));
  const columns = one.columns.map((column, at) => {
    const twin = others.get(column.key);
    others.delete(column.key);
    return eitherColumn(column, twin, twin === other.columns[at]);
  });
  const hasOwn = columns.length + others.size > other.columns.length;
  for (const column of others.values()) columns.push(eitherColumn(column, undefined, false));
  const agree = (key: 'parameters' | 'type' | 'target'): boolean =>
    JSON.stringify(one[key]) === JSON.stringify(other[key]);
  return {
    ...other,
    kind: other.kind ?? one.kind,
    columns,
    open: one.open || other.open || (hasOwn && others.size > 0),
    certain: one.certain && other.certain,
    primaryKey: other.primaryKey.length ? other.primaryKey : one.primaryKey,
    foreignKeys: other.foreignKeys.length >= one.foreignKeys.length ? other.foreignKeys : one.foreignKeys,
    parameters: agree('parameters') ? one.parameters : undefined,
    type: agree('type') ? one.type : undefined,
    target: agree('target') ? one.target : undefined,
  };
}

function isUnseen({ kind, columns, isLoose }: SqlObject): boolean {
  return kind === undefined && columns.length === 0 && !isLoose;
}

function eitherColumn(column: Column, twin: Column | undefined, isInPlace: boolean): Column {
  if (column === twin && isInPlace) return column;
  if (!twin) return { ...column, doubt: 'maybe' };
  const isAlike = isInPlace && (column.filled === twin.filled || (column.filled ?? twin.filled) === 'default');
  return {
    ...column,
    type: isSameType(column.type, twin.type) ? column.type : undefined,
    doubt: isAlike ? (column.doubt ?? twin.doubt) : 'maybe',
    notNull: column.notNull === twin.notNull ? column.notNull : undefined,
    filled: column.filled ?? twin.filled,
  };
}
