// What variables and the columns of temporary tables hold at each point of a body.
import { memoized } from '../../base';
import type { Variable } from '../../tsql';
import type { Cell, Node, TableCell } from './graph';

/** The key of the columns of a table that aren't known. */
export const OTHERS = '*';
/** The key of what code that can't be read may have put in any column of a table. No column has such a name. */
export const ANY = '\n';

/** After a statement that stores something, or where ways meet. Nothing leads to one that can't be reached. */
export interface Point {
  before: Point[];
  /** More ways may yet lead here, as to a label or the head of a loop. */
  isOpen?: true;
  isEntry?: true;
  /** It comes before `stored`. */
  emptied?: Set<string>;
  stored?: Map<Cell, Node>;
  /** A ROLLBACK may put temporary tables back as they were at these. It leaves variables alone. */
  restored?: Point[];
  /** The last search that has passed it. */
  searched?: object;
}

export const NOWHERE: Point = { before: [] };

export function join(points: Point[]): Point {
  const before = [...new Set(points)].filter((point) => point !== NOWHERE);
  return before.length > 1 ? { before } : (before[0] ?? NOWHERE);
}

export class Cells {
  readonly entry: Point = { before: [], isEntry: true };
  private readonly tables = new Map<string, Map<string, TableCell>>();
  private readonly held = memoized((_cell: Cell) => new Map<Point, Node>());

  /** `given` is what a cell holds at the entry. */
  constructor(private readonly given: (cell: Cell) => Node) {}

  column(table: string, key: string): TableCell {
    const cells = this.tables.get(table) ?? new Map<string, TableCell>();
    const cell = cells.get(key) ?? { kind: 'cell', table, key };
    this.tables.set(table, cells.set(key, cell));
    return cell;
  }

  /** The search back from the point is made only for a value that turns out to matter. */
  read(cell: Cell, point: Point): Node {
    const known = this.held(cell).get(point);
    if (known) return known;
    let inputs: Node[] | undefined;
    const node = { inputs: () => (inputs ??= this.lastStored(cell, point)) };
    this.held(cell).set(point, node);
    return node;
  }

  /** It stops where the cell is read too, so many reads of one cell share their search. */
  private lastStored(cell: Cell, from: Point): Node[] {
    const found: Node[] = [];
    const reads = this.held(cell);
    const waiting = [from];
    const search = {};
    for (let point = waiting.pop(); point; point = waiting.pop()) {
      if (point.searched === search) continue;
      point.searched = search;
      const known = point.stored?.get(cell) ?? (point === from ? undefined : reads.get(point));
      if (known) found.push(known);
      else if (point.isEntry) found.push(this.given(cell));
      else if (cell.kind !== 'cell' || !point.emptied?.has(cell.table))
        for (const earlier of point.before) waiting.push(earlier);
      if (point.restored && cell.kind === 'cell' && cell.table.startsWith('#')) waiting.push(...point.restored);
    }
    return found;
  }
}

/** The one value that a variable certainly has at a point, if that can be told before the rest of its body is walked. */
export function onlyValueOf(variable: Variable, from: Point): Node | undefined {
  const values = new Set<Node | undefined>();
  const points = new Set([from]);
  for (const { stored, before, isOpen, isEntry } of points) {
    const value = stored?.get(variable);
    if (value) values.add(value);
    else if (isOpen || isEntry) return undefined;
    else for (const earlier of before) points.add(earlier);
    if (values.size > 1) return undefined;
  }
  return [...values][0];
}
