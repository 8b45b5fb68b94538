// The state of one pass over a script, which every part of the binder is given.
import { append, closestName, type Span } from '../../base';
import { quotedAsNeeded } from '../syntax/quoting';
import type { Change, ColumnName, Identifier, Query, Statement } from '../tree';
import type { Binding, Finding, Flow, Reference, Routine, RowSource, Scope } from './binding';
import type { Database } from './database';
import type { Column, Input, SqlObject, Value, Variable } from './objects';
import { isComputed } from './shapes';

/** Where binding stops, since stars and ALTERs can multiply a short script's columns. */
export const BIND_LIMITS = {
  /** In one script. Comparing two names is one step. */
  steps: 200_000_000,
  findings: 1000,
} as const;
/** In steps. It is high, so that the columns of a script fit in memory. */
export const COST_OF_COLUMN = 400;

export class OutOfSteps {}

/** What a query gives. */
export interface Rows {
  columns: Column[];
  /** Where each column is written, as far as `placed`. */
  items: Span[];
  /** How many of the columns come before any that aren't known. */
  placed: number;
  open: boolean;
  passes: RowSource[];
  certain: boolean;
  /** That of its first SELECT. */
  scope: Scope | undefined;
}

/** Queries, expressions and changes hold each other, so the outer ones are passed in. */
export interface Nested {
  query(binder: Binder, query: Query, outer: Scope | undefined): Rows;
  change(binder: Binder, change: Change): Rows;
}

/** What lasts until the end of a batch. */
export class Locals {
  readonly variables = new Map<string, Variable | SqlObject>();
  readonly cursors = new Map<string, { fields: Variable[]; isSure: boolean; certain: boolean; isOlder?: true }>();
  /** The names of the temporary tables that it creates. */
  readonly madeTemporaries = new Set<string>();
  /** Its strings that may be SQL that defines something. */
  readonly definingTexts: string[] = [];
  /** The objects that its strings name in that way. Undefined stands for any table. */
  readonly alterations: { parts: string[] | undefined }[] = [];
  /** One of its strings reads like a statement, so its dynamic SQL is not wholly unknown. */
  hasSqlText = false;
  /** A declaration may have been lost to a syntax error or to unknown text. */
  mayLackDeclarations = false;
  routine: Routine | undefined = undefined;
  /** The table of a trigger. */
  changedRows: SqlObject | undefined = undefined;
  /** Its columns, as `UPDATE(a)` names them. */
  triggerScope: Scope | undefined = undefined;
  /** How many variables, and which temporary tables, the last `Surroundings` had. */
  listed = -1;
  temporaries: SqlObject[] | undefined = undefined;
}

export class Binder {
  readonly binding: Binding = {
    findings: [],
    objects: [],
    conditions: new Map(),
    changes: new Map(),
    unbound: undefined,
    results: new Map(),
    references: [],
    scopes: [],
    surroundings: [],
    stars: [],
    joins: [],
    inserts: [],
    flows: new Map(),
    strayWrites: new Map(),
    calls: new Map(),
    routines: new Map(),
  };
  locals = new Locals();
  ctes = new Map<string, RowSource>();
  statement: Statement | undefined = undefined;
  /** How many aggregates the SELECT that is being bound has had. */
  aggregates = 0;
  /** How many aggregates and window functions there have been in all, so that a clause with none isn't searched. */
  callsOverRows = 0;
  /** How many EXISTS hold what is being bound. Their `*` stands for no columns. */
  exists = 0;
  /** The statement's names of an outer query's columns, other than those in what may be an aggregate. */
  readonly outerNames: { name: ColumnName; source: RowSource }[] = [];
  private stepsLeft: number = BIND_LIMITS.steps;

  constructor(
    readonly sql: string,
    public database: Database,
    readonly records: boolean,
    readonly nested: Nested,
    /** The temporary tables that a routine's body starts with. */
    readonly callersTables: SqlObject[],
  ) {}

  /** Whether the statement's tree shows all that it has, so that its values can be counted. */
  get isWhole(): boolean {
    return !this.statement?.hasUnknown && !this.statement?.broken;
  }

  spend(steps: number): void {
    this.stepsLeft -= steps;
    if (this.stepsLeft < 0) throw new OutOfSteps();
  }

  report(code: Finding['code'], { start, end }: Span, message: string, certain = true, suggestions: string[] = []) {
    const { findings } = this.binding;
    if (!this.statement?.broken && findings.length < BIND_LIMITS.findings)
      findings.push({ code, span: { start, end }, message, certain, suggestions });
  }

  /** A name that isn't among the candidates. */
  misspelt(code: Finding['code'], name: Identifier, candidates: string[], message: string, certain: boolean): void {
    if (name.text === '' || isComputed(name.text)) return;
    this.spend(50 * candidates.length);
    const nearest = closestName(name.text, candidates);
    if (nearest !== undefined && mayCollateAlike(nearest, name.text)) return;
    if (nearest === undefined || (candidates.length > 1 && isLetterSwap(name.text, nearest)))
      this.report(code, name, message, certain);
    else {
      const written = /^[@#]/.test(nearest) ? nearest : quotedAsNeeded(nearest);
      this.report(code, name, `${message} Did you mean '${nearest}'?`, certain, [written]);
    }
  }

  refer(name: Identifier, target: Reference['target'], role: Reference['role'], source?: RowSource): void {
    if (this.records && name.text !== '') this.binding.references.push({ name, target, role, source });
  }

  noteScope({ start, end }: Span, scope: Scope): void {
    if (this.records) this.binding.scopes.push({ start, end, scope });
  }

  flow(target: Column | Variable, value: Value, how: Omit<Flow, 'target' | 'value'>): void {
    if (!this.records || !this.statement) return;
    const flows = this.binding.flows.get(this.statement) ?? [];
    this.binding.flows.set(this.statement, flows);
    flows.push({ target, value, ...how });
  }

  noteCondition(inputs: Input[]): void {
    if (!this.records || !this.statement) return;
    for (const input of inputs) append(this.binding.conditions, this.statement, input);
  }

  textOf({ start, end }: Span): string {
    return this.sql.slice(start, end);
  }
}

/** The server ignores trailing blanks, and its collation may ignore accents. */
export function mayCollateAlike(one: string, other: string): boolean {
  return one.trimEnd().localeCompare(other.trimEnd(), 'en', { sensitivity: 'base' }) === 0;
}

/** Every name of one letter is near every other. */
function isLetterSwap(name: string, nearest: string): boolean {
  const [given, meant] = [name, nearest].map((one) => one.replace(/^[@#]+/, '').length) as [number, number];
  return given === 1 || (meant === 1 && given > 2);
}
