import { allowSize, deeper, lazily, spend } from '../budget';
import type { Data } from '../data';
import { fail, unfaithful } from '../problem';
import type { BinaryOperator } from '../tree';
import { hashKey, isSameOrEqual, iterate, repr, reprOfItems, toList, tryHashKey } from './protocols';
import { asInteger, asSequence, PyObject, Tuple, type Value } from './value';

export class Dict extends PyObject {
  readonly typeName = 'dict';
  private readonly byKey = new Map<string, [Value, Value]>();

  /** `label` is what a message calls it. */
  constructor(
    entries: Iterable<readonly [Value, Value]> = [],
    readonly label?: string,
  ) {
    super();
    for (const [key, value] of entries) this.set(key, value);
  }

  get(key: Value): Value | undefined {
    return this.byKey.get(hashKey(key))?.[1];
  }

  set(key: Value, value: Value): void {
    const hash = hashKey(key);
    spend();
    this.byKey.set(hash, [this.byKey.get(hash)?.[0] ?? key, value]);
    allowSize(this.byKey.size);
  }

  delete(key: Value): void {
    this.byKey.delete(hashKey(key));
  }

  /** What `dict(source, **more)` and `update` take. */
  update(source: Value | undefined, more: Dict): this {
    if (source instanceof Dict) for (const [key, value] of source.entries()) this.set(key, value);
    else if (source !== undefined) {
      for (const pair of iterate(source)) {
        const [key, value, extra] = toList(pair);
        if (key === undefined || value === undefined || extra !== undefined) {
          fail('value', 'A dict is made from pairs, each of a key and a value.');
        }
        this.set(key, value);
      }
    }
    for (const [key, value] of more.entries()) this.set(key, value);
    return this;
  }

  *entries(): Iterable<[Value, Value]> {
    const { size } = this.byKey;
    for (const entry of this.byKey.values()) {
      spend();
      yield entry;
      if (this.byKey.size !== size) fail('runtime', 'This dict changed its size during a loop over it.');
    }
  }

  override item(key: Value): Value | undefined {
    return this.byKey.get(tryHashKey(key) ?? '')?.[1];
  }

  override names(): string[] {
    return [...this.byKey.values()].flatMap(([key]) => (typeof key === 'string' ? key : []));
  }

  override iterate(): Iterable<Value> {
    return lazily(this.entries(), ([key]) => key);
  }

  override size(): number {
    return this.byKey.size;
  }

  override contains(key: Value): boolean {
    return this.get(key) !== undefined;
  }

  override repr(): string {
    const entries = lazily(this.entries(), ([key, value]) => `${repr(key)}: ${repr(value)}`);
    return `{${reprOfItems(this, entries)}}`;
  }

  override equals(other: Value): boolean {
    if (!(other instanceof Dict) || other.size() !== this.size()) return false;
    return deeper(() =>
      [...this.entries()].every(([key, value]) => other.contains(key) && isSameOrEqual(value, other.get(key) ?? null)),
    );
  }

  override hashKey(): undefined {
    return undefined;
  }
}

export class DictView extends PyObject {
  readonly typeName: string;

  constructor(
    private readonly dict: Dict,
    private readonly part: 'keys' | 'values' | 'items',
  ) {
    super();
    this.typeName = `dict_${part}`;
  }

  override attribute(name: string): undefined {
    if (name === 'mapping' || name === 'isdisjoint') unfaithful(`${this.typeName}.${name}`);
  }

  override iterate(): Iterable<Value> {
    return lazily(this.dict.entries(), (pair) =>
      this.part === 'items' ? new Tuple(pair) : pair[this.part === 'keys' ? 0 : 1],
    );
  }

  override size(): number {
    return this.dict.size();
  }

  override contains(item: Value): boolean {
    if (this.part === 'keys') return this.dict.contains(item);
    if (this.part === 'values') return toList(this).some((value) => isSameOrEqual(value, item));
    if (!(item instanceof Tuple) || item.items.length !== 2) return false;
    const value = this.dict.get(item.items[0] ?? null);
    return value !== undefined && isSameOrEqual(value, item.items[1] ?? null);
  }

  override repr(): string {
    return `${this.typeName}([${reprOfItems(this, lazily(this.iterate(), repr))}])`;
  }

  override equals(other: Value): boolean {
    if (!(other instanceof DictView) || this.part === 'values' || other.part === 'values') return this === other;
    return this.size() === other.size() && toList(this).every((item) => other.contains(item));
  }

  override compare(other: Value): undefined {
    if (other instanceof DictView) unfaithful(`Comparing ${this.typeName} as sets`);
  }

  override operate(operator: BinaryOperator): undefined {
    if (operator === '-' && this.part !== 'values')
      unfaithful(`The difference of ${this.typeName}`, 'a set has no order');
  }

  override hashKey(): string | undefined {
    return this.part === 'values' ? super.hashKey() : undefined;
  }
}

export class Range extends PyObject {
  readonly typeName = 'range';

  constructor(
    readonly start: bigint,
    readonly stop: bigint,
    readonly step: bigint,
  ) {
    super();
  }

  override attribute(name: string): Value | undefined {
    if (name === 'count' || name === 'index') unfaithful(`range.${name}`);
    return name === 'start' || name === 'stop' || name === 'step' ? this[name] : undefined;
  }

  override item(key: Value): Value | undefined {
    const index = asInteger(key);
    const size = BigInt(this.size());
    if (index === undefined || index >= size || index < -size) return undefined;
    return this.start + (index < 0n ? index + size : index) * this.step;
  }

  override *iterate(): Iterable<Value> {
    for (let left = this.size(), value = this.start; left > 0; left--, value += this.step) yield value;
  }

  override size(): number {
    return Math.max(0, Number((this.stop - this.start + this.step + (this.step > 0n ? -1n : 1n)) / this.step));
  }

  override repr(): string {
    return `range(${this.start}, ${this.stop}${this.step === 1n ? '' : `, ${this.step}`})`;
  }

  override equals(other: Value): boolean {
    return other instanceof Range && this.hashKey() === other.hashKey();
  }

  override hashKey(): string {
    return `range ${this.size()} ${this.item(0n)} ${this.item(1n)}`;
  }
}

/** What `map`, `select` and the like give: always true, with no length, and spent by one pass. */
export class PyIterator extends PyObject {
  private readonly source: Iterator<Value>;
  private isRunning = false;

  constructor(
    items: Iterable<Value>,
    readonly typeName = 'generator',
  ) {
    super();
    this.source = items[Symbol.iterator]();
  }

  override attribute(name: string): undefined {
    if (/^(send|throw|close|gi_\w+)$/.test(name)) unfaithful(`${this.typeName}.${name}`);
  }

  // Not `source` itself, which a loop that ends early would close.
  override *iterate(): Iterable<Value> {
    for (let next = this.next(); !next.done; next = this.next()) yield next.value;
  }

  override repr(): string {
    return unfaithful(`Printing a ${this.typeName}`, "Airflow prints its address; add '| list' or '| join'");
  }

  private next(): IteratorResult<Value> {
    if (this.isRunning) fail('value', 'This generator takes its items from itself.');
    this.isRunning = true;
    try {
      return deeper(() => this.source.next());
    } finally {
      this.isRunning = false;
    }
  }
}

/** A copy, since a template can change its lists and dicts. */
export function fromData(data: Data, label?: string): Value {
  if (Array.isArray(data)) return data.map((item) => fromData(item));
  if (!(data instanceof Map)) return data;
  const dict = new Dict(undefined, label);
  for (const [key, value] of data)
    dict.set(key, fromData(value, label && value instanceof Map ? `${label}.${key}` : undefined));
  return dict;
}

/** Whether Python's `reversed` takes it. */
export function isReversible(value: Value): boolean {
  return !!asSequence(value) || value instanceof Dict || value instanceof DictView || value instanceof Range;
}
