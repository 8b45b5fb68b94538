import { allowLength, allowSize, spendOnText } from '../budget';
import { fail, unfaithful } from '../problem';
import { Dict } from './collections';
import { toIndex, toText } from './protocols';
import { type Arguments, type MemberInfo, type MemberTable, PyObject, type Value } from './value';

/** Written as a method so that an implementation can declare the narrower types that its signature ensures. */
type Implementation<Self> = { run(self: Self, ...args: Value[]): Value }['run'];

/**
 * By name, an attribute; by Python signature, a method. The signature binds the arguments and is shown in the editor.
 * A parameter marked `: int` arrives as a number and one marked `: str` as a string; one with the default `...` may be
 * undefined; `*args` arrives as an array and `**kwargs` as a Dict.
 */
export type Definitions<Self> = Record<string, [doc: string, run: Implementation<Self>]>;

interface Parameter {
  name: string;
  kind: 'positional' | 'either' | 'keyword' | '*' | '**';
  type?: string;
  default?: string;
}

const PARAMETER = /(\*{0,2})(\w*)(?:: (\w+))?(?: ?= ?('[^']*'|[^,]+))?(\/)?(?:, |$)/gy;
const WORDS = new Map(Object.entries({ None: null, True: true, False: false }));

/** The attributes and methods of one type. A template reaches nothing that is not in such a table. */
export class Members<Self> implements MemberTable {
  // Each is made at its first use: most tables are never looked at.
  private members?: Map<string, Member<Self>>;
  private memberNames?: string[];
  private unsupportedNames?: Set<string>;

  /** `unsupported` names, between spaces, what else Python has there. */
  constructor(
    private readonly definitions: Definitions<Self>,
    private readonly unsupported = '',
  ) {}

  find(name: string): Member<Self> | undefined {
    return this.byName().get(name);
  }

  read(self: Self, name: string, owner: string): Value | undefined {
    const member = this.find(name);
    if (member) return member.read(self);
    this.unsupportedNames ??= new Set(this.unsupported.split(/\s+/));
    return name && this.unsupportedNames.has(name) ? unfaithful(`${owner}.${name}`) : undefined;
  }

  list(): MemberInfo[] {
    return [...this.byName().values()].map(({ info }) => info);
  }

  names(): string[] {
    this.memberNames ??= [...this.byName().keys()];
    return this.memberNames;
  }

  private byName(): Map<string, Member<Self>> {
    if (this.members) return this.members;
    const members = Object.entries(this.definitions).map(([signature, [doc, run]]) => new Member(signature, doc, run));
    this.members = new Map(members.map((member) => [member.info.name, member]));
    return this.members;
  }
}

class Member<Self> {
  readonly info: MemberInfo;
  private parameters?: Parameter[];

  constructor(
    signature: string,
    doc: string,
    private readonly run: Implementation<Self>,
  ) {
    const [name = ''] = signature.split('(');
    this.info = name === signature ? { name, kind: 'attribute', doc } : { name, kind: 'method', signature, doc };
  }

  read(self: Self): Value {
    return this.info.signature ? new Builtin(this.info, (args) => this.call(self, args)) : this.run(self);
  }

  call(self: Self, args: Arguments): Value {
    const { name, signature = '' } = this.info;
    this.parameters ??= parseParameters(signature.slice(name.length + 1, -1));
    if (typeof self === 'string') spendOnText(self);
    const result = this.run(self, ...(bind(name, this.parameters, args) as Value[]));
    if (typeof result === 'string') allowLength(result.length);
    else if (Array.isArray(result)) allowSize(result.length);
    return result;
  }
}

/** A function, or a method with its object. */
export class Builtin extends PyObject {
  readonly typeName = 'function';

  constructor(
    readonly info: MemberInfo,
    override readonly call: (args: Arguments) => Value,
  ) {
    super();
  }

  override repr(): string {
    const { name } = this.info;
    const advice = `call it with (), or write ['${name}'] for a key of that name`;
    return unfaithful(`Printing the function '${name}'`, `Airflow prints its address; ${advice}`);
  }

  override equals(other: Value): boolean {
    return other instanceof Builtin && other.info === this.info && unfaithful('Comparing functions');
  }
}

/** An object that is nothing but its table, such as a module or `dag_run`. */
export class Facade<Self> extends PyObject {
  constructor(
    readonly typeName: string,
    readonly table: Members<Self>,
    readonly self: Self,
  ) {
    super();
  }

  override attribute(name: string): Value | undefined {
    return this.table.read(this.self, name, this.typeName);
  }
}

/** One that is the same in every render. */
export class PyModule extends Facade<null> {
  constructor(typeName: string, definitions: Definitions<null>, unsupported?: string) {
    super(typeName, new Members(definitions, unsupported), null);
  }
}

/** A class: calling it is the member of its table that is named `new`. */
export class PyClass extends PyModule {
  override attribute(name: string): Value | undefined {
    return name === 'new' ? undefined : super.attribute(name);
  }

  override call(args: Arguments): Value {
    return (this.table.find('new') ?? unfaithful(`Calling ${this.typeName}`)).call(this.self, args);
  }
}

function parseParameters(list: string): Parameter[] {
  const parameters: Parameter[] = [];
  let kind: Parameter['kind'] = 'either';
  for (const [, stars, name, type, fallback, slash] of list.matchAll(PARAMETER)) {
    if (slash) for (const parameter of parameters) parameter.kind = 'positional';
    if (name) parameters.push({ name, kind: stars === '*' || stars === '**' ? stars : kind, type, default: fallback });
    if (stars) kind = 'keyword';
  }
  return parameters;
}

function bind(callee: string, parameters: Parameter[], args: Arguments): (Value | undefined)[] {
  const keywords = args.keywords.size > 0 ? new Map(args.keywords) : args.keywords;
  let taken = 0;
  const values = parameters.map((parameter) => {
    const { name, kind } = parameter;
    if (kind === '*') {
      const rest = args.positional.slice(taken);
      taken += rest.length;
      return rest;
    }
    if (kind === '**') {
      const rest = new Dict(keywords);
      if (keywords.size > 0) keywords.clear();
      return rest;
    }
    const isGiven = kind !== 'keyword' && taken < args.positional.length;
    const named = kind === 'positional' ? undefined : keywords.get(name);
    if (named !== undefined && isGiven) fail('type', `${callee}() got two values for '${name}'.`);
    if (named !== undefined) keywords.delete(name);
    return convert(callee, parameter, isGiven ? args.positional[taken++] : named);
  });
  if (taken < args.positional.length) {
    fail('type', `${callee}() takes at most ${taken} positional arguments, but got ${args.positional.length}.`);
  }
  for (const name of keywords.keys()) fail('type', `${callee}() takes no keyword argument '${name}'.`);
  return values;
}

function convert(callee: string, parameter: Parameter, given: Value | undefined): Value | undefined {
  const { name, type, default: fallback } = parameter;
  if (given === undefined && fallback === '...') return undefined;
  const value = given === undefined ? literal(fallback ?? fail('type', `${callee}() needs '${name}'.`)) : given;
  if (!type || (value === null && fallback === 'None')) return value;
  return (type === 'int' ? toIndex : toText)(value, `'${name}' of ${callee}()`);
}

function literal(source: string): Value {
  if (source.startsWith("'")) return source.slice(1, -1);
  const word = WORDS.get(source);
  if (word !== undefined) return word;
  return source.includes('.') ? Number(source) : BigInt(source);
}
