import type { Span } from '../../base';
import { allowLength, ascendTo, descend } from '../budget';
import { contextNames, whyMissing } from '../context/names';
import { GLOBAL_FUNCTIONS } from '../library/globals';
import { applyLibrary, type LibraryKind } from '../library/library';
import { ALREADY_REPORTED, fail, unfaithful } from '../problem';
import { isInAny } from '../source-map';
import { type Argument, children, type Expression, type FilterCall, type Node, type NodeOf, ungrouped } from '../tree';
import { Dict } from '../values/collections';
import { getAttribute, getItem } from '../values/lookup';
import { escaped, Markup } from '../values/markup';
import { binary, comparison, signed, slice } from '../values/operators';
import { isTrue, str, toList, toText, wrongType } from '../values/protocols';
import {
  type Arguments,
  asNumber,
  aType,
  Deferred,
  LenientUndefined,
  PyObject,
  Tuple,
  typeName,
  Undefined,
  unwrap,
  type Value,
} from '../values/value';
import { Varying } from './choices';
import type { Scope } from './scope';

export function evaluate(node: Expression, scope: Scope): Value {
  const { session, file } = scope;
  const { node: outer, file: outerFile } = session;
  session.node = node;
  session.file = file;
  const level = descend();
  const value = compute(node, scope);
  ascendTo(level);
  if (value instanceof Undefined) value.place ??= { file, span: nameSpan(node) };
  session.observer?.value?.(file, node, value);
  session.choices?.assumptions.noteRead(node);
  session.node = outer;
  session.file = outerFile;
  return value;
}

/** Whether the condition of an `if` holds. */
export function holds(condition: Expression, scope: Scope): boolean {
  const { session, file } = scope;
  if (!session.choices) return isTrue(evaluate(condition, scope));
  // Each part of `a and not b` is a choice of its own, so that one such as `loop.last` keeps its real value.
  const node = ungrouped(condition);
  if (node.kind === 'unary' && node.operator === 'not') return !holds(node.operand, scope);
  if (node.kind === 'logical') {
    const left = holds(node.left, scope);
    return left === (node.operator === 'or') ? left : holds(node.right, scope);
  }
  const { assumptions } = session.choices;
  const { isDeciding } = assumptions;
  assumptions.isDeciding = true;
  const { value, varies } = session.probe(() => isTrue(evaluate(node, scope)));
  assumptions.isDeciding = isDeciding;
  // Outside loops and macros even a fixed condition counts both ways, as with `{% set reload = false %}`.
  const isChoice = varies || !isInAny(session.load(file)?.repeated ?? [], node.span.start);
  return isChoice ? choose(node, scope, value) : value === true;
}

/** The answer for a condition that could go either way; `real` unless this render is to show the other. */
export function choose(node: Expression, { session, file }: Scope, real: boolean | undefined): boolean {
  const question = session.load(file)?.text.slice(node.span.start, node.span.end) ?? '';
  return session.choices?.answer(node, file, question, real) ?? real ?? true;
}

/** Runs a choice together with the arm that it takes. */
export function choosing<T>({ session: { choices } }: Scope, run: () => T): T {
  return choices ? choices.within(run) : run();
}

/** The value for a variable or a macro's argument, which remembers whether it depends on the run. */
export function evaluateToKeep(node: Expression, scope: Scope): Value {
  const { session } = scope;
  if (!session.choices) return evaluate(node, scope);
  const { value, varies } = session.probe(() => evaluate(node, scope));
  return varies || value === undefined ? new Varying(session.choices, value) : value;
}

/** `caller` is the body of a call block. */
export function evaluateCall(node: NodeOf<'call'>, scope: Scope, caller?: Value): Value {
  const callee = unwrap(evaluate(node.callee, scope));
  const args = evaluateArguments(node.args, scope, typeName(callee) === 'Macro' ? evaluateToKeep : evaluate);
  if (node.unclosed) throw ALREADY_REPORTED;
  if (caller) addKeyword(args, 'caller', caller);
  if (callee instanceof PyObject && callee.call) {
    // Whether a macro's text counts as escaped depends on both where it is defined and where it is called.
    if (scope.autoescape && /^(?:Macro|Block|Loop)/.test(callee.typeName)) unfaithful('A macro call under autoescape');
    return callee.call(args);
  }
  // A value that stands in for a function is what that returns.
  if (scope.session.standIns.isInUse && !(callee instanceof Undefined)) return callee;
  return fail('type', `This is ${aType(callee)}, which can't be called.`);
}

export function applyFilter(kind: LibraryKind, { name, args }: FilterCall, input: Value, scope: Scope): Value {
  if (name.name === '') throw ALREADY_REPORTED;
  if (scope.autoescape && /^(?:join|replace|map|xmlattr)$/.test(name.name))
    unfaithful(`'${name.name}' under autoescape`);
  return applyLibrary(kind, name.name, input, evaluateArguments(args, scope), name.span);
}

function compute(node: Expression, scope: Scope): Value {
  const { host } = scope.session;
  const read = (part: Expression | undefined) => (part ? evaluate(part, scope) : null);
  switch (node.kind) {
    case 'name': {
      const value = host.objectAt?.(scope.file, node) || scope.lookUp(node.name);
      return value === undefined ? undefinedName(node.name, scope) : value;
    }
    case 'attribute':
      return host.objectAt?.(scope.file, node) || attributeOf(evaluate(node.object, scope), node.name.name);
    case 'string':
      return node.namesTask ? (host.resolveTask(node.value) ?? node.value) : node.value;
    case 'constant':
      // Jinja writes it into Python code as `inf`, which is no name there.
      return node.value === Infinity ? unfaithful('A number this large') : node.value;
    case 'call':
      return evaluateCall(node, scope);
    case 'filter':
      return applyFilter('filter', node, evaluate(node.input, scope), scope);
    case 'item': {
      const { key } = node;
      if (key.kind !== 'slice') return getItem(read(node.object), read(key));
      return slice(read(node.object), read(key.start), read(key.stop), read(key.step));
    }
    case 'slice':
      return fail('syntax', "A slice can't be one of several indexes.");
    case 'test':
      return isTrue(applyFilter('test', node, read(node.input), scope)) !== node.negated;
    case 'list':
      return node.items.map(read);
    case 'tuple':
      return new Tuple(node.items.map(read));
    case 'dict':
      return new Dict(node.entries.map(({ key, value }) => [read(key), read(value)]));
    case 'group':
      return read(node.inner);
    case 'unary':
      return node.operator === 'not' ? !isTrue(read(node.operand)) : signed(node.operator, read(node.operand));
    case 'binary':
      return operate(node, read(node.left), read(node.right));
    case 'logical': {
      const left = read(node.left);
      return isTrue(left) === (node.operator === 'or') ? left : read(node.right);
    }
    case 'compare': {
      let left = read(node.first);
      return node.rest.every(({ operator, operand }) => {
        const previous = left;
        left = read(operand);
        return comparison(operator, previous, left);
      });
    }
    case 'concat':
      return concatenate(node.items.map(read), scope);
    case 'conditional':
      return choosing(scope, () => {
        if (holds(node.test, scope)) return read(node.ifTrue);
        return node.ifFalse ? read(node.ifFalse) : new LenientUndefined("This 'if' was false, and has no 'else'.");
      });
    case 'invalid':
      throw ALREADY_REPORTED;
  }
}

function attributeOf(object: Value, name: string): Value {
  if (name === '') throw ALREADY_REPORTED;
  const value = getAttribute(object, name);
  return value instanceof Varying ? value.fetch() : value;
}

function operate(node: NodeOf<'binary'>, left: Value, right: Value): Value {
  // Jinja folds the constant, and writes `-2 ** n` into Python code, where the power binds more tightly than the sign.
  if (node.operator === '**' && (asNumber(left) ?? 0) < 0 && isConstant(node.left) && !isConstant(node.right)) {
    unfaithful('A negative constant to a variable power');
  }
  return binary(node.operator, left, right);
}

function isConstant(node: Node): boolean {
  return node.kind !== 'name' && children(node).every(isConstant);
}

function concatenate(values: Value[], scope: Scope): Value {
  const deferred = values.find((value) => value instanceof Deferred);
  if (deferred) return deferred.join(values);
  if (scope.autoescape && values.some((value) => value instanceof Markup)) unfaithful("Markup in '~' under autoescape");
  const texts = values.map(str).map((text) => scope.session.observer?.finalize?.(text) ?? text);
  allowLength(texts.reduce((length, text) => length + text.length, 0));
  return texts.reduce((joined, text) => joined + text, '');
}

/** The text of a `{{ }}`. */
export function printable(expression: Expression, scope: Scope): string {
  const value = evaluate(expression, scope);
  // What can't be printed is a fault of the expression, not of its tag.
  const { session } = scope;
  const tag = session.node;
  session.node = expression;
  const text = scope.autoescape ? escaped(value).text : str(value);
  session.node = tag;
  return text;
}

function evaluateArguments(nodes: Argument[], scope: Scope, read = evaluate): Arguments {
  const args: Arguments = { positional: [], keywords: new Map() };
  for (const node of nodes) {
    const value = (node.kind === '**' ? evaluate : read)(node.value, scope);
    if (node.kind === 'positional') args.positional.push(value);
    else if (node.kind === '*') args.positional = args.positional.concat(toList(value));
    else if (node.kind === 'keyword') addKeyword(args, node.name.name, value);
    else if (!(value instanceof Dict)) wrongType(value, "what follows '**'", 'a dict');
    else for (const [key, item] of value.entries()) addKeyword(args, toText(key, "a key after '**'"), item);
  }
  return args;
}

function addKeyword({ keywords }: Arguments, name: string, value: Value): void {
  if (keywords.has(name)) fail('type', `This call has two values for '${name}'.`);
  keywords.set(name, value);
}

function undefinedName(name: string, scope: Scope): Undefined {
  const { context, host } = scope.session;
  const inContext = () => contextNames(context.airflow).map((it) => it.name);
  const reason = whyMissing(name, context);
  if (reason) return new Undefined(reason);
  if (!scope.activation.shared.hasContext && inContext().includes(name)) {
    return new Undefined(`'${name}' is undefined here, because this file is imported without 'with context'.`);
  }
  if (host.namesTasks !== false && host.resolveTask(name)) {
    const advice = "Give it 'materialize: table' or 'materialize: view'.";
    return new Undefined(`The task '${name}' is not materialized, so it can't be used as a table. ${advice}`);
  }
  return new Undefined(`'${name}' is undefined.`, () => {
    const locals = scope.locals().map(([local]) => local);
    return [...new Set([...locals, ...inContext(), ...GLOBAL_FUNCTIONS.names()])].filter((it) => it !== name);
  });
}

/** The smallest part of a lookup to underline: the name, without the quotes of a key. */
function nameSpan(node: Expression): Span {
  if (node.kind === 'attribute') return node.name.span;
  if (node.kind !== 'item') return node.span;
  const { span } = node.key;
  const isPlainKey = node.key.kind === 'string' && node.key.value.length === span.end - span.start - 2;
  return isPlainKey ? { start: span.start + 1, end: span.end - 1 } : span;
}
