// The conditions that foreign keys suggest for a join.
import type { RowSource } from '../../tsql';
import type { Completion } from '../completion-item';
import { isNamed, shown, sqlName } from './names';

/** Each names the joined source first, whichever side has the key. The nearest source comes first. */
export function joinConditions(earlier: RowSource[], joined: RowSource[]): Completion[] {
  return joined.filter(isNamed).flatMap((own) =>
    earlier
      .filter(isNamed)
      .toReversed()
      .flatMap((other) => [...conditions(other, own, own), ...conditions(own, other, own)]),
  );
}

function conditions(child: RowSource, parent: RowSource, first: RowSource): Completion[] {
  const [from, to] = [child.object, parent.object];
  if (!from || !to) return [];
  return from.foreignKeys.flatMap(({ columns, parent: id, parentColumns }) => {
    const keys = parentColumns.length ? parentColumns : to.primaryKey;
    if (id !== to.home.id || keys.length !== columns.length) return [];
    const pairs = columns.map((column, index) => [columnOf(child, column), columnOf(parent, keys[index] ?? '')]);
    const label = pairs.map((pair) => (first === child ? pair : pair.toReversed()).join(' = ')).join(' AND ');
    return [{ label, kind: 'join', detail: shown(`${from.home.label} refers to ${to.home.label}`) }];
  });
}

function columnOf({ name, columns }: RowSource, column: string): string {
  return `${sqlName(name)}.${sqlName(columns.find(({ key }) => key === column.toLowerCase())?.name ?? column)}`;
}
