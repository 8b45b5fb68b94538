// The manifest as data, before it is text.
import type { Data } from '../../jinja';

export type Keys = Map<string, Data>;

/** An entry that is undefined is left out. */
export function keysOf(entries: [string, Data | undefined][]): Keys;
export function keysOf(entries: Record<string, Data | undefined>): Keys;
export function keysOf(entries: Record<string, Data | undefined> | [string, Data | undefined][]): Keys {
  const all = Array.isArray(entries) ? entries : Object.entries(entries);
  return new Map(all.filter((entry): entry is [string, Data] => entry[1] !== undefined));
}

export function unlessEmpty<Collection extends Keys | Data[]>(collection: Collection): Collection | undefined {
  return (Array.isArray(collection) ? collection.length : collection.size) > 0 ? collection : undefined;
}

/** The mapping under a key, or an empty one that belongs to nothing. */
export function keysAt(keys: Keys, key: string): Keys {
  const value = keys.get(key);
  return value instanceof Map ? value : new Map();
}
