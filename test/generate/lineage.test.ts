// What is generated for OpenLineage. test/airflow/openlineage.test.ts has the real provider report it.
import { expect, test } from 'vitest';
import { generateFiles } from '../../server/src/airflow/dag/files';
import { type Files, pipelineOf } from '../support/fixture';

const linesOf = (files: Files) => generateFiles(pipelineOf(files)).get('demo_sql/_sqldag_lineage.jsonl');

/** Of the task `a`: `<` before an input, `>` before an output, and each column with its sources. */
function reported(sql: string, others: Files = {}): string[] {
  const records = linesOf({ 'a.sql': sql, ...others })
    ?.trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const { inputs = [], outputs = [] } = records?.find(({ task }) => task === 'a') ?? {};
  const names = inputs.map((table) => table.filter(Boolean).join('.'));
  return [
    ...names.map((name) => `< ${name}`),
    ...outputs.flatMap(({ table, columns }) => [
      `> ${table.filter(Boolean).join('.')}`,
      ...Object.entries(columns).map(([to, from]) => `${to} = ${from.map(([at, name]) => `${names[at]}.${name}`)}`),
    ]),
  ];
}

const COPY = 'INSERT dw.T (n) SELECT m FROM stg.S';

test.each([
  [
    'temporary tables are followed',
    'SELECT m INTO #w FROM stg.S; DECLARE @t TABLE (k int); INSERT @t SELECT m FROM #w; SELECT k INTO ##g FROM @t; INSERT dw.T (n, c) SELECT k, 1 FROM ##g',
  ],
  [
    'so is dynamic SQL that literals spell',
    `DECLARE @s nvarchar(99) = 'INSERT dw.T (n) '; SET @s += 'SELECT m FROM stg.S'; EXEC (@s)`,
  ],
  ['every branch counts', `{% if params.get('x') %}${COPY}{% endif %}`],
  ["the task's database is left to the run", `/* sqldag\ndatabase: "{{ var.value.db }}"\n*/\n${COPY}`],
  [
    "the server's views and linked servers are left out",
    `${COPY} WHERE EXISTS (SELECT 1 FROM sys.tables) AND EXISTS (SELECT 1 FROM Far.D.s.T)`,
  ],
  ['as is a name that a run puts together', `${COPY}; DELETE dw.T_{{ ds_nodash }}`],
])('%s', (_, sql) => expect(reported(sql)).toEqual(['< stg.S', '> dw.T', 'n = stg.S.m']));

test('names are spelt as they are created, with a database where it is another', () => {
  const ddl = {
    'ddl.sql': 'CREATE TABLE Dw.Totals (Total int)\nGO\nCREATE PROC p AS INSERT dw.TOTALS SELECT m FROM Old..S',
  };
  expect(reported('EXEC p', ddl)).toEqual(['< Old.dbo.S', '> Dw.Totals', 'Total = Old.dbo.S.m']);
  expect(reported('CREATE DATABASE Own\nGO\nUSE Own\nDELETE T')).toEqual(['> Own.dbo.T']);
});

test('a model writes its own table, and none of those that rebuild it', () => {
  expect(reported('/* sqldag\nmaterialize: table\n*/\nSELECT m AS n FROM stg.S')).toEqual([
    '< stg.S',
    '> dbo.a',
    'n = stg.S.m',
  ]);
});

test('a large pipeline has columns only on request, and any can do without', () => {
  const many = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`t${n}.sql`, '']));
  expect(reported(COPY, many)).toEqual(['< stg.S', '> dw.T']);
  expect(reported(COPY, { ...many, 'sqldag.yml': 'openlineage: columns' })).toContain('n = stg.S.m');
  expect(linesOf({ 'a.sql': COPY, 'sqldag.yml': 'openlineage: none' })).toBeUndefined();
});
