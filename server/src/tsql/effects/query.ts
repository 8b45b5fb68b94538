// The tables that one statement reads and changes, at any depth, in one pass over its tokens.
import { SCAN_LIMITS } from '../limits';

import { BUILT_IN_ROWSETS, METHOD, wordSet } from '../syntax/keywords';
import { isSame, isSurelySame, nameAt, type ObjectName, partOf, tableAt, unquoted } from '../syntax/names';
import { cteQueryAt, findKey, opensCtes } from '../syntax/phrases';
import type { Statement } from '../syntax/statements';
import type { Tokens } from '../syntax/tokens';
import { UNKNOWN } from '../syntax/unknown';
import type { EffectRecorder } from './recorder';
import type { Effect, WriteVerb } from './script';
import { needStorage } from './storage';
import { bindTarget, type DmlTarget, type Query, type TableSource, useCte } from './targets';
import { foreignKeyAt } from './ties';

/** The statement, or what one pair of parentheses holds. */
interface QueryFrame {
  verb?: WriteVerb | 'select';
  /** `from` lasts through joins and their conditions; `source` is the place for a table in it. */
  clause?: 'ctes' | 'from' | 'source';
  query?: Query;
}

/** T-SQL allows two, in an INSERT from the OUTPUT of another change. Each may be traced through every CTE. */
const MOST_TARGETS = 8;
const AFTER_FROM = wordSet('WHERE GROUP HAVING ORDER UNION EXCEPT INTERSECT OPTION COMPUTE');
const CONTROL_VERBS = wordSet('IF WHILE SET DECLARE');
const SEARCHED_TABLES = wordSet('CONTAINSTABLE FREETEXTTABLE CHANGETABLE');

/** Who is told of each name. */
type NameListener = Pick<EffectRecorder, 'tokens' | 'read' | 'write' | 'create' | 'need' | 'readImplied' | 'stopAt'>;

const ignore = () => undefined;
const IGNORING = { read: ignore, readImplied: ignore, write: ignore, create: ignore, need: ignore, stopAt: ignore };

/** Scans `statement` from the token `from` on. `defined` is the table that it creates or alters. */
export function scanQuery(
  recorder: NameListener,
  statement: Statement,
  from = statement.first,
  defined?: ObjectName,
): void {
  if (recorder.tokens.mayNameObject(from, statement.end)) new QueryScan(recorder, statement, defined).run(from);
}

/** The tables that a statement reads, temporary ones included. */
export function sourcesOf(tokens: Tokens, statement: Statement): ObjectName[] {
  const names: ObjectName[] = [];
  scanQuery({ ...IGNORING, tokens, read: (name) => void (name && names.push(name)) }, statement);
  return names;
}

/** The table behind the target of an INSERT, UPDATE, DELETE or MERGE, which may be temporary. */
export function changedTable(tokens: Tokens, statement: Statement): ObjectName | undefined {
  return new QueryScan({ ...IGNORING, tokens }, statement, undefined).run(statement.first)[0];
}

/** The index of the table of an INSERT, UPDATE, DELETE or MERGE whose keyword is at `verbAt`. */
export function targetAt(tokens: Tokens, verbAt: number): number {
  let at = tokens.key(verbAt + 1) === 'BULK' ? verbAt + 2 : verbAt + 1;
  if (tokens.key(at) === 'TOP') at = tokens.after(at + 1);
  else if (tokens.isUnknown(at) && isUnknownTop(tokens, verbAt)) at++;
  if (tokens.key(at) === 'PERCENT') at++;
  return tokens.key(at) === 'INTO' || tokens.key(at) === 'FROM' ? at + 1 : at;
}

/** Unknown text between a verb and its table stands for a TOP clause. */
function isUnknownTop(tokens: Tokens, verbAt: number): boolean {
  const next = tokens.key(verbAt + 2);
  if (tokens.key(verbAt) === 'UPDATE') return tokens.isName(verbAt + 2);
  return next === 'INTO' || next === 'FROM';
}

class QueryScan {
  private readonly tokens: Tokens;
  private frame: QueryFrame = { verb: undefined, clause: undefined, query: undefined };
  private readonly outer: QueryFrame[] = [];
  private readonly ctes = new Map<string, Query>();
  private readonly sources: TableSource[] = [];
  private readonly targets: DmlTarget[] = [];
  /** It hands on the rows that it changes. */
  private hasOutput = false;

  constructor(
    private readonly recorder: NameListener,
    private readonly statement: Statement,
    private readonly defined: ObjectName | undefined,
  ) {
    this.tokens = recorder.tokens;
  }

  /** Returns the table behind each target. */
  run(from: number): (ObjectName | undefined)[] {
    const { tokens, recorder } = this;
    const { first, end } = this.statement;
    // Unknown text may be the start of a query.
    if (tokens.isUnknown(first) || tokens.key(first).includes(UNKNOWN))
      this.frame = { verb: 'select', clause: 'ctes', query: undefined };
    let at = from;
    while (at < end && this.sources.length + this.ctes.size < SCAN_LIMITS.findings)
      at = this.frame.clause === 'source' ? this.source(at) : this.step(at);
    if (at < end) recorder.stopAt(at);
    const changed = this.targets.map((target) => bindTarget(tokens, target, this.ctes));
    const isChanged = (name: ObjectName): boolean => changed.some((table) => table && isSurelySame(table, name));
    this.targets.forEach(({ verb }, index) => {
      const write = recorder.write(changed[index], verb);
      if (verb === 'insert' && write) this.noteLiteralRows(write, isChanged);
      if ((verb === 'update' || verb === 'delete') && this.hasOutput) recorder.readImplied(changed[index]);
    });
    for (const { name, query, isTarget } of this.sources) {
      const read = query || isTarget ? undefined : recorder.read(name);
      if (name && read?.kind === 'read' && (this.passesNoRows() || isChanged(name))) read.aside = true;
    }
    return changed;
  }

  private noteLiteralRows(write: Effect, isChanged: (name: ObjectName) => boolean): void {
    const { tokens, statement } = this;
    const tables = this.sources.filter(({ query }) => !query);
    if (write.kind !== 'write' || !tables.every(({ name }) => name && isChanged(name))) return;
    if (['EXEC', 'EXECUTE', 'BULK'].some((key) => findKey(tokens, key, statement.verbAt, statement.end))) return;
    write.literal = write.conditional || tables.length ? 'guarded' : 'plain';
  }

  private passesNoRows(): boolean {
    const { verb, verbAt } = this.statement;
    const { tokens } = this;
    const assigns = verb === 'SELECT' && tokens.kind(verbAt + 1) === 'variable' && tokens.key(verbAt + 2) === '=';
    return assigns || CONTROL_VERBS.has(verb);
  }

  /** Like every method here that takes an index, it returns the index to go on from. */
  private step(at: number): number {
    const kind = this.tokens.kind(at);
    if (kind === 'mark') return this.mark(at);
    if (kind === 'reserved') return this.keyword(at);
    if (kind === 'word' || kind === 'quoted') return this.word(at);
    return kind === 'variable' ? this.variable(at) : at + 1;
  }

  private mark(at: number): number {
    const key = this.tokens.key(at);
    if (key === '(') this.enter();
    else if (key === ')') this.frame = this.outer.pop() ?? this.frame;
    else if (key === ',' && this.frame.clause === 'from') this.frame.clause = 'source';
    // A method, as in `@x.value(...)` or `(...).query(...)`.
    else if (key === '.' && this.tokens.isName(at + 1)) return at + 2;
    return at + 1;
  }

  private enter(query?: Query, clause?: QueryFrame['clause']): void {
    this.outer.push(this.frame);
    this.frame = { verb: undefined, clause, query };
  }

  private keyword(at: number): number {
    const { tokens, frame } = this;
    const key = tokens.key(at);
    switch (key) {
      case 'SELECT':
        frame.verb = 'select';
        frame.clause = undefined;
        if (frame.query) frame.query.selectAt ??= at;
        break;
      case 'INSERT':
      case 'UPDATE':
      case 'DELETE':
      case 'MERGE':
        return this.change(at);
      case 'FROM':
        if (frame.verb && !this.isOperatorFrom(at)) frame.clause = 'source';
        break;
      case 'JOIN':
        if (frame.verb || frame.clause) frame.clause = 'source';
        break;
      case 'INTO':
        return this.into(at);
      case 'WITH':
        if (opensCtes(tokens, at)) frame.clause = 'ctes';
        break;
      case 'SET':
        this.noteColumn(at + 1);
        break;
      case 'FOR':
        return this.afterFor(at);
      case 'WHEN':
        if (frame.verb === 'merge' && /^(NOT|MATCHED)$/.test(tokens.key(at + 1))) frame.clause = undefined;
        break;
      case 'REFERENCES':
        return this.reference(at + 1);
      case 'EXEC':
      case 'EXECUTE':
        return nameAt(tokens, at + 1)?.end ?? at + 1;
      default:
        if (frame.clause && AFTER_FROM.has(key)) frame.clause = undefined;
    }
    return at + 1;
  }

  private isOperatorFrom(at: number): boolean {
    const previous = this.tokens.key(at - 1);
    return previous === 'SYSTEM_TIME' || (previous === 'DISTINCT' && /^(IS|NOT)$/.test(this.tokens.key(at - 2)));
  }

  private afterFor(at: number): number {
    const { tokens } = this;
    if (tokens.key(at - 1) === 'VALUE' && tokens.key(at - 2) === 'NEXT') {
      const sequence = nameAt(tokens, at + 1);
      this.recorder.need(sequence, 'sequence');
      return sequence?.end ?? at + 1;
    }
    if (tokens.key(at + 1) !== 'SYSTEM_TIME' && tokens.key(at + 1) !== 'PATH') this.frame.clause = undefined;
    return at + 1;
  }

  private change(at: number): number {
    const { tokens, frame } = this;
    const isNested = tokens.key(at - 1) === '(' && frame.clause === 'from';
    if (at !== this.statement.verbAt && !isNested) return at + 1;
    const verb = tokens.key(at).toLowerCase() as WriteVerb;
    frame.verb = verb;
    frame.clause = undefined;
    frame.query = newQuery();
    const nameFrom = targetAt(tokens, at);
    const name = tableAt(tokens, nameFrom);
    if (name && this.targets.length < MOST_TARGETS)
      this.targets.push({ verb, name, from: frame.query, column: undefined });
    // TOP may hold a subquery.
    if (tokens.key(at + 1) === 'TOP' && tokens.key(at + 3) === 'SELECT' && at === this.statement.verbAt) {
      scanQuery(this.recorder, { ...this.statement, end: nameFrom - 1 }, at + 2);
    }
    return name?.end ?? nameFrom;
  }

  private noteColumn(at: number): void {
    const target = this.targets.at(-1);
    const column = nameAt(this.tokens, at);
    if (target && column) target.column ??= partOf(column);
  }

  private into(at: number): number {
    const { verb } = this.frame;
    const name = tableAt(this.tokens, at + 1);
    if (verb === 'select') this.recorder.create(name, 'table', this.statement);
    if (verb) this.recorder.write(name, verb === 'select' ? 'into' : 'insert');
    return name?.end ?? at + 1;
  }

  private reference(at: number): number {
    const name = nameAt(this.tokens, at);
    if (!name) return at;
    const parent = this.defined && isSame(name, this.defined) ? undefined : this.recorder.read(name, true);
    if (parent && this.defined) parent.tie = foreignKeyAt(this.tokens, name.end, this.defined);
    return name.end;
  }

  private word(at: number): number {
    const { tokens, frame } = this;
    const key = tokens.key(at);
    const queryAt = frame.clause === 'ctes' ? cteQueryAt(tokens, at) : undefined;
    if (queryAt !== undefined) {
      const query = newQuery();
      this.ctes.set(unquoted(tokens, at).toLowerCase(), query);
      this.enter(query);
      return queryAt + 1;
    }
    if (tokens.key(at + 1) === '.') return this.dotted(at);
    if (key === 'APPLY' && /^(CROSS|OUTER)$/.test(tokens.key(at - 1))) frame.clause = 'source';
    else if (key === 'USING' && frame.verb === 'merge' && !frame.query?.sources.length) frame.clause = 'source';
    else if (key === 'OUTPUT') this.hasOutput = true;
    else if (key === 'WINDOW' && cteQueryAt(tokens, at + 1) !== undefined) frame.clause = undefined;
    return at + 1;
  }

  /** Most dotted names are columns. One before `(` is a function, and one after a new column is its type. */
  private dotted(at: number): number {
    const { tokens } = this;
    let end = at + 1;
    while (tokens.key(end) === '.') end += tokens.isName(end + 1) ? 2 : 1;
    if (tokens.key(end) === '(' && /^\$partition$/i.test(tokens.text(end - 3))) {
      this.recorder.need(nameAt(tokens, end - 1), 'partition function');
    } else if (tokens.key(end) === '(') {
      if (!METHOD.test(unquoted(tokens, end - 1))) this.recorder.need(nameAt(tokens, at), 'function');
    } else if (this.defined && tokens.isName(at - 1) && /^(\(|,|ADD|COLUMN)$/.test(tokens.key(at - 2))) {
      this.recorder.need(nameAt(tokens, at), 'type');
    }
    return end;
  }

  private variable(at: number): number {
    const { tokens } = this;
    if (this.frame.verb || !/^(DECLARE|CREATE|ALTER)$/.test(this.statement.verb)) return at + 1;
    const type = nameAt(tokens, tokens.key(at + 1) === 'AS' ? at + 2 : at + 1);
    if (!type || type.parts.length === 1) return at + 1;
    this.recorder.need(type, 'type');
    return type.end;
  }

  private source(at: number): number {
    const { tokens, frame } = this;
    const key = tokens.key(at);
    // The ODBC escape `{oj a LEFT JOIN b ...}`.
    if (key === '{') return at + 2;
    frame.clause = 'from';
    if (key === '(') return this.parenthesized(at);
    if (tokens.key(at + 1) === '(' && BUILT_IN_ROWSETS.has(key)) return this.builtIn(at);
    const name = tableAt(tokens, at);
    if (!name) return key === '::' ? at + 2 : at;
    const isCalled = tokens.key(name.end) === '(';
    const alias = this.aliasAt(isCalled ? tokens.after(name.end) : name.end);
    if (isCalled && this.isXmlNodes(name)) this.add(alias);
    else this.add(alias, name, useCte(name, this.ctes));
    return name.end;
  }

  /** A derived table if an alias follows, else joins that belong to the query around them. */
  private parenthesized(at: number): number {
    const alias = this.aliasAt(this.tokens.after(at));
    const query = alias === undefined ? this.query() : newQuery();
    if (alias !== undefined) this.add(alias, undefined, query);
    this.enter(query, 'source');
    if (this.tokens.key(at + 1) !== 'VALUES') return at + 1;
    this.frame.clause = undefined;
    return at + 2;
  }

  private builtIn(at: number): number {
    const { tokens } = this;
    const key = tokens.key(at);
    this.add(this.aliasAt(tokens.after(at + 1)));
    this.enter();
    const table = SEARCHED_TABLES.has(key) ? nameAt(tokens, key === 'CHANGETABLE' ? at + 3 : at + 2) : undefined;
    this.recorder.read(table);
    if (key === 'OPENROWSET') needStorage(this.recorder, { first: at, end: tokens.after(at + 1) });
    return table?.end ?? at + 2;
  }

  private isXmlNodes(name: ObjectName): boolean {
    return name.parts.length > 1 && partOf(name) === 'nodes' && this.tokens.kind(name.end + 1) === 'string';
  }

  private aliasAt(index: number): string | undefined {
    const { tokens } = this;
    const at = tokens.key(index) === 'AS' ? index + 1 : index;
    return at < this.statement.end && tokens.isName(at) && !tokens.isUnknown(index)
      ? unquoted(tokens, at).toLowerCase()
      : undefined;
  }

  private add(alias: string | undefined, name?: ObjectName, query?: Query): void {
    const source: TableSource = { name, alias, query, isTarget: false };
    this.query().sources.push(source);
    this.sources.push(source);
  }

  private query(): Query {
    this.frame.query ??= newQuery();
    return this.frame.query;
  }
}

function newQuery(): Query {
  return { sources: [], selectAt: undefined, uses: 0 };
}
