// What a body does, as one of its calls sees it: with that call's own arguments.
import { append, memoized, once, type Span } from '../../base';
import type { Identifier, SqlObject, Variable } from '../../tsql';
import type { Point } from './cells';
import { referencesIn } from './code';
import type { Frame, Outcome } from './frame';
import { CONSTANT, type Given, type Node, nodeOf, originNode, originsOf, stepsBetween } from './graph';

export interface Argument {
  /** Undefined if it goes by its position. */
  parameter: Identifier | undefined;
  node: Node;
  span: Span;
}

export interface Callee {
  /** A node of the callee, as a node of the caller. */
  seen(node: Node): Node;
  parameterOf(argument: Argument): Variable | SqlObject | undefined;
}

/** Adds to the caller what the callee reads, tests and writes. */
export function enter(frame: Frame, outcome: Outcome, args: Argument[], point: Point): Callee {
  const parameters = outcome.frame.routine?.parameters ?? [];
  const parameterOf = (argument: Argument): Variable | SqlObject | undefined =>
    argument.parameter
      ? parameters.find((one) => keyOf(one) === argument.parameter?.key)
      : parameters[args.indexOf(argument)];
  // The batch has moved on by the time that a value is asked for.
  const tables = new Map(args.map((argument) => [argument, tablePassed(frame, argument.span)]));

  const given = memoized(({ cell, unset }: Given): Node => {
    if (cell.kind === 'variable') {
      const argument = args.find((one) => parameterOf(one) === cell);
      return argument
        ? nodeOf(
            [argument.node],
            frame.step(() => cell.name, argument.span),
          )
        : CONSTANT;
    }
    const isParameter = (one: Argument): boolean =>
      outcome.frame.tableOf({ kind: 'variable', id: keyOf(parameterOf(one)) }) === cell.table;
    const argument = args.find(isParameter);
    const table = cell.table.startsWith('#') ? cell.table : argument && tables.get(argument);
    if (table === undefined) return CONSTANT;
    frame.noteRead(table, unset);
    const held = frame.cells.read(frame.cells.column(table, cell.key), point);
    // The callee isn't shown a global table that was dropped, though its dynamic SQL may make that again.
    const mayBeRemade = table.startsWith('##') && !outcome.frame.inherited.some(({ home }) => home.id === table);
    return mayBeRemade ? nodeOf([held, ...Array.from(outcome.frame.unread, originNode)]) : held;
  });

  const seen = memoized(
    (end: Node): Node => ({
      inputs: once(() =>
        originsOf(end).map((origin) => {
          const inputs = [origin.kind === 'given' ? given(origin) : originNode(origin)];
          return { inputs: () => inputs, steps: () => stepsBetween(origin, end) };
        }),
      ),
    }),
  );

  for (const [column, node] of outcome.writes) frame.write(column, seen(node), outcome.frame.places.get(column) ?? []);
  for (const column of outcome.frame.reads) frame.reads.add(column);
  for (const [id, table] of outcome.frame.rowsChanged) frame.rowsChanged.set(id, table);
  for (const unknown of outcome.frame.unfollowed) frame.unfollowed.add(unknown);
  frame.conditions.push(seen(outcome.conditions));
  for (const [view, nodes] of outcome.frame.viewConditions) append(frame.viewConditions, view, seen(nodeOf(nodes)));
  return { seen, parameterOf };
}

/** A table whose type isn't known is declared as a variable. */
function keyOf(declared: Variable | SqlObject | undefined): string {
  return declared?.kind === 'variable' ? declared.key : (declared?.home.id ?? '');
}

function tablePassed(frame: Frame, span: Span): string | undefined {
  const [first] = referencesIn(frame.code, span);
  return first?.name.key.startsWith('@') ? frame.tableOf({ kind: 'variable', id: first.name.key }) : undefined;
}
