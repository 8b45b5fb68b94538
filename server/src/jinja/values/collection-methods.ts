import { allowSize, spend } from '../budget';
import { fail, unfaithful } from '../problem';
import { Dict, DictView } from './collections';
import { type Definitions, Members } from './members';
import { sliceBounds } from './operators';
import { isSameOrEqual, isTrue, repr, sorted, toList } from './protocols';
import { asSequence, Tuple, type Value } from './value';

const SEQUENCE: Definitions<Value> = {
  'count(value, /)': [
    'How many items equal the value.',
    (self, value) => BigInt(toList(self).filter((item) => isSameOrEqual(item, value)).length),
  ],
  'index(value, start=0, stop=..., /)': [
    'The position of the first item that equals the value.',
    (self, value, start, stop = null) => BigInt(indexOf(asSequence(self) ?? [], value, start, stop)),
  ],
};

export const TUPLE_MEMBERS = new Members(SEQUENCE);

export const LIST_MEMBERS = new Members<Value[]>({
  ...SEQUENCE,
  'append(item, /)': ['Adds an item at the end, and gives None.', (self, item) => extend(self, [item])],
  'extend(items, /)': ['Adds the items at the end, and gives None.', (self, items) => extend(self, toList(items))],
  'insert(index: int, item, /)': [
    'Adds an item before the index, and gives None.',
    (self, index: number, item) => change(self, () => self.splice(index, 0, item)),
  ],
  'pop(index: int = -1, /)': [
    'Removes an item and gives it.',
    (self, index: number) => {
      if (self.at(index) === undefined) fail('runtime', `A list of ${self.length} has no item ${index} to pop.`);
      if (index !== -1) spend(self.length >> 4);
      return self.splice(index, 1)[0] ?? null;
    },
  ],
  'remove(value, /)': [
    'Removes the first item that equals the value, and gives None.',
    (self, value) => change(self, () => self.splice(indexOf(self, value, null, null), 1)),
  ],
  'clear()': ['Removes every item, and gives None.', (self) => change(self, () => self.splice(0))],
  'copy()': ['A new list of the same items.', (self) => toList(self)],
  'reverse()': ['Reverses the list in place, and gives None.', (self) => change(self, () => self.reverse())],
  'sort(*, key=None, reverse=False)': [
    'Sorts the list in place, and gives None.',
    (self, key, reverse) => {
      if (key !== null) unfaithful('list.sort with a key');
      const items = sorted(self, (item) => item, isTrue(reverse));
      self.length = 0;
      return extend(self, items);
    },
  ],
});

export const DICT_MEMBERS = new Members<Dict>({
  'get(key, default=None, /)': [
    'The value of the key, or the default if there is no such key.',
    (self, key, fallback) => (self.contains(key) ? (self.get(key) ?? null) : fallback),
  ],
  'items()': ['The pairs of a key and its value.', (self) => new DictView(self, 'items')],
  'keys()': ['The keys.', (self) => new DictView(self, 'keys')],
  'values()': ['The values.', (self) => new DictView(self, 'values')],
  'copy()': ['A new dict with the same entries.', (self) => new Dict(self.entries())],
  'update(other=..., /, **entries)': [
    'Adds or replaces entries, and gives None.',
    (self, other, entries: Dict) => self.update(other, entries) && null,
  ],
  'setdefault(key, default=None, /)': [
    'The value of the key, which is first set to the default if it is missing.',
    (self, key, fallback) => {
      if (!self.contains(key)) self.set(key, fallback);
      return self.get(key) ?? null;
    },
  ],
  'pop(key, default=..., /)': [
    'Removes a key and gives its value.',
    (self, key, fallback) => {
      const value = self.contains(key) ? self.get(key) : fallback;
      self.delete(key);
      return value === undefined ? fail('runtime', `The dict has no key ${repr(key)} to pop.`) : value;
    },
  ],
  'popitem()': [
    'Removes the last entry and gives it as a pair.',
    (self) => {
      const pair = [...self.entries()].at(-1) ?? fail('runtime', 'An empty dict has no entry to pop.');
      self.delete(pair[0]);
      return new Tuple(pair);
    },
  ],
  'clear()': [
    'Removes every entry, and gives None.',
    (self) => {
      for (const key of toList(self)) self.delete(key);
      return null;
    },
  ],
  'fromkeys(keys, value=None, /)': [
    'A new dict in which each key has the value.',
    (_, keys, value) => new Dict(toList(keys).map((key) => [key, value])),
  ],
});

function indexOf(items: readonly Value[], value: Value, start: Value, stop: Value): number {
  const [first, last] = sliceBounds(items.length, start, stop, null);
  for (let at = first; at < last; at++) if (isSameOrEqual(items[at] ?? null, value)) return at;
  return fail('value', `No item equals ${repr(value)}.`);
}

function extend(list: Value[], items: Value[]): null {
  allowSize(list.length + items.length);
  for (const item of items) list.push(item);
  return null;
}

function change(list: Value[], run: () => void): null {
  spend(list.length >> 4);
  run();
  allowSize(list.length);
  return null;
}
