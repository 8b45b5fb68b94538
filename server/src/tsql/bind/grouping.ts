// The columns of a grouped query that are neither grouped by nor inside an aggregate.
import { listed } from '../../base';
import type { ColumnName, Expression, Select, Star } from '../tree';
import type { Binder } from './binder';
import type { Scope } from './binding';
import { isAggregate } from './expressions';
import { findColumn, findSource } from './resolve';

/** Comparing each start of a chain takes time by the square of its length. */
const LONGEST_CHAIN = 100;
const LISTS = /^(rollup|cube)$/;
const DATE_PARTS = /^(year|month|day|datepart)$/;
/** The server rewrites these, so two spellings may be one expression. */
const REWRITTEN = /^(iif|coalesce|nullif|choose)$/;

/** `ordering` are the items of ORDER BY that are no alias. */
export function checkGrouping(binder: Binder, select: Select, scope: Scope, ordering: Expression[]): void {
  // Along a graph's path, aggregates group nothing. An ODBC function is another spelling of one of T-SQL's.
  if (!binder.isWhole || /\bGRAPH\s+PATH\b|\{\s*fn\b/i.test(binder.textOf(select))) return;
  const grouping = new Grouping(binder, scope);
  for (const expression of select.groupBy ?? []) grouping.add(expression);
  const values = select.items.flatMap((item) => (item.kind === 'value' ? item.value : []));
  if (!select.groupBy && !select.having && ![...values, ...ordering].some((one) => grouping.aggregatesOwnRows(one)))
    return;
  const loose = [...values, ...(select.having ? [select.having] : []), ...ordering].flatMap((one) =>
    grouping.looseIn(one),
  );
  if (grouping.isUnsure) return;
  for (const item of select.items) if (item.kind === 'star' && !binder.exists) grouping.checkStar(item);
  for (const column of loose) {
    const advice = select.groupBy ? 'Add it to GROUP BY' : 'Add a GROUP BY with it';
    const message = `${binder.textOf(column)} has many values in a group. ${advice}, or put it in an aggregate such as MAX.`;
    binder.report('not-grouped', column, message, findColumn(column.parts, scope)?.column.doubt !== 'maybe');
  }
}

class Grouping {
  /** Something that is grouped by can't be compared. */
  isUnsure = false;
  private readonly keys = new Set<string>();
  /** The keys of the columns that stand anywhere in GROUP BY. */
  private readonly named = new Set<string>();
  private readonly known = new Map<Expression, string>();

  constructor(
    private readonly binder: Binder,
    private readonly scope: Scope,
  ) {}

  add(node: Expression): void {
    const isList = node.kind === 'operation' ? node.operators[0] === ',' : LISTS.test(functionOf(node));
    if (isList) for (const operand of operandsOf(node)) this.add(operand);
    else {
      const key = this.keyOf(node);
      this.isUnsure ||= key.includes('\0');
      this.keys.add(key);
      for (const leaf of leavesOf(node)) this.named.add(this.keyOf(leaf));
    }
  }

  /** An aggregate of outer columns alone belongs to the outer query. */
  aggregatesOwnRows(node: Expression): boolean {
    if (node.kind !== 'call' || !isAggregate(node)) return operandsOf(node).some((one) => this.aggregatesOwnRows(one));
    const columns = leavesOf(node).filter((leaf) => leaf.kind === 'column');
    return columns.length === 0 || columns.some((column) => this.isOwn(column));
  }

  checkStar(star: Star): void {
    const { sources } = this.scope;
    const named = star.of && findSource(star.of.parts, star.of.parts.length, this.scope);
    const own = sources.filter((source) => !star.of || source === named);
    const loose = own.flatMap((source) =>
      source.columns.filter(({ key, doubt }) => !doubt && !this.keys.has(`${sources.indexOf(source)}.${key}`)),
    );
    if (loose.length === 0) return;
    const names = loose.slice(0, 3).map(({ name }) => name);
    if (loose.length > 3) names.push(`${loose.length - 3} more`);
    const message = `${this.binder.textOf(star)} includes ${listed(names, 'and')}, with many values in a group. List the columns that are grouped by instead.`;
    this.binder.report(
      'not-grouped',
      star,
      message,
      own.every(({ certain }) => certain),
    );
  }

  looseIn(node: Expression): ColumnName[] {
    if (this.keys.has(this.keyOf(node))) return [];
    if (node.kind === 'column') return this.isOwn(node) ? [node] : [];
    if (node.kind === 'subquery') return this.looseInSubquery(node);
    // Such as geography::UnionAggregate.
    if (node.kind === 'member' && !node.of && node.name.key.endsWith('aggregate')) return [];
    // A user's function that isn't known may be an aggregate.
    if (node.kind === 'call' && (isAggregate(node) || (node.name.parts.length > 1 && !this.isScalar(node)))) return [];
    let operands = operandsOf(node);
    if (node.kind === 'operation' && isChain(node))
      operands = operands.slice(this.startsOf(node).findLastIndex((key) => this.keys.has(key)) + 1);
    return operands.flatMap((operand) => this.looseIn(operand));
  }

  /** Expressions aren't compared there, so a column passes if GROUP BY names it at all. */
  private looseInSubquery({ start, end }: Expression): ColumnName[] {
    this.binder.spend(this.binder.outerNames.length);
    return this.binder.outerNames
      .filter(({ name, source }) => name.start >= start && name.end <= end && this.scope.sources.includes(source))
      .map(({ name }) => name)
      .filter((name) => this.isOwn(name) && !this.named.has(this.keyOf(name)));
  }

  private isScalar({ name }: Expression & { kind: 'call' }): boolean {
    return this.binder.database.find(name).kind === 'function';
  }

  private isOwn({ parts }: ColumnName): boolean {
    const found = findColumn(parts, this.scope);
    if (!found || !this.scope.sources.includes(found.source)) return false;
    return found.column.doubt !== 'assumed' || found.at > 0 || !this.scope.parent;
  }

  /** The same for two expressions that the server may take for the same. It holds NUL if that can't be told. */
  private keyOf(node: Expression): string {
    const key = this.known.get(node) ?? this.newKey(node);
    this.known.set(node, key);
    return key;
  }

  private newKey(node: Expression): string {
    const all = (nodes: Expression[]): string => nodes.map((one) => this.keyOf(one)).join();
    switch (node.kind) {
      case 'column': {
        const found = findColumn(node.parts, this.scope);
        const names = node.parts.slice(found?.at).map(({ key }) => key);
        return found ? `${this.scope.sources.indexOf(found.source)}.${names}` : '\0';
      }
      case 'operation':
        if (node.operators[0] === 'CASE') return this.rewrittenKey(node);
        return isChain(node) ? (this.startsOf(node).at(-1) ?? '\0') : `${node.operators}(${all(node.operands)})`;
      case 'call': {
        const name = functionOf(node);
        if (REWRITTEN.test(name)) return this.rewrittenKey(node);
        if (DATE_PARTS.test(name)) return `${this.datePartOf(node.args[0], name)}(${all(node.args.slice(-1))})`;
        return `${node.name.parts.at(-1)?.key}(${all(operandsOf(node))})`;
      }
      case 'cast':
        return `${node.type.name.parts.at(-1)?.key.slice(0, 3).replace('num', 'dec')}(${all(node.operands.slice(0, 1))})`;
      case 'member':
        return `${node.name.key}(${all(operandsOf(node))})`;
      case 'keyword':
        return node.kind;
      case 'string':
        // Two spellings may be one date, or equal to the collation.
        return `'${this.binder.textOf(node).replace(/^N|\W/gi, '').toLowerCase()}`;
      case 'number':
        return `#${Number(this.binder.textOf(node))}`;
      default:
        return this.binder.textOf(node).toLowerCase();
    }
  }

  private rewrittenKey(node: Expression): string {
    return `case(${[...new Set(leavesOf(node).map((leaf) => this.keyOf(leaf)))].sort()})`;
  }

  private datePartOf(part: Expression | undefined, name: string): string {
    return (name === 'datepart' && part ? this.binder.textOf(part).replace(/^\W/, '') : name).slice(0, 1).toLowerCase();
  }

  /** `a + b + c` is `(a + b) + c`, so these are the keys of `a`, `a + b` and the whole. */
  private startsOf({ operands, operators }: Expression & { kind: 'operation' }): string[] {
    this.isUnsure ||= operands.length > LONGEST_CHAIN;
    const keys: string[] = [];
    for (const operand of operands.slice(0, LONGEST_CHAIN)) {
      const own = this.keyOf(operand);
      keys.push(keys.length ? `${operators[keys.length - 1]}(${keys.at(-1)},${own})` : own);
    }
    return keys;
  }
}

function isChain({ operands, operators }: Expression & { kind: 'operation' }): boolean {
  return operands.length === operators.length + 1 && /^[-+*/%&|^]/.test(operators[0] ?? '');
}

function functionOf(node: Expression): string {
  return (node.kind === 'call' && node.name.parts.length === 1 && node.name.parts[0]?.key) || '';
}

/** Not those of a subquery, which has rows of its own. */
export function operandsOf(node: Expression): Expression[] {
  if (node.kind === 'operation' || node.kind === 'cast') return node.operands;
  if (node.kind === 'call') return [...node.args, ...(node.within ?? []), ...(node.over ?? [])];
  return node.kind === 'member' ? [...(node.of ? [node.of] : []), ...node.args] : [];
}

/** Its columns and constants. */
function leavesOf(node: Expression): Expression[] {
  const isLeaf = node.kind === 'column' || node.kind === 'string' || node.kind === 'number';
  return isLeaf ? [node] : operandsOf(node).flatMap(leavesOf);
}
