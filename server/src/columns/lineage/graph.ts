// Values as a graph, in which a node is an expression and its inputs are what flows into it. It may have circles.
import { append, attached, memoized } from '../../base';
import type { Variable } from '../../tsql';
import type { Step, StoredColumn, UnknownSource } from './types';

/** A variable, or a column by its table's id and its key. Within one `Cells`, they are the same by identity. */
export type Cell = Variable | TableCell;

export interface TableCell {
  kind: 'cell';
  table: string;
  key: string;
}

/** What a cell held when its routine was called. `unset` is what to say if nobody has put anything there. */
export interface Given {
  kind: 'given';
  cell: Cell;
  unset: (() => UnknownSource) | undefined;
}

/** Origins are the same by identity. */
export type Origin = StoredColumn | UnknownSource | Given;

export interface Node {
  origin?: Origin;
  /** Starting at the source. */
  steps?: () => Step[];
  /** It is asked for only when its routine has been walked, since a loop can bring a value from further down. */
  inputs: () => Node[];
}

const NO_INPUTS = (): Node[] => [];
export const CONSTANT: Node = { inputs: NO_INPUTS };

export function originNode(origin: Origin): Node {
  return { origin, inputs: NO_INPUTS };
}

export function nodeOf(inputs: Node[], step?: () => Step): Node {
  return { inputs: () => inputs, steps: step && (() => [step()]) };
}

/** Nearer ones first. */
export const originsOf = attached((end: Node): Origin[] => {
  const origins = new Set<Origin>();
  for (const { origin } of nodesBefore(end)) if (origin) origins.add(origin);
  return [...origins];
});

/** The steps of every way from an origin to a node. Ways can be exponentially many, and steps can't. */
export function stepsBetween(origin: Origin, end: Node): Step[] {
  return stepsTo(end)(origin);
}

const stepsTo = attached((end: Node) =>
  memoized((origin: Origin): Step[] => {
    const before = nodesBefore(end);
    const users = new Map<Node, Node[]>();
    for (const node of before) for (const input of node.inputs()) append(users, input, node);
    const starts = [...before].filter((node) => node.origin === origin);
    const steps = new Map<string, Step>();
    for (const node of inOrder(starts, users))
      for (const step of node.steps?.() ?? []) {
        const key = `${step.file}\n${step.span.start}\n${step.span.end}\n${step.label}`;
        // One that is passed twice counts where it is passed last.
        steps.delete(key);
        steps.set(key, step);
      }
    return [...steps.values()];
  }),
);

function nodesBefore(end: Node): Set<Node> {
  const nodes = new Set([end]);
  for (const node of nodes) for (const input of node.inputs()) nodes.add(input);
  return nodes;
}

/** All that follows from `starts`, each before its users but for circles. */
function inOrder(starts: Node[], users: Map<Node, Node[]>): Node[] {
  const finished: Node[] = [];
  const seen = new Set<Node>();
  const path: { node?: Node; left: Node[] }[] = [{ left: starts }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const node = top.left.pop();
    if (!node) {
      if (top.node) finished.push(top.node);
      path.pop();
    } else if (!seen.has(node)) {
      seen.add(node);
      path.push({ node, left: users.get(node) ?? [] });
    }
  }
  return finished.reverse();
}
