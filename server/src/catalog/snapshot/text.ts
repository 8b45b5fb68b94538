// The text of sqldag.catalog.json. Each column, parameter, key, use and name has a line, so that a diff shows just it.
import { compareText } from '../../base';
import type { ServerDatabase, ServerObject, SnapshotFile } from './format';

export function snapshotText({ version, databases }: SnapshotFile): string {
  const inOrder = databases.toSorted(
    (a, b) => compareText(a.connection, b.connection) || byName(a.database ?? '', b.database ?? ''),
  );
  return `${mapping({ version: `${version}`, databases: block('[]', inOrder.map(databaseText)) })}\n`;
}

function databaseText({
  connection,
  database,
  defaultSchema,
  complete,
  objects,
  types = {},
  others = {},
}: ServerDatabase): string {
  const named = <Value>(all: Record<string, Value>, textOf: (value: Value) => string): string =>
    block(
      '{}',
      Object.entries(all)
        .sort(([a], [b]) => byName(a, b))
        .map(([name, value]) => member(name, textOf(value))),
    );
  return mapping({
    connection: line(connection),
    database: database && line(database),
    defaultSchema: defaultSchema && line(defaultSchema),
    complete: line(complete),
    objects: named(objects, objectText),
    types: Object.keys(types).length ? named(types, objectText) : undefined,
    others: named(others, line),
  });
}

const ORDER = [
  ...([
    'kind',
    'target',
    'events',
    'type',
    'parameters',
    'columns',
    'primaryKey',
    'uniqueKeys',
    'foreignKeys',
  ] as const),
  ...(['history', 'uses', 'unknown'] as const),
];

function objectText(object: ServerObject): string {
  const textOf = (value: ServerObject[keyof ServerObject]): string | undefined => {
    if (!value?.length) return undefined;
    return typeof value[0] === 'object' ? block('[]', (value as unknown[]).map(line)) : line(value);
  };
  return mapping(Object.fromEntries(ORDER.map((key) => [key, textOf(object[key])])));
}

function mapping(members: Record<string, string | undefined>): string {
  return block(
    '{}',
    Object.entries(members).flatMap(([key, text]) => (text ? member(key, text) : [])),
  );
}

function block(brackets: '[]' | '{}', items: string[]): string {
  return items.length ? `${brackets[0]}\n  ${items.join(',\n').replaceAll('\n', '\n  ')}\n${brackets[1]}` : brackets;
}

function member(key: string, text: string): string {
  return `${JSON.stringify(key)}: ${text}`;
}

function line(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(line).join(', ')}]`;
  if (typeof value !== 'object' || !value) return JSON.stringify(value);
  return `{ ${Object.entries(value)
    .flatMap(([key, inner]) => (inner ? member(key, line(inner)) : []))
    .join(', ')} }`;
}

function byName(a: string, b: string): number {
  return compareText(a.toLowerCase(), b.toLowerCase()) || compareText(a, b);
}
