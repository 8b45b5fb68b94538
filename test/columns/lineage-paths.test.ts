import { expect, test } from 'vitest';
import { columnsOfTable, traceColumn } from '../../server/src/columns';
import { lineageIn, SCHEMA } from './lineage';

test('steps lead from the source to the target, through other files and literals', () => {
  const { pipeline, lineage } = lineageIn({
    'schema.sql': SCHEMA,
    'p.sql': "CREATE PROC p.Put @n int AS EXEC sp_executesql N'INSERT w.Log VALUES (LEN(''x'') + @i)', N'@i int', @n",
    'task.sql':
      'WITH k AS (SELECT a * 2 AS m FROM s.T) SELECT m + 1 AS p INTO #t FROM k;\nDECLARE @v int = (SELECT MAX(p) FROM #t); EXEC p.Put @v',
  });
  const steps = lineage.writes[0]?.edges[0]?.steps() ?? [];
  expect(
    steps.map(({ label, file, span }) => `${label} ${file}: ${pipeline.text(file)?.slice(span.start, span.end)}`),
  ).toEqual([
    'k.m task.sql: a * 2',
    '#t.p task.sql: m + 1',
    '@v task.sql: (SELECT MAX(p) FROM #t)',
    '@n task.sql: @v',
    '@i p.sql: @n',
    "w.Log.v p.sql: LEN(''x'') + @i",
  ]);
});

test('a column is traced across tasks, views and computed columns', () => {
  const { pipeline, lineage } = lineageIn({
    'schema.sql': `${SCHEMA}CREATE TABLE m.Sum (n int, twice AS n * 2)`,
    'first.sql': 'INSERT s.T (a, b) SELECT Total, Tax FROM erp.Invoices',
    'task.sql': 'INSERT w.X (x, y) SELECT a, b FROM s.T',
    'view.sql': 'CREATE VIEW w.V AS SELECT x + z AS n, y FROM w.X',
    'last.sql': 'INSERT m.Sum SELECT n FROM w.V',
  });
  const { upstream, downstream } = traceColumn(pipeline, lineage.writes[0]?.column ?? { table: '', key: '' });
  const shown = (edges: typeof upstream) =>
    edges.map(
      ({ task, from, to }) => `${task}: ${from.kind === 'column' ? from.name : '?'} → ${to.tableLabel}.${to.name}`,
    );
  expect(shown(upstream)).toEqual(['task: a → w.X.x', 'first: Total → s.T.a']);
  expect(shown(downstream)).toEqual(['view: x → w.V.n', 'last: n → m.Sum.n', 'schema: n → m.Sum.twice']);
  const source = upstream[1]?.from;
  expect(columnsOfTable(pipeline, source?.kind === 'column' ? source.table : '').map(({ name }) => name)).toEqual([
    'Total',
    'Tax',
  ]);
});
