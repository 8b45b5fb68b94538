import { allowSize } from '../budget';
import { fail, unfaithful } from '../problem';
import { type StatementOf, variablesIn } from '../tree';
import { Members } from '../values/members';
import { equals, iterate, toList, trySize } from '../values/protocols';
import { type Arguments, PyObject, Tuple, Undefined, type Value } from '../values/value';
import { assign } from './assign';
import { choose, evaluate, holds } from './expressions';
import { captured, type Output } from './output';
import { FAILED, type Scope } from './scope';
import { reads } from './symbols';

export function startLoop(loop: StatementOf<'for'>, scope: Scope, output: Output): void {
  const items = scope.session.choices ? chosenItems(loop, scope) : evaluate(loop.iterable, scope);
  if (items === undefined) runUnknownRound(loop, scope, output);
  else runLoop(loop, items, scope, output);
}

/** Undefined when there are to be items, but they aren't known. */
function chosenItems({ iterable, otherwise }: StatementOf<'for'>, scope: Scope): Value[] | undefined {
  const { value: items, varies } = scope.session.probe(() => toList(evaluate(iterable, scope)));
  const isEmpty = items?.length === 0;
  if (!varies || !(isEmpty || otherwise)) return items;
  if (!choose(iterable, scope, !isEmpty)) return [];
  return isEmpty ? undefined : items;
}

/** The body once, for items that aren't known. */
function runUnknownRound({ target, body }: StatementOf<'for'>, outer: Scope, output: Output): void {
  const scope = outer.inner(body.statements);
  const state = new Loop([null], () => 1, 0);
  state.advance();
  scope.assign('loop', state);
  for (const { name } of variablesIn(target)) scope.assign(name, FAILED);
  scope.run(body, output);
}

function runLoop(loop: StatementOf<'for'>, iterable: Value, outer: Scope, output: Output, depth = 0): void {
  const { target, body, otherwise } = loop;
  const recurse = (items: Value) =>
    outer.session.call(() => captured((inner) => runLoop(loop, items, outer, inner, depth + 1)));
  const state = new Loop(
    loop.test ? passing(loop, iterate(iterable), outer) : iterate(iterable),
    () => (loop.test ? undefined : trySize(iterable)),
    depth,
    loop.recursive ? recurse : undefined,
  );
  const hasLoopVariable = loop.recursive || reads(body.statements, 'loop');
  // One frame for all rounds, emptied after each, as a macro that outlives its round finds it.
  const scope = outer.inner(body.statements);
  scope.isCaptured ||= loop.recursive;
  for (let item = state.advance(); item !== undefined; item = state.advance()) {
    if (hasLoopVariable) scope.assign('loop', state);
    assign(target, item, scope);
    scope.run(body, output);
    scope.variables.clear();
  }
  if (otherwise && state.index === -1) outer.inner(otherwise.statements).run(otherwise, output);
}

function* passing({ target, test }: StatementOf<'for'>, items: Iterable<Value>, outer: Scope): Iterable<Value> {
  const scope = outer.inner(NO_STATEMENTS);
  for (const item of items) {
    const unpacked = target.kind === 'unpack' ? new Tuple(toList(item)) : item;
    assign(target, unpacked, scope);
    if (!test || holds(test, scope)) yield unpacked;
  }
}

const NO_STATEMENTS: never[] = [];

const LOOP_MEMBERS = new Members<Loop>({
  index: ['The number of this round, from 1.', (self) => BigInt(self.index + 1)],
  index0: ['The number of this round, from 0.', (self) => BigInt(self.index)],
  revindex: ['The rounds left, counting this one.', (self) => BigInt(self.size() - self.index)],
  revindex0: ['The rounds left after this one.', (self) => BigInt(self.size() - self.index - 1)],
  first: ['Whether this is the first round.', (self) => self.index === 0],
  last: ['Whether this is the last round.', (self) => self.peek() === undefined],
  length: ['The number of rounds.', (self) => BigInt(self.size())],
  depth: ['The level of a recursive loop, from 1.', (self) => BigInt(self.depth + 1)],
  depth0: ['The level of a recursive loop, from 0.', (self) => BigInt(self.depth)],
  previtem: ['The item of the round before.', (self) => orUndefined(self.previous, 'The first round has no previtem.')],
  nextitem: ['The item of the next round.', (self) => orUndefined(self.peek(), 'The last round has no nextitem.')],
  'cycle(*values)': [
    'One of the values, taking turns.',
    (self, values: Value[]) =>
      values.length > 0 ? (values[self.index % values.length] ?? null) : fail('type', 'cycle() needs values.'),
  ],
  'changed(*values)': [
    'Whether the values differ from those of the last call.',
    (self, values: Value[]) => {
      const hasChanged = !self.lastSeen || !equals(self.lastSeen, values);
      if (hasChanged) self.lastSeen = values;
      return hasChanged;
    },
  ],
});

/** `loop`. It reads ahead only when asked to, which shows when the loop's `if` depends on what its body does. */
class Loop extends PyObject {
  readonly typeName = 'LoopContext';
  index = -1;
  previous?: Value;
  lastSeen?: Value[];
  private current?: Value;
  private length?: number;
  /** Items read ahead, the next one last. */
  private ahead: Value[] = [];
  private readonly source: Iterator<Value, undefined>;

  constructor(
    items: Iterable<Value>,
    private readonly knownSize: () => number | undefined,
    readonly depth: number,
    private readonly recurse?: (items: Value) => string,
  ) {
    super();
    this.source = items[Symbol.iterator]();
  }

  advance(): Value | undefined {
    const item = this.ahead.length > 0 ? this.ahead.pop() : this.source.next().value;
    if (item === undefined) return undefined;
    this.index++;
    this.previous = this.current;
    this.current = item;
    return item;
  }

  peek(): Value | undefined {
    if (this.ahead.length === 0) this.ahead = this.read(1);
    return this.ahead.at(-1);
  }

  override size(): number {
    this.length ??= this.knownSize();
    if (this.length === undefined) {
      this.ahead = [...this.read(Infinity).reverse(), ...this.ahead];
      this.length = this.index + 1 + this.ahead.length;
    }
    return this.length;
  }

  override members(): Members<Loop> {
    return LOOP_MEMBERS;
  }

  override iterate(): Iterable<Value> {
    return unfaithful("Looping over 'loop'");
  }

  override repr(): string {
    return `<LoopContext ${this.index + 1}/${this.size()}>`;
  }

  override call({ positional, keywords }: Arguments): Value {
    const [items, extra] = [...positional, ...keywords.values()];
    if (!this.recurse) fail('type', "Only a loop that is marked 'recursive' can be called.");
    if (items === undefined || extra !== undefined) fail('type', 'loop() takes one argument.');
    return this.recurse(items);
  }

  private read(count: number): Value[] {
    const items: Value[] = [];
    while (items.length < count) {
      const { value } = this.source.next();
      if (value === undefined) break;
      allowSize(items.push(value));
    }
    return items;
  }
}

function orUndefined(value: Value | undefined, message: string): Value {
  return value === undefined ? new Undefined(message) : value;
}
