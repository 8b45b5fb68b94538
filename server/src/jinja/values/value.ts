import type { FileSpan } from '../../base';
import { Problem, type ProblemKind, unfaithful } from '../problem';
import type { BinaryOperator } from '../tree';

/** A Python value: a bigint is an int, a number is a float and an array is a list. */
export type Value = null | boolean | bigint | number | string | Value[] | PyObject;

export interface Arguments {
  positional: Value[];
  keywords: Map<string, Value>;
}

/** A name to offer in an editor. A method, filter or test has a signature, in Python's notation. */
export interface MemberInfo {
  name: string;
  kind: 'key' | 'attribute' | 'method';
  signature?: string;
  doc?: string;
}

/** The attributes and methods of one type. `owner` is what a message calls `self`. */
export interface MemberTable {
  read(self: never, name: string, owner: string): Value | undefined;
  list(): MemberInfo[];
}

let objectCount = 0;

/** Every other Python type. An optional method is a protocol that the type may lack; `undefined` means "not for that". */
export abstract class PyObject {
  abstract readonly typeName: string;
  declare private identity?: number;

  members?(): MemberTable;
  /** An attribute that is not in `members`. */
  attribute?(name: string): Value | undefined;
  item?(key: Value): Value | undefined;
  /** The names that `attribute` or `item` knows. */
  names?(): string[];
  iterate?(): Iterable<Value>;
  size?(): number;
  contains?(item: Value): boolean;
  call?(args: Arguments): Value;
  compare?(other: Value): number | undefined;
  /** With `reflected`, this is the right operand. */
  operate?(operator: BinaryOperator, other: Value, reflected: boolean): Value | undefined;
  signed?(operator: '+' | '-' | 'abs'): Value | undefined;
  format?(spec: string): string;

  repr(): string {
    return unfaithful(`Printing a ${this.typeName} object`, "Airflow prints Python's description of the object");
  }

  str(): string {
    return this.repr();
  }

  isTrue(): boolean {
    return this.size?.() !== 0;
  }

  equals(other: Value): boolean {
    return this === other;
  }

  /** The same for equal values; undefined for a type that can't be a key. */
  hashKey(): string | undefined {
    this.identity ??= ++objectCount;
    return `object ${this.identity}`;
  }
}

/** A value that is known only after rendering. It can be joined to text, but neither read nor compared. */
export abstract class Deferred extends PyObject {
  /** What `~` gives for these operands, of which it is one. */
  abstract join(operands: Value[]): Value;
  abstract refuse(): never;

  override repr(): string {
    return this.refuse();
  }

  override hashKey(): string {
    return this.refuse();
  }

  /** It is never None. */
  override equals(other: Value): boolean {
    return other !== null && this.refuse();
  }
}

/** A subclass of `str`. */
export abstract class TextObject extends PyObject {
  constructor(readonly text: string) {
    super();
  }

  override str(): string {
    return this.text;
  }
}

/** A subclass of `int`. */
export abstract class IntObject extends PyObject {
  constructor(readonly value: bigint) {
    super();
  }

  override str(): string {
    return String(this.value);
  }

  override isTrue(): boolean {
    return this.value !== 0n;
  }
}

/** As an XCom brings it. It prints, compares and converts; any other use as a number can't be previewed. */
export class Decimal extends PyObject {
  readonly typeName = 'Decimal';

  /** A `value` that is a float is the nearest one. */
  constructor(
    private readonly text: string,
    readonly value: bigint | number,
  ) {
    super();
  }

  override attribute(name: string): undefined {
    if (!name.startsWith('_')) asNumber(this);
  }

  override str(): string {
    return this.text;
  }

  override repr(): string {
    return `Decimal('${this.text}')`;
  }

  override isTrue(): boolean {
    return Number(this.value) !== 0;
  }
}

export class Tuple extends PyObject {
  readonly typeName: string = 'tuple';

  /** `fields` make it a named tuple. */
  constructor(
    readonly items: readonly Value[],
    private readonly fields: string[] = [],
  ) {
    super();
  }

  override attribute(name: string): Value | undefined {
    return this.items[this.fields.indexOf(name)];
  }

  override names(): string[] {
    return this.fields;
  }
}

/** Airflow's stand-in for a value that it fetches on first use. It acts as that value, but is never `none`. */
export class LazyProxy extends PyObject {
  readonly typeName = 'Proxy';

  constructor(readonly fetch: () => Value) {
    super();
  }
}

/** Jinja's StrictUndefined: it can be passed around and tested for, and fails at any other use. */
export class Undefined extends PyObject {
  readonly typeName = 'Undefined';
  /** The name that doesn't exist, which is where a later use is reported. */
  place?: FileSpan;

  constructor(
    readonly message: string,
    private readonly candidates?: () => string[],
    private readonly kind: ProblemKind = 'undefined',
  ) {
    super();
  }

  fail(): never {
    return this.failAs(this.kind);
  }

  /** Where Python rejects the type before Jinja can complain, the error is of another kind but has the same cause. */
  failAs(kind: ProblemKind): never {
    const problem = new Problem(kind, this.message, this.place?.span, this.place && this.candidates);
    problem.file = this.place?.file;
    throw problem;
  }

  override repr(): string {
    return 'Undefined';
  }

  override str(): string {
    return this.fail();
  }

  override size(): number {
    return this.fail();
  }

  override iterate(): Iterable<Value> {
    return this.fail();
  }

  override equals(_other: Value): boolean {
    return this.fail();
  }

  override hashKey(): string {
    return this.fail();
  }

  override call(): Value {
    return this.fail();
  }
}

/** What an inline `if` with no `else` gives. Even in Airflow it prints as nothing, and is false and empty. */
export class LenientUndefined extends Undefined {
  override str(): string {
    return '';
  }

  override size(): number {
    return 0;
  }

  override iterate(): Iterable<Value> {
    return [];
  }

  override equals(other: Value): boolean {
    return other instanceof LenientUndefined;
  }

  override hashKey(): string {
    return 'undefined';
  }
}

export function unwrap(value: Value): Value {
  return value instanceof LazyProxy ? value.fetch() : value;
}

/** Fails as Jinja does when the value is undefined. */
export function defined(value: Value): Value {
  return value instanceof Undefined ? value.fail() : unwrap(value);
}

/** The characters of a `str` or of an instance of a subclass. */
export function asText(value: Value | undefined): string | undefined {
  if (typeof value === 'string') return value;
  return value instanceof TextObject ? value.text : undefined;
}

/** An int or a float; a bool is an int. */
export function asNumber(value: Value | undefined): bigint | number | undefined {
  if (typeof value === 'boolean') return BigInt(value);
  if (value instanceof IntObject) return value.value;
  if (value instanceof Decimal) unfaithful('This use of a Decimal', "add '| int' or '| float'");
  return typeof value === 'bigint' || typeof value === 'number' ? value : undefined;
}

export function asInteger(value: Value | undefined): bigint | undefined {
  const number = asNumber(value);
  return typeof number === 'bigint' ? number : undefined;
}

/** The items of a list or a tuple. */
export function asSequence(value: Value): readonly Value[] | undefined {
  if (Array.isArray(value)) return value;
  return value instanceof Tuple ? value.items : undefined;
}

export function typeName(value: Value): string {
  if (value === null) return 'NoneType';
  if (Array.isArray(value)) return 'list';
  if (typeof value === 'object') return value.typeName;
  if (typeof value === 'string') return 'str';
  if (typeof value === 'boolean') return 'bool';
  return typeof value === 'bigint' ? 'int' : 'float';
}

/** The type for a sentence: "an int", "None". */
export function aType(value: Value): string {
  const name = typeName(value);
  return value === null ? 'None' : `${/^[aeio]/i.test(name) ? 'an' : 'a'} ${name}`;
}
