// Which table a statement changes, when it names an alias, a CTE or a derived table.

import { BUILT_IN_ROWSETS } from '../syntax/keywords';
import type { Change, Cte, DerivedSource, FunctionSource, Name, Select, Source, TableSource } from '../tree';
import { firstSelectOf } from '../tree';
import { isSame, mayBeSame, partOf } from './names';

export type NamedSource = TableSource | FunctionSource;
type Leaf = NamedSource | DerivedSource;
/** By their keys. */
export type Ctes = ReadonlyMap<string, Cte>;

export interface Target {
  /** The table, which may be temporary. */
  name: Name;
  /** What the statement's own target stands for: an item of its FROM, or else itself. */
  meant: Leaf;
  /** Where the table is named. */
  source: NamedSource;
  /** The CTEs between those two. */
  through: Set<Cte>;
}

/** Of a statement whose tree may be wrong: all of its sources, and those that the tree lacks. */
export interface Doubt {
  sources: Leaf[];
  lost: Leaf[];
}

export function targetOf(change: Change, ctes: Ctes = ctesOf(change), doubt?: Doubt): Target | undefined {
  const { name } = change.target;
  const meant =
    ('from' in change && sourceNamed(name, leavesOf(change.from).concat(doubt?.lost ?? []))) || change.target;
  const through = new Set<Cte>();
  let column: string | undefined;
  let source: Leaf | undefined = meant;
  while (source) {
    const cte = cteOf(source, ctes);
    if (!cte && source.kind !== 'derived') {
      if (isBuiltIn(source)) return undefined;
      const isFuller = source === meant && name.parts.length > source.name.parts.length;
      return { name: isFuller ? name : source.name, meant, source, through };
    }
    const rows: DerivedSource['rows'] | undefined = source.kind === 'derived' ? source.rows : cte?.query;
    if (rows?.kind !== 'query' || (cte && through.has(cte))) return undefined;
    if (cte) through.add(cte);
    // Of several tables in a query, the one is changed that has the first column to be set.
    column ??= firstColumnSet(change);
    const select = firstSelectOf(rows);
    const position = (cte ?? source).columns?.findIndex(({ key }) => key === column);
    const [qualifier, origin]: [string, string] = originOf(select, column, position);
    const leaves: Leaf[] = leavesOf(select?.from ?? []);
    column = origin;
    source = leaves.find((leaf) => qualifier && exposedName(leaf) === qualifier) ?? leaves[0];
    source ??= doubt?.sources.find(({ start }) => start > rows.start && start < rows.end);
  }
  return undefined;
}

/** A CTE is seen from its own name on. */
export function cteOf(source: Leaf, ctes: Ctes): Cte | undefined {
  if (!ctes.size || source.kind === 'derived' || source.name.parts.length > 1) return undefined;
  const cte = ctes.get(partOf(source.name));
  return cte && cte.start < source.start ? cte : undefined;
}

/** A rowset of the server's own, or the `nodes` of some XML. */
export function isBuiltIn({ kind, name, args }: NamedSource): boolean {
  if (kind === 'table') return false;
  if (name.parts.length === 1) return BUILT_IN_ROWSETS.has(partOf(name).toUpperCase());
  return partOf(name) === 'nodes' && args[0]?.kind === 'string';
}

/** The items of a FROM clause, without the joins between them. */
export function leavesOf(sources: Source[], leaves: Leaf[] = []): Leaf[] {
  for (const source of sources) {
    if (source.kind === 'joins') leavesOf([source.first, ...source.joins.map((join) => join.source)], leaves);
    else if ('input' in source) leavesOf([source.input], leaves);
    else if ('columns' in source) leaves.push(source);
  }
  return leaves;
}

function ctesOf({ ctes }: Change): Ctes {
  return new Map(ctes.map((cte) => [cte.name.key, cte]));
}

function firstColumnSet(change: Change): string {
  const update =
    change.kind === 'merge' ? change.clauses.find(({ action }) => action.kind === 'update')?.action : change;
  const columns = update?.kind === 'update' ? update.assignments.flatMap(({ targets }) => targets) : [];
  const column = columns.find((target) => target.kind === 'column');
  return column ? partOf(column) : '';
}

function sourceNamed(name: Name, leaves: Leaf[]): Leaf | undefined {
  const isBare = name.parts.length === 1;
  const tables = leaves.filter((leaf) => leaf.kind !== 'derived');
  return (
    leaves.find(({ alias }) => isBare && alias?.key === partOf(name)) ??
    tables.find((table) => !table.alias && isSame(table.name, name)) ??
    tables.find((table) => isSame(table.name, name)) ??
    tables.find((table) => !table.alias && isBare && mayBeSame(table.name, name))
  );
}

function exposedName(leaf: Leaf): string | undefined {
  return leaf.alias?.key ?? (leaf.kind === 'derived' ? undefined : partOf(leaf.name));
}

/** The column behind one of a select list: `t.a`, `t.a AS b` or `t.*`. A list of column names gives its position. */
function originOf(select: Select | undefined, column: string, position = -1): [qualifier: string, column: string] {
  let starred = '';
  for (const [index, item] of column && select ? select.items.entries() : []) {
    if (item.kind === 'star') starred ||= item.of ? partOf(item.of) : '';
    else if (item.value.kind === 'column') {
      const isIt = position < 0 ? (item.alias?.key ?? partOf(item.value)) === column : index === position;
      if (isIt) return [partOf(item.value, 1), partOf(item.value)];
    }
  }
  return [starred, column];
}
