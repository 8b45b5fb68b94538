import type { Value } from '../jinja';
import { type Definitions, Facade, Members } from '../jinja';

/** A field that is undefined reads as None. */
export type Fields<Self> = Record<string, (self: Self) => Value | undefined>;

interface Instance<Self> {
  self: Self;
  read: Map<string, Value>;
}

/** Makes objects for templates, each field of which is worked out when it is first read. */
export function objectOf<Self>(typeName: string, fields: Fields<Self>): (self: Self) => Value {
  const definitions: Definitions<Instance<Self>> = {};
  for (const [name, field] of Object.entries(fields)) {
    definitions[name] = [
      '',
      ({ self, read }) => {
        if (!read.has(name)) read.set(name, field(self) ?? null);
        return read.get(name) ?? null;
      },
    ];
  }
  const members = new Members(definitions);
  return (self) => new Facade(typeName, members, { self, read: new Map() });
}
