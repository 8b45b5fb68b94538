// Random queries over three tables. Most are valid; now and then a name or a count is wrong on purpose.
import { seeded } from '../airflow/random';

const TABLES = {
  orders: { id: 'int', buyer: 'int', total: 'decimal(12, 2)', placed: 'date', note: 'nvarchar(40)' },
  buyers: { id: 'int', name: 'varchar(30)', joined: 'datetime2(3)' },
  lines: { order_id: 'bigint', units: 'smallint', note: 'char(3)', paid: 'bit' },
};

export const SCHEMA = Object.entries(TABLES)
  .map(([name, columns]) => `CREATE TABLE ${name} (${Object.entries(columns).map((column) => column.join(' '))});`)
  .join('\n');

type Source = { alias: string; columns: string[] };
type Made = { sql: string; columns: string[] };

export function generatedQuery(seed: string): string {
  const { pick, chance, some } = seeded(seed);
  const named: Record<string, string[]> = Object.fromEntries(
    Object.entries(TABLES).map(([name, columns]) => [name, Object.keys(columns)]),
  );
  let count = 0;
  const fresh = (prefix: string) => prefix + count++;

  function column(sources: Source[]): { sql: string; name: string } {
    const { alias, columns } = pick(sources);
    const name = chance(0.02) ? pick(['nothing', 'units', 'name']) : pick(columns);
    const isShared = sources.filter((source) => source.columns.includes(name)).length > 1;
    const written = pick([name, `[${name}]`]);
    return { name, sql: chance(isShared ? 0.95 : 0.4) ? `${chance(0.01) ? 'nobody' : alias}.${written}` : written };
  }

  function source(depth: number, left: Source[]): Source & { sql: string } {
    const alias = fresh('t');
    if (depth <= 0 || chance(0.55)) {
      const name = pick(Object.keys(named));
      return { alias, columns: named[name], sql: `${name} ${alias}` };
    }
    const inner = chance(0.15) ? { sql: 'VALUES (1, 2), (3, 4)', columns: ['', ''] } : query(depth - 1, left, true);
    if (inner.columns[0] && chance(0.7)) return { alias, columns: inner.columns, sql: `(${inner.sql}) AS ${alias}` };
    const columns = inner.columns.map(() => fresh('n'));
    return { alias, columns, sql: `(${inner.sql}) AS ${alias} (${columns})` };
  }

  function select(depth: number, outer: Source[], isUnique: boolean): Made {
    const first = source(depth, outer);
    const sources = [first];
    let from = first.sql;
    while (sources.length < 3 && chance(0.4)) {
      const join = pick(['JOIN', 'LEFT JOIN', 'FULL JOIN', 'CROSS JOIN', 'CROSS APPLY', 'OUTER APPLY']);
      const next = source(depth, join.endsWith('APPLY') ? [...outer, ...sources] : outer);
      sources.push(next);
      const condition = join === 'FULL JOIN' ? '1 = 1' : `${column(sources).sql} IS NULL`;
      from += ` ${join} ${next.sql}${/APPLY|CROSS/.test(join) ? '' : ` ON ${condition}`}`;
    }
    if (chance(0.15)) {
      const [key, shown] = [column(sources), column(sources)];
      const item = chance(0.85) ? key : shown;
      const total = fresh('c');
      return {
        sql: `SELECT ${item.sql}, COUNT(*) AS ${total} FROM ${from} GROUP BY ${key.sql}`,
        columns: [item.name, total],
      };
    }
    const items: Made[] = [];
    for (const kind of some(['star', 'own star', 'plain', 'plain', 'alias', 'value', 'value'], pick([1, 2, 3, 4]))) {
      const made = item(kind, sources, outer, depth);
      const all = [...items, made].flatMap(({ columns }) => columns);
      if (!isUnique || new Set(all).size === all.length) items.push(made);
    }
    if (!items.length) items.push(item('alias', sources, outer, depth));
    const where = chance(0.3) ? ` WHERE ${column([...sources, ...outer]).sql} IS NOT NULL` : '';
    return {
      sql: `SELECT ${items.map(({ sql }) => sql).join(', ')} FROM ${from}${where}`,
      columns: items.flatMap(({ columns }) => columns),
    };
  }

  function item(kind: string, sources: Source[], outer: Source[], depth: number): Made {
    const [one, { sql, name }, alias] = [pick(sources), column([...sources, ...outer]), fresh('c')];
    if (kind === 'star') return { sql: '*', columns: sources.flatMap(({ columns }) => columns) };
    if (kind === 'own star') return { sql: `${one.alias}.*`, columns: one.columns };
    if (kind === 'plain') return { sql, columns: [name] };
    const values = [
      `CAST(${sql} AS nvarchar(25))`,
      `ROW_NUMBER() OVER (ORDER BY ${sql})`,
      `CASE WHEN ${sql} IS NULL THEN 1 END`,
      `LAG(${sql}) OVER (ORDER BY ${sql})`,
      ...(depth > 0 ? [`(SELECT TOP 1 ${sql} FROM buyers ${fresh('t')})`] : []),
    ];
    const value = kind === 'alias' ? sql : pick(values);
    return { sql: pick([`${value} AS ${alias}`, `${alias} = ${value}`, `${value} [${alias}]`]), columns: [alias] };
  }

  function query(depth: number, outer: Source[], isUnique: boolean): Made {
    const first = select(depth, outer, isUnique);
    if (!chance(0.15)) return first;
    const second = chance(0.9) ? first : select(0, outer, false);
    return { ...first, sql: `${first.sql} ${pick(['UNION ALL', 'UNION', 'EXCEPT'])} ${second.sql}` };
  }

  const ctes = Array.from({ length: pick([0, 0, 1, 2]) }, () => {
    const [name, { sql, columns }] = [fresh('w'), query(1, [], true)];
    named[name] = columns;
    return `${name} AS (${sql})`;
  });
  return `${ctes.length ? `WITH ${ctes.join(', ')} ` : ''}${query(2, [], false).sql}`;
}
