// The binder's values as nodes, with what variables, temporary tables and functions give at one point.
import { memoized, type Span } from '../../base';
import { type Column, type FunctionResult, type Home, type Input, isComputed, UNKNOWN, type Value } from '../../tsql';
import { type Argument, enter } from './callee';
import type { Point } from './cells';
import { labelOf } from './code';
import type { Frame } from './frame';
import { CONSTANT, type Node, nodeOf, originNode } from './graph';
import type { Step } from './types';

export interface Evaluator {
  value(value: Pick<Value, 'inputs' | 'span'>, step?: () => Step): Node;
  column(column: Column, at: Span): Node;
}

/** A cursor takes its variables where it is declared, and its rows where it is opened. */
export function evaluatorAt(frame: Frame, point: Point, variablesAt = point): Evaluator {
  const { session, cells, code } = frame;
  const columns = new Map<Column, Node>();
  // A chain of CTEs can be longer than the stack is deep.
  const waiting: { from: Pick<Value, 'inputs' | 'span'>; into: Node[] }[] = [];

  function later(from: Pick<Value, 'inputs' | 'span'>, step?: () => Step): Node {
    const into: Node[] = [];
    waiting.push({ from, into });
    return nodeOf(into, step);
  }

  function nodeFor(input: Input, at: Span): Node {
    if (input.kind === 'variable') return cells.read(input, variablesAt);
    if (input.kind === 'unknown') return originNode(frame.unknown(input.span, input.why));
    if (input.kind === 'result') return resultOf(input);
    const node = columns.get(input) ?? (input.home ? ofTable(input, input.home, at) : ofQuery(input));
    columns.set(input, node);
    return node;
  }

  function ofTable(column: Column, home: Home, at: Span): Node {
    if (home.kind !== 'stored') {
      if (column.filled !== 'computed') return frame.held(home, column, point, at);
      const formula = session.formulas.get(`${home.id}\n${column.key}`);
      if (formula) return later({ inputs: formula.inputs, span: at });
      return originNode(frame.unknown(at, `the formula of ${home.label}.${column.name} is in its table's type`));
    }
    if (isComputed(home.id)) return originNode(frame.unknown(at, dependsOnRun(home)));
    const stored = session.column(home, column.name);
    frame.reads.add(stored);
    return originNode(stored);
  }

  function ofQuery(column: Column): Node {
    const { value, name, key } = column;
    if (!value) return CONSTANT;
    // A UNION's column stands where that of its first arm does, which is no step for the other arms.
    const [first] = value.inputs;
    const inner = first?.kind === 'column' && first.key === key ? first.value?.span : undefined;
    const isUnion = inner && value.span.start <= inner.start && inner.end <= value.span.end;
    return later(value, name && !isUnion ? frame.step(() => labelOf(code, column), value.span) : undefined);
  }

  /** The columns of one call share its list of arguments. */
  const calls = new Map<Value[], (key: string | undefined) => Node>();
  function resultOf(result: FunctionResult): Node {
    const call = calls.get(result.args) ?? memoized(callOf(result));
    calls.set(result.args, call);
    return call(result.column?.key);
  }

  function callOf({ of, args, span }: FunctionResult): (key: string | undefined) => Node {
    const given = args.map((value): Argument => ({ parameter: undefined, node: later(value), span: value.span }));
    const outcomes = session.isTooDeep() ? [] : session.outcomesOf(of.home.id, []);
    const callees = outcomes.flatMap((outcome) => (outcome ? { outcome, ...enter(frame, outcome, given, point) } : []));
    const nodes = given.map(({ node }) => node);
    if (outcomes.length)
      return (key) => {
        const returned = callees.map(({ outcome, seen }) => seen(outcome.returns(key)));
        // A scalar function's arguments are inside the expression, though its body may only test or look up by them.
        return nodeOf(key === undefined ? [...returned, ...nodes] : returned);
      };
    const isSystem = of.home.parts.at(-2)?.toLowerCase() === 'sys';
    const unknown = frame.unknown(span, whyUnread(frame, of.home));
    if (!isSystem) frame.unfollowed.add(unknown);
    return (key) => nodeOf(isSystem && key === undefined ? nodes : [...nodes, originNode(unknown)]);
  }

  function finished(node: Node): Node {
    for (let next = waiting.pop(); next; next = waiting.pop())
      for (const input of next.from.inputs) next.into.push(nodeFor(input, next.from.span));
    return node;
  }

  return {
    value: (value, step) => finished(later(value, step)),
    column: (column, at) => finished(nodeFor(column, at)),
  };
}

/** For a procedure or function whose body isn't followed. */
export function whyUnread({ session }: Frame, home: Home): string {
  if (isComputed(home.id)) return dependsOnRun(home);
  return session.isTooDeep() ? 'its calls are nested too deeply' : `no file defines ${home.label}`;
}

export function dependsOnRun({ label }: Home): string {
  return `the name ${label.replaceAll(UNKNOWN, '…')} depends on the run`;
}
