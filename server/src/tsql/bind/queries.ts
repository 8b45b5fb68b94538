// SELECT, with its CTEs, UNIONs and ORDER BY.
import { counted } from '../../base';
import { UNKNOWN } from '../syntax/unknown';
import type { Cte, Expression, Identifier, Query, Select, SelectItem, Source, Star } from '../tree';
import { bindClause } from './aggregates';
import type { Binder, Rows } from './binder';
import type { RowSource, Scope } from './binding';
import { bindCondition, bindValue, isCounted } from './expressions';
import { checkGrouping } from './grouping';
import { checkAliases, checkDistinct, checkResultNames } from './names';
import type { Column, Input, Value } from './objects';
import { bindVariable, findColumn, findSource, reportAlias } from './resolve';
import { columnIn, copyOf, isComputed, NO_NAME, nameOf, unfollowed, valueColumn, valueFrom } from './shapes';
import { bindFrom, newSource, renamed, unknownSource, widen } from './sources';

/** The server's limit for a select list. `SELECT *, *` in a chain of CTEs would double them without end. */
export const MOST_SELECTED = 4096;

/** `onFirst` gets the rows before any later arm is bound, as a recursive CTE needs them. */
export function bindQuery(
  binder: Binder,
  query: Query,
  outer: Scope | undefined,
  onFirst?: (rows: Rows) => void,
): Rows {
  const { ctes } = binder;
  bindCtes(binder, query.ctes, outer);
  const [first, ...rest] = query.arms;
  const ordering = rest.length || first?.kind !== 'select' ? undefined : query.orderBy;
  let rows = first ? bindArm(binder, first, outer, ordering) : { ...noRows(undefined), open: true };
  const selected = rows;
  if (rest.length) {
    const { items, columns } = rows;
    const own = columns.map((column, at) => ({
      ...valueColumn(nameOf(column), copyOf(items[at] ?? query, column)),
      doubt: column.doubt,
    }));
    rows = { ...rows, columns: own, passes: [] };
  }
  onFirst?.(rows);
  const ordered = query.orderBy && ordersLastArm(binder, query) ? rest.at(-1) : undefined;
  let isExcepted = false;
  rest.forEach((arm, at) => {
    const operator = query.operators[at] ?? 'UNION';
    const added = bindArm(binder, arm, outer, arm === ordered ? query.orderBy : undefined);
    checkArm(binder, rows, added, arm, operator);
    // The right side of EXCEPT only takes rows away, and INTERSECT binds more tightly.
    isExcepted = operator === 'EXCEPT' || (isExcepted && operator === 'INTERSECT');
    if (!isExcepted) addArm(rows, added, arm, operator);
  });
  if (!ordering && !ordered) {
    const unaliased = bindOrdering(binder, query.orderBy, rows);
    if (rest.length) checkSelected(binder, unaliased, selected, query.operators[0] ?? 'UNION');
  }
  for (const limit of query.limits) bindCondition(binder, limit, outer);
  binder.ctes = ctes;
  return query.format ? asOneText(query, rows) : rows;
}

/** A nested query has no order of its own, so there an ORDER BY is that of the last arm's TOP. */
function ordersLastArm({ statement }: Binder, query: Query): boolean {
  const last = query.arms.at(-1);
  const outermost =
    statement?.kind === 'insert' ? statement.rows : statement?.kind === 'cursor' ? statement.query : statement;
  return last?.kind === 'select' && last.top !== undefined && query.limits.length === 0 && query !== outermost;
}

/** They last until the caller puts `binder.ctes` back. */
export function bindCtes(binder: Binder, ctes: Cte[], outer: Scope | undefined): void {
  if (ctes.length) binder.ctes = new Map(binder.ctes);
  if (ctes.length > 1)
    checkDistinct(
      binder,
      ctes.map(({ name }) => name),
      'names two CTEs of this WITH.',
    );
  const named = binder.ctes;
  for (const { name, columns, query } of ctes) {
    const declare = (rows: Rows): void => {
      if (!columns) checkResultNames(binder, rows, name.text);
      const source = newSource(name, columns ? renamed(binder, rows, columns, name.text) : rows);
      named.set(isComputed(name.text) ? UNKNOWN : name.key, source);
      binder.refer(name, source, 'declaration');
      if (binder.records) binder.binding.surroundings.at(-1)?.ctes.push(source);
    };
    if (query) bindQuery(binder, query, outer, (rows) => declare(query.format ? asOneText(query, rows) : rows));
    else declare({ ...noRows(undefined), open: true });
  }
}

export function noRows(scope: Scope | undefined): Rows {
  return { columns: [], items: [], placed: 0, open: false, passes: [], certain: true, scope };
}

function bindArm(binder: Binder, arm: Select | Query, outer: Scope | undefined, ordering: Query['orderBy']): Rows {
  return arm.kind === 'query' ? bindQuery(binder, arm, outer) : bindSelect(binder, arm, outer, ordering);
}

function checkArm(binder: Binder, rows: Rows, added: Rows, arm: Select | Query, operator: string): void {
  if (isCounted(binder, rows) && isCounted(binder, added) && rows.columns.length !== added.columns.length) {
    const message = `This side of the ${operator} has ${counted(added.columns.length, 'column')}, and the first has ${rows.columns.length}.`;
    const items = { start: added.items[0]?.start ?? arm.start, end: added.items.at(-1)?.end ?? arm.end };
    binder.report('column-count', items, message, rows.certain && added.certain);
  }
  if (operator !== 'UNION ALL') binder.noteCondition([...rows.columns, ...added.columns]);
}

function addArm(rows: Rows, added: Rows, arm: Select | Query, operator: string): void {
  rows.columns.forEach((column, at) => {
    const other = at < rows.placed && at < added.placed ? added.columns[at] : undefined;
    const input = other ?? unfollowed(arm, `the columns of this side of the ${operator} aren't known`);
    widen(column, { inputs: [input], type: other?.type });
  });
}

function asOneText(query: Query, { columns, open }: Rows): Rows {
  const inputs = [...columns, ...(open ? [unfollowed(query, "the query's columns aren't known")] : [])];
  return { ...noRows(undefined), columns: [valueColumn(NO_NAME, valueFrom(query, inputs))], items: [query], placed: 1 };
}

function bindSelect(binder: Binder, select: Select, outer: Scope | undefined, ordering: Query['orderBy']): Rows {
  const { aggregates } = binder;
  const scope: Scope = { sources: [], parent: outer };
  binder.noteScope(select, scope);
  bindCondition(binder, select.top, outer);
  bindSources(binder, select, scope, select.where?.start ?? select.end);
  binder.aggregates = 0;
  const rows = bindItems(binder, select.items, scope);
  if (select.distinct) binder.noteCondition(rows.columns);
  if (binder.records && hasOneRow(binder, select)) alwaysAssign(binder, select);
  const later: Scope = { sources: scope.sources, parent: outer, aliases: rows.columns };
  bindClause(binder, 'WHERE', select.where, later);
  for (const expression of select.groupBy ?? []) bindClause(binder, 'GROUP BY', expression, later);
  bindClause(binder, 'HAVING', select.having, later);
  const unaliased = bindOrdering(binder, ordering, rows);
  if (select.distinct) checkSelected(binder, unaliased, rows, 'DISTINCT');
  if (binder.aggregates > 0 || select.groupBy || select.having) checkGrouping(binder, select, scope, unaliased);
  binder.aggregates = aggregates;
  return rows;
}

function hasOneRow({ aggregates, isWhole }: Binder, { from, where, groupBy, having, top }: Select): boolean {
  return isWhole && !groupBy && !having && !top && (aggregates > 0 || (from.length === 0 && !where));
}

function alwaysAssign({ binding, statement }: Binder, { items }: Select): void {
  const replaced = new Set(
    items.flatMap((item) => (item.kind === 'value' && item.assigns?.compound === false ? item.value : [])),
  );
  for (const flow of (replaced.size > 0 && statement && binding.flows.get(statement)) || [])
    flow.replaces ||= replaced.has(flow.value.span as Expression);
}

/** Unknown text before `end` may hold a FROM or a JOIN. */
export function bindSources(binder: Binder, node: { from: Source[]; start: number }, scope: Scope, end: number): void {
  const region = { start: node.from[0]?.start ?? node.start, end };
  const isUnsure = binder.statement?.hasUnknown && hasLooseUnknown(binder.textOf(region));
  if (isUnsure) scope.parent = { sources: [unknownSource(region)], parent: scope.parent };
  bindFrom(binder, node.from, scope);
  if (scope.sources.length > 1) checkAliases(binder, node.from);
}

/** Not in a string, and not a part of a dotted name. */
function hasLooseUnknown(text: string): boolean {
  return /(?<![.\w[])(?:\ufffc+|\$\([^\s()]*\))(?![.\ufffc\]])/.test(text.replace(/'[^']*'/g, "''"));
}

/** Gives the items that are no column of the result. */
function bindOrdering(binder: Binder, ordering: Query['orderBy'], rows: Rows): Expression[] {
  if (!ordering) return [];
  const { columns } = rows;
  const sources = rows.scope?.sources ?? [];
  const parent = rows.open ? { sources: [unknownSource(ordering)], parent: rows.scope?.parent } : rows.scope?.parent;
  binder.noteScope(ordering, { sources, parent: rows.scope?.parent, results: columns });
  return ordering.items.filter((item) => {
    const subject = item.kind === 'operation' && item.operators[0] === 'COLLATE' ? item.operands[0] : item;
    const name = subject?.kind === 'column' && subject.parts.length === 1 ? subject.parts[0] : undefined;
    const column = name?.key && columnIn(columns, name.key);
    const position = item.kind === 'number' ? columns[Number(binder.textOf(item)) - 1] : undefined;
    if (item.kind === 'number' && !position) checkPosition(binder, item, rows);
    if (column || position) binder.noteCondition([(column || position) as Column]);
    if (name && column && subject === item) checkOrderName(binder, name, rows);
    // COLLATE makes an expression, in which a source's column comes before an alias.
    const isOfSource =
      name && subject !== item && sources.filter((source) => columnIn(source.columns, name.key)).length === 1;
    if (name && column && !isOfSource) binder.refer(name, column, 'read');
    else bindCondition(binder, item, { sources, parent, aliases: columns });
    return !column;
  });
}

function checkPosition(binder: Binder, item: Expression, rows: Rows): void {
  const text = binder.textOf(item);
  if (!/^\d+$/.test(text) || !rows.columns.length || !isCounted(binder, rows)) return;
  const message = `There is no column ${text} to order by: the select list has ${counted(rows.columns.length, 'column')}.`;
  binder.report('unknown-column', item, message, rows.certain);
}

/** The server refuses it even where both are one column, as in `SELECT a, *`. */
function checkOrderName(binder: Binder, name: Identifier, { columns, certain }: Rows): void {
  binder.spend(columns.length);
  if (columns.filter((column) => column.name === name.text && !column.doubt).length < 2 || isComputed(name.text))
    return;
  const message = `The select list has two columns called '${name.text}'. Write its table before it, or rename one with AS.`;
  binder.report('ambiguous-column', name, message, certain);
}

/** After DISTINCT or UNION, only the result's columns are left to order by. */
function checkSelected(binder: Binder, ordering: Expression[], { columns, open, scope }: Rows, word: string): void {
  for (const item of open || columns.length === 0 || !binder.isWhole ? [] : ordering) {
    const found = item.kind === 'column' ? findColumn(item.parts, scope) : undefined;
    if (!found || !scope?.sources.includes(found.source)) continue;
    binder.spend(columns.length);
    const isIt = (input: Input): boolean =>
      input.kind === 'unknown' || (input.kind === 'column' && input.key === found.column.key);
    if (columns.some((column) => isIt(column) || column.value?.inputs.some(isIt))) continue;
    const message = `With ${word}, ORDER BY can only name what the select list has. Add ${binder.textOf(item)} to it.`;
    binder.report('unknown-column', item, message, !found.column.doubt);
  }
}

/** A select list, or that of OUTPUT. */
export function bindItems(binder: Binder, items: SelectItem[], scope: Scope): Rows {
  const rows = noRows(scope);
  for (const item of items) {
    if (item.kind === 'star') {
      addStar(binder, item, scope, rows);
      continue;
    }
    const value = bindValue(binder, item.value, scope);
    if (item.assigns) {
      assignVariable(binder, item.assigns.variable, value, false);
      continue;
    }
    const name = item.alias ?? (item.value.kind === 'column' ? item.value.parts.at(-1) : undefined) ?? NO_NAME;
    const column = valueColumn(name, value);
    if (item.alias) binder.refer(item.alias, column, 'declaration');
    // Unknown text with no alias may be any number of columns.
    rows.open ||= item.value.kind === 'unknown' && !item.alias;
    add(rows, column, item);
    if (!binder.isWhole)
      rows.open ||=
        isComputed(name.text) || item.value.kind === 'missing' || (name === NO_NAME && isComputed(binder.textOf(item)));
  }
  rows.open ||= binder.statement?.broken ?? false;
  return rows;
}

function add(rows: Rows, column: Column, item: SelectItem): void {
  if (rows.columns.length >= MOST_SELECTED) rows.open = true;
  else {
    rows.columns.push(column);
    rows.items.push(item);
    if (!rows.open) rows.placed++;
  }
}

function addStar(binder: Binder, star: Star, scope: Scope, rows: Rows): void {
  const qualifier = star.of?.parts.at(-1);
  const named = star.of && findSource(star.of.parts, star.of.parts.length, scope);
  if (qualifier && named) binder.refer(qualifier, named, 'read');
  else if (qualifier) reportAlias(binder, qualifier, scope);
  const unseen = scope.parent?.sources.filter(({ key }) => key === UNKNOWN) ?? [];
  const sources = star.of
    ? [named ?? unknownSource(star)]
    : [...scope.sources.filter(({ qualified }) => !qualified), ...unseen];
  if (binder.records) binder.binding.stars.push({ star, sources });
  for (const source of sources) {
    rows.open ||= source.open;
    rows.certain &&= source.certain;
    binder.spend(50 * source.columns.length);
    if (source.open) rows.passes.push(source.passes.length === 1 ? (source.passes[0] as RowSource) : source);
    for (const column of source.columns) add(rows, column, star);
  }
}

/** A SELECT or an UPDATE that finds no row leaves the variable as it was, so only SET `replaces`. */
export function assignVariable(
  binder: Binder,
  name: Expression & { kind: 'variable' },
  value: Value,
  replaces: boolean,
): void {
  const variable = bindVariable(binder, name, 'write');
  if (variable?.kind === 'variable') binder.flow(variable, value, { replaces });
}
