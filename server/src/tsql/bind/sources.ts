// The sources of a FROM clause.
import { counted, type Span } from '../../base';
import { UNKNOWN } from '../syntax/unknown';
import type { FunctionSource, Identifier, Joins, Name, Pivot, Source, TableSource, Values } from '../tree';
import { bindClause } from './aggregates';
import { type Binder, COST_OF_COLUMN, type Rows } from './binder';
import type { RowSource, Scope } from './binding';
import { bindCondition, bindFunctionCall, bindValue, isCounted } from './expressions';
import { checkDistinct, checkResultNames } from './names';
import type { Column, Input, SqlObject, Value } from './objects';
import { bindColumn, bindVariable } from './resolve';
import { copyOf, isComputed, NO_NAME, nameOf, unfollowed, unknownObject, valueColumn, valueFrom } from './shapes';
import { isBuiltIn, isSameType, sqlType, typeText } from './types';

type Shape = Pick<RowSource, 'columns' | 'open' | 'passes' | 'certain'>;

const UNKNOWN_ROWS: Shape = { columns: [], open: true, passes: [], certain: false };
const BUILT_IN_COLUMNS = new Map([
  ['openjson', ['key', 'value', 'type']],
  ['string_split', ['value']],
  ['generate_series', ['value']],
]);

export function newSource(name: Identifier | undefined, shape: Shape, object?: SqlObject): RowSource {
  const { columns, open, passes, certain } = shape;
  const { text, key } = name ?? NO_NAME;
  const span = name ?? { start: 0, end: 0 };
  return {
    kind: 'source',
    name: text,
    key,
    span,
    parts: [],
    object,
    columns,
    open,
    passes,
    certain,
    qualified: false,
    call: undefined,
  };
}

/** Stands for whatever unknown text may bring into a FROM clause. */
export function unknownSource({ start, end }: Span): RowSource {
  return newSource({ start, end, text: UNKNOWN, key: UNKNOWN }, UNKNOWN_ROWS);
}

/** Adds the sources of a FROM clause to its scope. */
export function bindFrom(binder: Binder, from: Source[], scope: Scope): void {
  for (const node of from) {
    // An APPLY after a comma is not meant to see what comes before that, but some versions let it.
    const added = bindSource(binder, node, scope.parent, scope.sources);
    for (const source of added) scope.sources.push(source);
  }
}

export function bindSource(
  binder: Binder,
  node: Source,
  outer: Scope | undefined,
  earlier: RowSource[] = [],
): RowSource[] {
  switch (node.kind) {
    case 'table':
      for (const argument of node.args) bindCondition(binder, argument, outer);
      return [aliased(binder, node, bindTable(binder, node.name))];
    case 'function': {
      const source = aliased(binder, node, bindFunction(binder, node, outer));
      // Their arguments give a table an alias of its own.
      const namesTable = /^(vector_search|predict)$/.test(node.name.parts.at(-1)?.key ?? '');
      return namesTable ? [source, unknownSource(node)] : [source];
    }
    case 'derived': {
      const { rows } = node;
      if (rows.kind === 'values') {
        // The values don't see the table that they make, as the join around them does.
        binder.noteScope(rows, outer ?? { sources: [], parent: undefined });
        return [aliased(binder, node, newSource(undefined, bindValues(binder, rows, outer)))];
      }
      const shape =
        rows.kind === 'query' ? binder.nested.query(binder, rows, outer) : binder.nested.change(binder, rows);
      if (!node.columns) checkResultNames(binder, shape, node.alias?.text ?? 'a derived table');
      return [aliased(binder, node, newSource(undefined, shape))];
    }
    case 'joins':
      return bindJoins(binder, node, outer, earlier);
    case 'pivot':
    case 'unpivot':
      return [bindPivot(binder, node, outer)];
    default:
      return [unknownSource(node)];
  }
}

function bindJoins(
  binder: Binder,
  { first, joins }: Joins,
  outer: Scope | undefined,
  earlier: RowSource[],
): RowSource[] {
  const sources = bindSource(binder, first, outer, earlier);
  const beyond = earlier.length ? { sources: earlier, parent: outer } : outer;
  for (const join of joins) {
    binder.spend(10 * sources.length);
    const left = binder.records ? [...sources] : sources;
    const scope: Scope = { sources: binder.records ? [...sources] : sources, parent: outer };
    binder.noteScope(join, scope);
    const right = bindSource(
      binder,
      join.source,
      join.type.endsWith('apply') ? { sources: left, parent: beyond } : outer,
    );
    if (binder.records) {
      binder.binding.joins.push({ join, left, right });
      scope.sources.push(...right);
    }
    for (const source of right) sources.push(source);
    bindClause(binder, 'ON', join.on, scope);
  }
  return sources;
}

/** A CTE, a table variable, or an object. */
export function bindTable(binder: Binder, name: Name, role: 'read' | 'write' = 'read'): RowSource {
  const { parts } = name;
  const last = parts.at(-1) as Identifier;
  const cte = parts.length === 1 ? binder.ctes.get(last.key) : undefined;
  if (cte) {
    binder.refer(last, cte, role);
    return newSource(last, cte);
  }
  const mayBeCte = parts.length === 1 && binder.ctes.has(UNKNOWN);
  const object = last.text === '' || mayBeCte ? undefined : objectNamed(binder, name, role);
  const source = newSource(last, object ? shapeOf(object) : UNKNOWN_ROWS, object);
  source.parts = parts.map(({ key }) => key);
  return source;
}

function objectNamed(binder: Binder, name: Name, role: 'read' | 'write'): SqlObject {
  const last = name.parts.at(-1) as Identifier;
  const { changedRows } = binder.locals;
  if (name.parts.length === 1 && changedRows && /^(inserted|deleted)$/.test(last.key)) return changedRows;
  if (binder.sql[last.start] === '@') {
    const found = bindVariable(binder, last, role);
    if (found?.kind === 'variable' && found.type && isBuiltIn(found.type)) {
      const message = `${last.text} is declared as ${typeText(found.type)}, not as a table. To use a table's name from a variable, build the SQL and EXEC it.`;
      binder.report('undeclared-variable', last, message);
    }
    return found && found.kind !== 'variable' ? found : unknownObject(variableHome(last));
  }
  const object = binder.database.find(name);
  if (object.home.kind === 'temporary') binder.refer(last, object, role);
  return object;
}

export function variableHome({ text, key }: Identifier): SqlObject['home'] {
  return { kind: 'variable', id: key, label: text, parts: [text] };
}

export function shapeOf({ kind, columns, open, certain }: SqlObject): Shape {
  const hasRows = kind === 'table' || kind === 'view' || kind === 'function' || kind === undefined;
  return hasRows ? { columns, open, passes: [], certain } : UNKNOWN_ROWS;
}

function aliased(
  binder: Binder,
  { alias, columns }: Pick<TableSource, 'alias' | 'columns'>,
  source: RowSource,
): RowSource {
  if (alias) {
    source.name = alias.text;
    source.key = alias.key;
    source.span = alias;
    source.parts = [];
    binder.refer(alias, source, 'declaration');
  }
  return columns ? Object.assign(source, renamed(binder, source, columns, alias?.text ?? 'The table')) : source;
}

/** The columns under the names of a list, as after a CTE's name. */
export function renamed(binder: Binder, rows: Shape & Partial<Rows>, names: Identifier[], owner: string): Shape {
  const [first, last] = [names[0], names.at(-1)];
  if (first && last && isCounted(binder, rows) && names.length !== rows.columns.length) {
    const message = `${owner} names ${counted(names.length, 'column')}, and its rows have ${rows.columns.length}.`;
    binder.report('column-count', { start: first.start, end: last.end }, message, rows.certain);
  }
  checkDistinct(binder, names, 'is in this list twice.');
  const placed = rows.placed ?? (rows.open ? 0 : rows.columns.length);
  const columns = names.map((name, at) => {
    const known = at < placed ? rows.columns[at] : undefined;
    const value = known
      ? copyOf(name, known)
      : valueFrom(name, [unfollowed(name, `the columns of ${owner} aren't known`)]);
    const column = valueColumn(name, value);
    binder.refer(name, column, 'declaration');
    return column;
  });
  return { columns, open: names.some(({ text }) => isComputed(text)), passes: [], certain: true };
}

/** The rows of VALUES as one, where each column has the values of all. */
export function bindValues(binder: Binder, { rows }: Values, scope: Scope | undefined): Rows {
  const columns: Column[] = [];
  for (const row of rows) {
    const width = rows[0]?.values.length;
    if (row.values.length !== width && binder.isWhole)
      binder.report(
        'column-count',
        row,
        `This row has ${counted(row.values.length, 'value')}, and the first has ${width}.`,
      );
    row.values.forEach((expression, at) => {
      const value = bindValue(binder, expression, scope);
      const column = columns[at];
      if (column) widen(column, value);
      else if (row === rows[0]) columns.push(valueColumn(NO_NAME, value));
    });
  }
  const open = rows.some(({ values }) => values.some(({ kind }) => kind === 'unknown'));
  return {
    columns,
    items: rows[0]?.values ?? [],
    placed: columns.length,
    open,
    passes: [],
    certain: true,
    scope: undefined,
  };
}

/** Lets the value of another row or arm flow into a query's column. */
export function widen(column: Column, { inputs, type }: Pick<Value, 'inputs' | 'type'>): void {
  const value = column.value as Value;
  for (const input of inputs) value.inputs.push(input);
  value.copy = undefined;
  if (!isSameType(column.type, type)) column.type = value.type = undefined;
}

function bindFunction(binder: Binder, node: FunctionSource, scope: Scope | undefined): RowSource {
  const { parts } = node.name;
  const last = parts.at(-1) as Identifier;
  if (parts.length > 1 && last.key === 'nodes') return bindNodes(binder, node, scope);
  const object = binder.database.find(node.name);
  if (parts.length > 1 || object.kind) {
    const call = bindFunctionCall(binder, node, object, scope);
    binder.noteCondition([call]);
    const shape = shapeOf(object);
    binder.spend(COST_OF_COLUMN * shape.columns.length);
    const columns = shape.columns.map((column) => ({
      ...valueColumn(nameOf(column), valueFrom(node, [{ ...call, column }], column.type)),
      doubt: column.doubt,
    }));
    return { ...newSource(last, { ...shape, columns }, object), call };
  }
  const given = node.args.flatMap((argument) => bindValue(binder, argument, scope).inputs);
  // It decides how many rows there are.
  binder.noteCondition(given);
  const isParsed = BUILT_IN_COLUMNS.has(last.key) || last.key === 'openxml';
  const inputs = (): Input[] =>
    isParsed ? [...given] : [unfollowed(node, `it comes from ${last.text.toUpperCase()}`)];
  const names = [...(BUILT_IN_COLUMNS.get(last.key) ?? [])];
  if (last.key === 'string_split' && node.args.length > 2) names.push('ordinal');
  const columns =
    node.shape?.map(({ name, type }) => {
      const column = valueColumn(name, valueFrom(node, inputs(), sqlType(type)));
      binder.refer(name, column, 'declaration');
      return column;
    }) ?? names.map((text) => valueColumn({ text, key: text }, valueFrom(node, inputs())));
  const isListed =
    columns.length > 0 &&
    (isParsed || last.key === 'openrowset') &&
    !isComputed(binder.textOf(node).replace(/'[^']*'/g, ''));
  return newSource(last, { columns, open: !isListed, passes: [], certain: true });
}

/** `column.nodes(…)` or `@variable.nodes(…)`. */
function bindNodes(binder: Binder, node: FunctionSource, scope: Scope | undefined): RowSource {
  const parts = node.name.parts.slice(0, -1);
  const first = parts[0] as Identifier;
  const owner = first.text.startsWith('@')
    ? bindValue(binder, { ...first, kind: 'variable' }, scope).inputs
    : [bindColumn(binder, { parts, start: first.start, end: parts.at(-1)?.end ?? first.end }, scope)];
  binder.noteCondition(owner);
  const columns = [valueColumn(NO_NAME, valueFrom(node, owner))];
  return newSource(undefined, { columns, open: false, passes: [], certain: true });
}

function bindPivot(binder: Binder, node: Pivot, outer: Scope | undefined): RowSource {
  const sources = bindSource(binder, node.input, outer);
  const scope: Scope = { sources, parent: outer };
  binder.noteScope({ start: node.input.end, end: node.end }, scope);
  checkDistinct(binder, node.names, 'is in this list twice.');
  const { aggregates } = binder;
  const consumed: Input[] = [];
  const made: Column[] = [];
  const declare = (name: Identifier | undefined, value: Value): void => {
    const column = valueColumn(name ?? NO_NAME, value);
    if (name) binder.refer(name, column, 'declaration');
    made.push(column);
  };
  if (node.kind === 'pivot') {
    const value = bindValue(binder, node.value, scope);
    consumed.push(...value.inputs, ...bindValue(binder, node.by, scope).inputs);
    for (const name of node.names) declare(name, value);
  } else {
    const inputs = node.names.map((name) => bindColumn(binder, { ...name, parts: [name] }, scope));
    consumed.push(...inputs);
    // A NULL gives no row.
    binder.noteCondition(inputs);
    declare(node.value.kind === 'column' ? node.value.parts.at(-1) : undefined, valueFrom(node.value, inputs));
    declare(node.by.kind === 'column' ? node.by.parts.at(-1) : undefined, valueFrom(node.by, []));
  }
  binder.aggregates = aggregates;
  const gone = new Set(consumed);
  // PIVOT groups by all the columns that it doesn't consume.
  if (node.kind === 'pivot' && binder.records) {
    const aggregated = new Set(made[0]?.value?.inputs);
    binder.noteCondition(
      [...consumed, ...sources.flatMap(({ columns }) => columns)].filter((one) => !aggregated.has(one)),
    );
  }
  const passes = sources.filter(({ open }) => open);
  const isUnsure = made.some(({ name }) => name === '' || isComputed(name));
  const shape: Shape = {
    columns: [...sources.flatMap(({ columns }) => columns.filter((column) => !gone.has(column))), ...made],
    open: passes.length > 0 || isUnsure,
    passes: isUnsure ? [] : passes,
    certain: sources.every(({ certain }) => certain),
  };
  return aliased(binder, { alias: node.alias, columns: undefined }, newSource(undefined, shape));
}
