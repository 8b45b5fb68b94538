// The columns, keys, parameters and text of some objects of a database.
import { compareText, groupBy } from '../../base';
import type { ServerColumn, ServerObject } from '../../catalog';
import type { Listed, Listing } from './listing';
import * as queries from './queries';
import { type Row, rowsById } from './rows';

export interface Description {
  /** All that the catalog views tell. */
  object: ServerObject;
  /** That of a view, procedure, function or trigger, unless it is encrypted, compiled or hidden. It is never stored. */
  text: string | undefined;
  /** The user's types that its columns and parameters have. */
  types: Listed[];
}

const EVENTS = ['insert', 'update', 'delete'] as const;

export function hasText({ kind }: Pick<Listed, 'kind'>): boolean {
  return kind === 'view' || kind === 'procedure' || kind === 'function' || kind === 'trigger';
}

export async function describe({ session, typeOf }: Listing, wanted: Listed[]): Promise<Map<Listed, Description>> {
  const ask = (sqlFor: (ids: string) => string, ...kinds: Listed['kind'][]) =>
    rowsById(
      session,
      sqlFor,
      wanted.filter(({ id, kind }) => id && kinds.includes(kind)).map(({ id }) => id),
    );
  const texts = await ask(queries.modules, 'view', 'procedure', 'function', 'trigger');
  const events = await ask(queries.triggerEvents, 'trigger');
  const columns = await ask(queries.columns, 'table', 'view', 'function', 'type');
  const parameters = await ask(queries.parameters, 'procedure', 'function');
  const keys = await ask(queries.keys, 'table', 'type');
  const keyIds = wanted.flatMap(({ foreignKeys }) => foreignKeys.map(({ id }) => id));
  const keyColumns = await rowsById(session, queries.foreignKeyColumns, keyIds);

  const descriptionOf = ({ id, kind, table, type, history, foreignKeys }: Listed): Description => {
    const types: Listed[] = [];
    const typeIn = (row: Row): string => {
      const { text, listed } = typeOf(row.slice(-5));
      if (listed) types.push(listed);
      return text;
    };
    const [columnRows = [], parameterRows = [], eventRows] = [columns, parameters, events].map((all) => all.get(id));
    // A scalar function's result is its parameter 0.
    const result = parameterRows.find(([place]) => place === '0');
    const object: ServerObject = {
      kind,
      target: table?.key,
      events: table && EVENTS.filter((event) => eventRows?.some(([name]) => name?.toLowerCase() === event) ?? true),
      type: result ? typeIn(result) : type,
      parameters: parameterRows
        .filter((row) => row !== result)
        .map((row) => ({ name: row[1] ?? '', type: typeIn(row), default: row[3] === '1', output: row[2] === '1' })),
      columns: columnsOf(columnRows, kind, typeIn),
      ...keysOf(keys.get(id) ?? [], columnRows),
      foreignKeys: sorted(
        foreignKeys.map(({ id, parent, onDelete, onUpdate }) => {
          const names = (at: number) => keyColumns.get(id)?.map((row) => row[at] ?? '') ?? [];
          return { columns: names(0), parent: parent.key, parentColumns: names(1), onDelete, onUpdate };
        }),
      ),
      history: history?.key,
    };
    return { object, text: texts.get(id)?.[0]?.[0] || undefined, types };
  };
  return new Map(wanted.map((one) => [one, descriptionOf(one)]));
}

function columnsOf(rows: Row[], kind: Listed['kind'], typeIn: (row: Row) => string): ServerColumn[] {
  const isSet = (value = ''): boolean => Number(value) !== 0;
  const hasColumnSet = rows.some((row) => isSet(row[9]));
  return rows.map((row) => {
    const [, name = '', nullable, identity, computed, generated, defaultId, hidden, sparse] = row;
    const type = typeIn(row);
    const fillers = {
      identity: isSet(identity),
      computed: isSet(computed),
      generated: isSet(generated),
      rowversion: type === 'rowversion',
      default: isSet(defaultId),
    };
    return {
      name,
      type,
      // A view doesn't tell of the defaults behind it, so its NOT NULL says nothing of what an INSERT must give.
      notNull: !isSet(nullable) && (kind === 'table' || kind === 'type'),
      filled: (Object.keys(fillers) as (keyof typeof fillers)[]).find((filler) => fillers[filler]),
      hidden: isSet(hidden) || (hasColumnSet && isSet(sparse)),
    };
  });
}

function keysOf(rows: Row[], columnRows: Row[]): Pick<ServerObject, 'primaryKey' | 'uniqueKeys'> {
  const names = new Map(columnRows.map(([id, name]) => [id, name]));
  const keys = [...groupBy(rows, ([index]) => index).values()].map((key) => ({
    isPrimary: key[0][1] === '1',
    columns: key.map(([, , column]) => names.get(column) ?? ''),
  }));
  return {
    primaryKey: keys.find(({ isPrimary }) => isPrimary)?.columns,
    uniqueKeys: sorted(keys.filter(({ isPrimary }) => !isPrimary).map(({ columns }) => columns)),
  };
}

/** Each once, in an order that owes nothing to the server's ids. */
export function sorted<Item>(items: Item[]): Item[] {
  const keyed = new Map(items.map((item) => [JSON.stringify(item), item]));
  return [...keyed].sort(([a], [b]) => compareText(a, b)).map(([, item]) => item);
}
