// Names that may be one object: with and without a database, on two connections, or with a part that a run gives.

import { groupBy, memoized, weaklyMemoized } from '../base';
import { type DagSettings, databasePattern } from '../config';
import { nameKey, nameParts, UNKNOWN } from '../tsql';
import type { DataObject, Use } from './objects';
import { dependsOnRun } from './sites';

type Distinct = DagSettings['distinct'];
type Pair = [DataObject, DataObject];

/** Each pair is looked at again for every use of either. */
export const MOST_LOOKALIKES = 200_000;

/** Fills in the `lookalikes` of each object. False, with none filled in, if there are too many pairs. */
export function matchLookalikes(objects: DataObject[], distinct: Distinct): boolean {
  const found: Pair[] = [];
  for (const pair of candidates(objects.filter((object) => !isBlank(object) && !isListed(object, distinct.tables)))) {
    if (mayMatch(pair[0].schema, pair[1].schema) && mayShareDatabase(...pair, distinct)) found.push(pair);
    if (found.length > MOST_LOOKALIKES) return false;
  }
  for (const [one, other] of found) {
    one.lookalikes.push(other);
    other.lookalikes.push(one);
  }
  return true;
}

/** Gives the databases and schemas that the pipeline creates, and that an object may lie in. */
export function containerGuesser(objects: DataObject[], distinct: Distinct): (object: DataObject) => DataObject[] {
  const containers = objects.filter(({ kind }) => kind === 'database' || kind === 'schema');
  if (!containers.length) return () => containers;
  const known = new Map<string, DataObject[]>();
  return memoized((object) => {
    const { connId, database, schema, name } = object;
    const key = [connId, database, schema, Boolean(name)].join('\n');
    const holds = (container: DataObject): boolean =>
      (container.schema ? name !== '' && mayMatch(container.schema, schema) : schema !== '') &&
      mayShareDatabase(container, object, distinct);
    if (!known.has(key)) known.set(key, containers.filter(holds));
    return known.get(key) ?? [];
  });
}

export function isListed({ schema, name }: DataObject, tables: string[]): boolean {
  return tables.length > 0 && keysOf(tables).has(`${schema}\n${name}`);
}

export function withLookalikes(object: DataObject): DataObject[] {
  return [object, ...object.lookalikes];
}

/** All that is known or guessed to happen to it, under any name. */
export function allUses(object: DataObject): Use[] {
  return withLookalikes(object).flatMap(({ uses, guesses }) => [...uses, ...guesses]);
}

/** Nothing of its name is known, so it would match every table. */
function isBlank({ schema, name }: DataObject): boolean {
  return name !== '' && (schema + name).replaceAll(UNKNOWN, '') === '';
}

const keysOf = weaklyMemoized(
  (tables: string[]) =>
    new Set(
      tables
        .map((table) => (nameParts(table) ?? []).map(nameKey))
        .map((parts) => `${parts.at(-2) || 'dbo'}\n${parts.at(-1)}`),
    ),
);

/** Thousands of schemas or databases may each have a table of one name, so not every two of those are a pair. */
function candidates(objects: DataObject[]): Iterable<Pair> {
  return pairsBy(
    objects,
    ({ name }) => name,
    (ofName) =>
      pairsBy(
        ofName,
        ({ schema }) => schema,
        (ofSchema) =>
          pairsBy(
            ofSchema,
            ({ server, database }) => (server || !database ? UNKNOWN : databasePattern(database)),
            allPairs,
          ),
      ),
  );
}

/** The pairs whose parts may match. `within` chooses among those with the very same part. */
function* pairsBy(
  objects: DataObject[],
  partOf: (object: DataObject) => string,
  within: (alike: DataObject[]) => Iterable<Pair>,
): Iterable<Pair> {
  const groups = groupBy(objects, partOf);
  for (const alike of groups.values()) if (alike.length > 1) yield* within(alike);
  for (const [pattern, name] of matchingNames([...groups.keys()]))
    for (const one of groups.get(pattern) ?? []) for (const other of groups.get(name) ?? []) yield [one, other];
}

function* allPairs(objects: DataObject[]): Iterable<Pair> {
  for (const [index, one] of objects.entries()) for (const other of objects.slice(0, index)) yield [one, other];
}

/** Each pair of different names that may be equal, once. The empty name stands for no table, and matches none. */
function* matchingNames(names: string[]): Generator<[pattern: string, name: string]> {
  const byStart = groupBy(names.filter(dependsOnRun), (pattern) => pattern.slice(0, pattern.indexOf(UNKNOWN)));
  const lengths = [...new Set([...byStart.keys()].map(({ length }) => length))];
  for (const name of byStart.size ? names.filter(Boolean) : []) {
    const known = dependsOnRun(name) ? name.indexOf(UNKNOWN) : Infinity;
    for (const length of lengths.filter((one) => one <= Math.min(known, name.length))) {
      for (const pattern of byStart.get(name.slice(0, length)) ?? [])
        if ((length < known || pattern < name) && mayMatch(pattern, name)) yield [pattern, name];
    }
  }
}

function mayShareDatabase(one: DataObject, other: DataObject, { connections, databases }: Distinct): boolean {
  const isOneConnection = one.connId === other.connId;
  if (!isOneConnection && (connections.includes(one.connId) || connections.includes(other.connId))) return false;
  // What one connection reaches through a linked server may be at home on another.
  const [a = '', b = ''] = [one, other].map(({ server, database }) =>
    isOneConnection || !server ? database : database.slice(server.length + 1),
  );
  if (a === b) return true;
  if (databases.some((name) => [a, b].includes(nameKey(name)))) return false;
  if (isOneConnection && !one.server !== !other.server) return false;
  return !a || !b || mayMatch(databasePattern(a), databasePattern(b));
}

/** Unknown text stands for any text. An empty part is one that the object doesn't have. */
function mayMatch(one: string, other: string): boolean {
  if (one === other) return true;
  if (!one || !other) return false;
  const [pattern, name] = dependsOnRun(one) ? [one, other] : [other, one];
  const [first = '', ...later] = pattern.split(UNKNOWN);
  const last = later.pop();
  if (last === undefined) return false;
  if (dependsOnRun(name)) {
    const [start, end] = [name.slice(0, name.indexOf(UNKNOWN)), name.slice(name.lastIndexOf(UNKNOWN) + 1)];
    return (start.startsWith(first) || first.startsWith(start)) && (end.endsWith(last) || last.endsWith(end));
  }
  let at = name.startsWith(first) ? first.length : Infinity;
  for (const piece of later) at = name.includes(piece, at) ? name.indexOf(piece, at) + piece.length : Infinity;
  return at + last.length <= name.length && name.endsWith(last);
}
