// One walk of one body: a task's own SQL, a routine, or the text that an EXEC runs.
import { append, type FileSpan, memoized, once, type Span } from '../../base';
import type { Column, Fragment, Home, Routine, SqlObject, Statement, Value } from '../../tsql';
import { ANY, Cells, NOWHERE, OTHERS, type Point } from './cells';
import type { Code } from './code';
import type { Ends } from './course';
import type { Definition } from './definitions';
import { type Cell, CONSTANT, type Given, type Node, nodeOf, originNode, type TableCell } from './graph';
import type { Step, StoredColumn, UnknownSource } from './types';

/** What the frames of one task share. */
export interface Session {
  /** Equal ones are the same object. */
  column(home: Home, name: string): StoredColumn;
  unknown(at: FileSpan, why: string): UnknownSource;
  /** What the computed columns of temporary tables are, by table and key. */
  formulas: Map<string, Value>;
  /** How many statements hold the one that is being walked, in all the calls under way. */
  nesting: number;
  define(definition: Definition): void;
  /** One for each of a routine's possible definitions. It is undefined while nothing is known of a recursive call. */
  outcomesOf(id: string, temporaries: SqlObject[]): (Outcome | undefined)[];
  triggersOn(table: string, events: string[]): string[];
  outcomeOf(code: Code, routine: Definition | undefined, temporaries: SqlObject[]): Outcome;
  /** So many calls are under way that no other is followed. */
  isTooDeep(): boolean;
}

/** What a body does, in terms of what it is given, so that one walk serves all its calls. */
export interface Outcome extends Ends {
  frame: Frame;
  writes: Map<StoredColumn, Node>;
  conditions: Node;
  /** The columns of its result sets, by position. `unplaced` may go to any position. */
  results: Node[];
  unplaced: Node;
  /** What a function gives: a column by its key, or else its value. */
  returns(key: string | undefined): Node;
}

export class Frame {
  readonly cells = new Cells(memoized((cell: Cell) => this.givenIn(cell)));
  readonly writes = new Map<StoredColumn, Node[]>();
  readonly places = new Map<StoredColumn, Set<() => FileSpan>>();
  readonly computed = new Map<StoredColumn, { node: Node; place: () => FileSpan }>();
  /** The stored tables that gain or lose rows, by id. */
  readonly rowsChanged = new Map<string, Home>();
  readonly reads = new Set<StoredColumn>();
  readonly conditions: Node[] = [];
  /** What decides the rows of each view that it defines, by id, and nothing else that it writes. */
  readonly viewConditions = new Map<string, Node[]>();
  readonly unfollowed = new Set<UnknownSource>();
  readonly results: Node[][] = [];
  readonly unplaced: Node[] = [];
  /** The temporary tables that end with it. */
  readonly made = new Set<string>();
  /** What it has done to temporary tables, its caller's among them. */
  readonly stored = new Set<TableCell>();
  readonly emptied = new Set<string>();
  /** The SQL that it runs and that can't be read, which may fill any temporary table. */
  readonly unread = new Set<UnknownSource>();
  /** The values of variables that are literal text. */
  readonly texts = new Map<Node, Fragment[]>();
  readonly cursors = new Map<string, { statement: Statement; declared: Point }[]>();
  /** Where each temporary table is first read. */
  private readonly firstReads = new Map<string, () => UnknownSource>();
  /** A table variable lasts for one batch. */
  batch = 0;
  database: string | undefined;

  constructor(
    readonly session: Session,
    readonly code: Code,
    readonly routine: Routine | undefined,
    /** Its caller's temporary tables. */
    readonly inherited: SqlObject[],
  ) {
    this.database = code.options.database;
  }

  tableOf({ kind, id }: Pick<Home, 'kind' | 'id'>): string {
    return kind === 'variable' ? `${id}\n${this.batch}` : id;
  }

  /** A column of a temporary table or table variable. */
  held(home: Home, { key, doubt }: Pick<Column, 'key' | 'doubt'>, point: Point, at: Span): Node {
    const table = this.tableOf(home);
    if (home.kind === 'temporary')
      this.noteRead(table, () => this.unknown(at, `${home.label} is filled outside this task`));
    const keys = doubt === 'assumed' ? [key, ANY, OTHERS] : [key, ANY];
    return nodeOf(keys.map((one) => this.cells.read(this.cells.column(table, one), point)));
  }

  noteRead(table: string, unset: (() => UnknownSource) | undefined): void {
    if (unset && !this.firstReads.has(table)) this.firstReads.set(table, unset);
  }

  write(column: StoredColumn, node: Node, places: Iterable<() => FileSpan>): void {
    append(this.writes, column, node);
    const known = this.places.get(column) ?? new Set();
    for (const place of places) known.add(place);
    this.places.set(column, known);
  }

  addResult(position: number, node: Node): void {
    while (this.results.length <= position) this.results.push([]);
    this.results[position]?.push(node);
  }

  unknown(at: Span, why: string): UnknownSource {
    return this.session.unknown(this.code.place(at), why);
  }

  step(label: () => string, at: Span): () => Step {
    const { place } = this.code;
    return once(() => ({ label: label(), ...place(at) }));
  }

  private givenIn(cell: Cell): Node {
    if (cell.kind === 'variable' ? !this.routine?.parameters.includes(cell) : this.made.has(cell.table))
      return CONSTANT;
    const given: Given = {
      kind: 'given',
      cell,
      unset: cell.kind === 'cell' ? this.firstReads.get(cell.table) : undefined,
    };
    return originNode(given);
  }
}

/** What one statement stores. Nothing of it can be read before the point after it. */
export class Update {
  private readonly stored = new Map<Cell, Node[]>();
  private readonly emptied = new Set<string>();

  constructor(
    private readonly frame: Frame,
    private readonly before: Point,
  ) {}

  empty(table: string): void {
    this.emptied.add(table);
    this.frame.emptied.add(table);
  }

  /** What the statement has already stored there. */
  pending(cell: Cell): Node[] {
    return this.stored.get(cell) ?? [];
  }

  hasEmptied(table: string): boolean {
    return this.emptied.has(table);
  }

  store(cell: Cell, node: Node, replaces: boolean): void {
    const isEmpty = cell.kind === 'cell' && this.emptied.has(cell.table);
    if (!replaces && !isEmpty && !this.stored.has(cell))
      append(this.stored, cell, this.frame.cells.read(cell, this.before));
    append(this.stored, cell, node);
    if (cell.kind === 'cell') this.frame.stored.add(cell);
  }

  after(): Point {
    const { before, emptied } = this;
    if (before === NOWHERE || (!this.stored.size && !emptied.size)) return before;
    const stored = new Map<Cell, Node>();
    for (const [cell, nodes] of this.stored) stored.set(cell, nodes.length === 1 ? (nodes[0] as Node) : nodeOf(nodes));
    return { before: [before], stored, emptied: emptied.size ? emptied : undefined };
  }
}
