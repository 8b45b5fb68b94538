import { describe, expect, test } from 'vitest';
import { completions, definition, fileOutline, hover, references } from '../../server/src/ide';
import { edited, fixture, places } from '../support/fixture';

const DEPLOY = `CREATE TABLE stg.Orders (id int)
CREATE TABLE [dw].[Order Lines] (id int)
GO
CREATE PROCEDURE load.orders AS INSERT stg.Orders SELECT * FROM Shop.dbo.Source`;

test('hovering a table says who creates, writes and reads it, and lists its columns', () => {
  const { snapshot, cursor } = fixture({
    'deploy.sql': DEPLOY,
    'load.sql': 'EXEC load.orders',
    'g/a.sql': 'SELECT * FROM [STG].ord$0ers',
  });
  expect(
    hover(snapshot, cursor)
      ?.markdown.replace(/```\w*\n?|\\/g, '')
      .trim()
      .split(/\n+/),
  ).toEqual([
    'table stg.Orders',
    '**Created by** deploy',
    '**Written by** load (through load.orders)',
    '**Read by** g.a',
    'On mssql_default.',
    'id int NULL',
  ]);
});

test.each([
  { 'deploy.sql': 'CREATE TABLE [|stg.t|] (id int)', 'a.sql': 'UPDATE x SET id = 1 FROM stg.t$0 AS x' },
  { 'deploy.sql': 'CREATE PROC [|p|] AS PRINT 1', 'a.sql': '{% if false %}EXEC dbo.p$0{% endif %}' },
  { 'deploy.sql': 'CREATE VIEW [|v_1|] AS SELECT 1 a', 'a.sql': 'SELECT * FROM v$0_{{ 1 }} WHERE' },
  {
    'model.sql': '[||]/* sqldag materialize: table */ SELECT 1 a',
    'a.sql': '/* sqldag jinja: false */ SELECT * FROM mod$0el',
  },
])('goes to the CREATE in %j', (marked) => {
  const { pipeline, cursor, spans } = fixture(marked);
  expect(places(definition(pipeline, cursor)?.targets ?? [])).toEqual(places(spans));
});

test('finds the uses of a table, in procedures, includes and headers too', () => {
  const { pipeline, cursor, spans } = fixture({
    'deploy.sql': 'CREATE TABLE t$0 (id int)\nGO\nCREATE PROC p AS DELETE [|dbo.T|]',
    'a.sql': "{% include '_p.sql' %} SELECT 't' FROM other.t",
    'b.sql': "/* sqldag reads: [ [|t|] ] */{% include '_p.sql' %}",
    '_p.sql': 'SELECT * FROM [|t|]',
  });
  expect(places(references(pipeline, cursor, false))).toEqual(places(spans));
});

describe('completion', () => {
  function complete(marked: string) {
    const { snapshot, cursor, files } = fixture({ 'deploy.sql': DEPLOY, 'a.sql': marked });
    const { span, items = [] } = completions(snapshot, cursor) ?? {};
    return items.map(({ label }) => edited(files, [{ file: 'a.sql', span, text: label }])['a.sql']);
  }

  test.each([
    ['SELECT * FROM $0', 'SELECT * FROM #'],
    ['SELECT {{ 1 }} FROM a JOIN stg.Or$0 ON 1 = 1', 'SELECT {{ 1 }} FROM a JOIN # ON 1 = 1'],
    ['/* sqldag jinja: false */ TRUNCATE TABLE [st$0', '/* sqldag jinja: false */ TRUNCATE TABLE #'],
  ])('%j offers the tables, quoted as they need', (marked, shape) => {
    const own = complete(marked).filter((text) => !text.includes('dbo.a'));
    expect(own).toEqual(['stg.Orders', 'dw.[Order Lines]', 'Shop.dbo.Source'].map((name) => shape.replace('#', name)));
  });

  test('EXEC offers the procedures', () => expect(complete('EXEC lo$0')).toEqual(['EXEC load.orders']));

  test('a name in the current database needs no third part', () => {
    expect(complete('USE Shop SELECT * FROM $0')).toContain('USE Shop SELECT * FROM dbo.Source');
  });

  test.each(['SELECT $0', "PRINT 'FROM $0'", '/* sqldag conn_id: other */ SELECT * FROM $0'])(
    '%j offers none',
    (marked) => {
      expect(complete(marked)).toEqual([]);
    },
  );
});

test('the outline has each batch and statement, in every branch, with tags as they are written', () => {
  const sql =
    '/* sqldag retries: 1 */\n{% if false %}TRUNCATE TABLE t_{{ params.x }}{% endif %}\nEXEC p\nGO\nCREATE VIEW v AS SELECT 1 a\nGO\nSELECT {{ 1 }}, {{ 2 }}';
  const batches = fileOutline(fixture({ 'a.sql': sql }).pipeline, 'a.sql');
  expect(batches.map(({ statements }) => statements.map(({ label }) => label))).toEqual([
    ['TRUNCATE TABLE t_{{ params.x }}', 'EXEC p'],
    ['CREATE VIEW v'],
    ['SELECT {{ 1 }}, {{ 2 }}'],
  ]);
});
