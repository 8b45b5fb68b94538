// What the names in one rendering stand for, in a form that can be compared across renderings and tasks.
import { lastIndexAtOrBefore, memoized, type Span } from '../../base';
import type { Binding, Column, Home, ParsedScript, Reference, RowSource, SelectValue } from '../../tsql';

/**
 * One of the things that have the name that is being searched for. They are told apart by identity. A column of a table, or
 * a procedure's parameter, has that as its `home`.
 */
export interface Entity {
  kind: 'column' | 'parameter' | 'variable' | 'table' | 'source';
  home: Home | undefined;
}

export type Entities = ReturnType<typeof entitiesIn>;

/** `stored` gives the entity that all tasks share. `items` are those that pass a column on under its own name. */
export function entitiesIn(
  { batches }: ParsedScript,
  { references, routines }: Binding,
  items: SelectValue[],
  stored: (home: Home) => Entity,
) {
  const known = new Map<string, Entity>();
  const local = (kind: Entity['kind'], id: string | number, home?: Home): Entity => {
    const entity = known.get(`${kind} ${id}`) ?? { kind, home };
    known.set(`${kind} ${id}`, entity);
    return entity;
  };
  const declarations = new Map(
    references.flatMap((one) => (one.role === 'declaration' ? [[one.target, one.name]] : [])),
  );
  const referenceAt = new Map(references.map((one) => [one.name.start, one]));
  const itemAt = new Map(items.flatMap((item) => [item, item.value].map((span) => [spanKey(span), item])));

  /** A variable ends with its batch, and a temporary table with its routine or else with the script. */
  const scopeOf = memoized((offset: number) => {
    const batch = lastIndexAtOrBefore(batches, offset, ({ start }) => start);
    const isRoutine = batches[batch]?.statements.some((one) => one.kind === 'create routine' && routines.has(one));
    return { variable: batch, temporary: isRoutine ? batch : -1 };
  });

  /** The column of a table that is named at this offset. */
  function within(home: Home, offset: number): Entity {
    return home.kind === 'stored' ? stored(home) : local('column', `${scopeOf(offset)[home.kind]} ${home.id}`, home);
  }

  /** A variable, a table variable or a temporary table. */
  function named(key: string, offset: number): Entity {
    const { variable, temporary } = scopeOf(offset);
    return key.startsWith('#') ? local('table', temporary) : local('variable', variable);
  }

  function ofItem(item: SelectValue): Entity {
    return local('column', `item ${item.start}`);
  }

  /** A copy, as a UNION or `inserted` makes, is the column that it has its name from. */
  function ofColumn(column: Column, offset: number): Entity {
    for (let copy = column; ; ) {
      if (copy.home) return within(copy.home, offset);
      const [declaration, item] = [declarations.get(copy), copy.value && itemAt.get(spanKey(copy.value.span))];
      if (declaration) return local('column', declaration.start);
      if (item) return ofItem(item);
      const first = copy.value?.copy ?? copy.value?.inputs[0];
      const original = first?.kind === 'result' ? first.column : first;
      if (original?.kind !== 'column' || original.key !== copy.key)
        return local('column', `made ${copy.value?.span.start}`);
      copy = original;
    }
  }

  /** One with no alias is called what its CTE or temporary table is called. */
  function ofSource({ span, key }: RowSource): Entity {
    const reference = referenceAt.get(span.start);
    const isBorrowed =
      reference?.name.key === key && reference.role !== 'declaration' && reference.target.kind !== 'column';
    const target = isBorrowed ? reference.target : undefined;
    return reference && target && !(target.kind === 'source' && target.span.start === span.start)
      ? ofReference(reference)
      : local('source', `${span.start} ${key}`);
  }

  function ofReference({ name, target }: Reference): Entity {
    if (target.kind === 'column') return ofColumn(target, name.start);
    if (target.kind === 'source') return ofSource(target);
    return target.kind === 'parameter' ? stored(target.of.home) : named(name.key, name.start);
  }

  return { within, named, ofItem, ofColumn, ofReference };
}

function spanKey({ start, end }: Span): string {
  return `${start}-${end}`;
}
