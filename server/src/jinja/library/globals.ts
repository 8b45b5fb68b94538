import { fail, unfaithful } from '../problem';
import { DICT_MEMBERS } from '../values/collection-methods';
import { Dict, Range } from '../values/collections';
import { Builtin, Members } from '../values/members';
import { wrongType } from '../values/protocols';
import { type Arguments, asInteger, PyObject, Tuple, type Value } from '../values/value';

export const LONGEST_RANGE = 100_000;

export const GLOBAL_FUNCTIONS = new Members<null>({
  'range(start, stop=..., step=1, /)': ['The ints from start, or from 0, up to but not including stop.', range],
  'dict(source=..., /, **entries)': [
    'A dict from keyword arguments, pairs or another dict.',
    (_, source, entries: Dict) => new Dict().update(source, entries),
  ],
  'namespace(source=..., /, **attributes)': [
    'An object whose attributes can be set inside a loop and read after it.',
    (_, source, attributes: Dict) => new Namespace(new Dict().update(source, attributes)),
  ],
  "joiner(sep=', ')": ['A function that gives nothing at first, and then the separator.', (_, sep) => new Joiner(sep)],
  'cycler(*items)': [
    'An object whose next() gives the items in turn.',
    (_, items: Value[]) => (items.length > 0 ? new Cycler(items) : fail('runtime', 'cycler() needs an item.')),
  ],
  'lipsum(*args, **kwargs)': [
    "Random filler text. It can't be previewed.",
    () => unfaithful('lipsum()', 'it is random'),
  ],
});

export function lookUpGlobal(name: string): Value | undefined {
  const found = GLOBAL_FUNCTIONS.find(name)?.read(null);
  return name === 'dict' && found instanceof Builtin ? new DictClass(found.info, found.call) : found;
}

class DictClass extends Builtin {
  override attribute(name: string): Value | undefined {
    const method = DICT_MEMBERS.find(name);
    return method && (name === 'fromkeys' ? method.read(new Dict()) : unfaithful(`dict.${name}`));
  }
}

export class Namespace extends PyObject {
  readonly typeName = 'Namespace';

  constructor(readonly fields: Dict) {
    super();
  }

  override attribute(name: string): Value | undefined {
    return this.fields.get(name);
  }

  override names(): string[] {
    return this.fields.names();
  }

  override repr(): string {
    return `<Namespace ${this.fields.repr()}>`;
  }
}

class Joiner extends PyObject {
  readonly typeName = 'Joiner';
  private isUsed = false;

  constructor(private readonly separator: Value) {
    super();
  }

  override attribute(name: string): Value | undefined {
    return name === 'sep' ? this.separator : name === 'used' ? this.isUsed : undefined;
  }

  override call({ positional, keywords }: Arguments): Value {
    if (positional.length + keywords.size > 0) fail('type', 'A joiner takes no arguments.');
    const text = this.isUsed ? this.separator : '';
    this.isUsed = true;
    return text;
  }
}

const CYCLER_MEMBERS = new Members<Cycler>({
  current: ['The item that next() will give.', (self) => self.items[self.position] ?? null],
  items: ['All the items.', (self) => new Tuple(self.items)],
  pos: ['The position of the current item.', (self) => BigInt(self.position)],
  'next()': ['Gives the current item, and moves on.', (self) => self.moveTo(self.position + 1)],
  'reset()': [
    'Goes back to the first item, and gives None.',
    (self) => {
      self.moveTo(0);
      return null;
    },
  ],
});

class Cycler extends PyObject {
  readonly typeName = 'Cycler';
  position = 0;

  constructor(readonly items: Value[]) {
    super();
  }

  /** Gives the item that it leaves. */
  moveTo(position: number): Value {
    const item = this.items[this.position] ?? null;
    this.position = position % this.items.length;
    return item;
  }

  override members(): Members<Cycler> {
    return CYCLER_MEMBERS;
  }
}

function range(_: null, first: Value, second: Value | undefined, stride: Value): Range {
  const bound = (value: Value) => asInteger(value) ?? wrongType(value, 'an argument of range()', 'an int');
  const [start, stop] = second === undefined ? [0n, bound(first)] : [bound(first), bound(second)];
  if (bound(stride) === 0n) fail('value', "The step of a range can't be zero.");
  const result = new Range(start, stop, bound(stride));
  return result.size() > LONGEST_RANGE ? fail('runtime', "Airflow's sandbox refuses a range of over 100,000.") : result;
}
