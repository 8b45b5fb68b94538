// Puts a value in a variable or in a table's column.
import { once, type Span } from '../../base';
import { type Column, isComputed, type Variable } from '../../tsql';
import { ANY, OTHERS } from './cells';
import type { Frame, Update } from './frame';
import { type Node, nodeOf } from './graph';
import { dependsOnRun } from './values';

/** `at` is the expression. */
export function store(
  frame: Frame,
  update: Update,
  target: Column | Variable,
  value: Node,
  at: Span,
  replaces = false,
): void {
  const node = nodeOf(
    [value],
    frame.step(() => labelOf(frame, target), at),
  );
  if (target.kind === 'variable') update.store(target, node, replaces);
  else if (target.home?.kind === 'stored') {
    if (isComputed(target.home.id)) frame.unfollowed.add(frame.unknown(at, dependsOnRun(target.home)));
    const { place } = frame.code;
    frame.write(frame.session.column(target.home, target.name), node, [once(() => place(at))]);
  } else if (target.home) {
    const table = frame.tableOf(target.home);
    // The `*` of a table that is being made is the rest of its columns. That of an INSERT may be any of them.
    const key = target.key === OTHERS && !update.hasEmptied(table) ? ANY : target.key;
    update.store(frame.cells.column(table, key), node, replaces);
  }
}

function labelOf({ routine, session }: Frame, target: Column | Variable): string {
  if (target === routine?.result) return routine.object.home.label;
  if (target.kind === 'variable' || !target.home) return target.name;
  return `${session.column(target.home, target.name).tableLabel}.${target.name}`;
}
