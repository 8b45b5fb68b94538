// Which table a statement changes, when it names an alias, a CTE or a derived table.
import { isSame, mayBeSame, nameAt, type ObjectName, partOf, unquoted } from '../syntax/names';
import type { Tokens } from '../syntax/tokens';
import type { WriteVerb } from './script';

/** The rows of a statement, a CTE or a derived table. */
export interface Query {
  sources: TableSource[];
  /** The index of its first SELECT. */
  selectAt?: number;
  /** How often it is named, if it is a CTE. */
  uses: number;
}

/** An item of a FROM clause: a table, a CTE (which has a name and a query) or a derived table. */
export interface TableSource {
  name?: ObjectName;
  query?: Query;
  /** In lower case. */
  alias?: string;
  /** It is named only to be changed. */
  isTarget?: boolean;
}

export interface DmlTarget {
  verb: WriteVerb;
  name: ObjectName;
  /** The statement's own FROM clause. */
  from: Query;
  /** The first column that it sets, in lower case. */
  column?: string;
}

/** Finds the table that is changed, and marks the source that names it. */
export function bindTarget(tokens: Tokens, target: DmlTarget, ctes: Map<string, Query>): ObjectName | undefined {
  const { verb, name, from } = target;
  const bound = verb === 'update' || verb === 'delete' ? sourceNamed(name, from) : undefined;
  let source: TableSource | undefined = bound ?? { name, query: useCte(name, ctes) };
  let { column } = target;
  let isShared = false;
  const seen = new Set<Query>();
  while (source?.query) {
    const query: Query = source.query;
    if (seen.has(query)) return undefined;
    seen.add(query);
    isShared ||= query.uses > 1;
    const origin = column === undefined ? undefined : originOf(tokens, query, column);
    column = origin ? partOf(origin) : column;
    const qualifier = origin && partOf(origin, 1);
    source = query.sources.find((one) => qualifier && exposedName(one) === qualifier) ?? query.sources[0];
  }
  if (!source?.name) return undefined;
  source.isTarget = !isShared;
  return source === bound && name.parts.length > source.name.parts.length ? name : source.name;
}

export function useCte(name: ObjectName, ctes: Map<string, Query>): Query | undefined {
  const cte = name.parts.length === 1 && ctes.size ? ctes.get(partOf(name)) : undefined;
  if (cte) cte.uses++;
  return cte;
}

function sourceNamed(name: ObjectName, { sources }: Query): TableSource | undefined {
  const isBare = name.parts.length === 1;
  const tables = sources.filter((source) => isBare || !source.query);
  return (
    sources.find(({ alias }) => isBare && alias === partOf(name)) ??
    tables.find((source) => source.name && !source.alias && isSame(source.name, name)) ??
    tables.find((source) => source.name && isSame(source.name, name)) ??
    tables.find((source) => source.name && !source.alias && isBare && mayBeSame(source.name, name))
  );
}

function exposedName({ alias, name }: TableSource): string | undefined {
  return alias ?? (name && partOf(name));
}

/** The column behind an item of the select list: `t.a`, `t.a AS b` or `b = t.a`. */
function originOf(tokens: Tokens, { selectAt }: Query, column: string): ObjectName | undefined {
  if (selectAt === undefined) return undefined;
  const isColumn = (at: number) => tokens.isName(at) && unquoted(tokens, at).toLowerCase() === column;
  const endsItem = (at: number) => tokens.key(at) === ',' || tokens.key(at) === 'FROM';
  let star: ObjectName | undefined;
  for (let at = selectAt + 1; at < tokens.length && !['FROM', ')', ';'].includes(tokens.key(at)); ) {
    const name = nameAt(tokens, at);
    const isRenamedFirst = tokens.key(at - 1) === '=' && isColumn(at - 2);
    at = name?.end ?? tokens.after(at);
    if (!name) continue;
    if (tokens.key(at) === '*' && partOf(name) === '') star ??= { ...name, parts: [partOf(name, 1), column] };
    const aliasAt = tokens.key(at) === 'AS' ? at + 1 : at;
    if (endsItem(at) ? isRenamedFirst || isColumn(at - 1) : isColumn(aliasAt) && endsItem(aliasAt + 1)) return name;
  }
  return star;
}
