import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { isError } from '../../server/src/base/diagnostic';
import { upstreamReasons } from '../../server/src/graph/task-graph';
import { checkEdges, edgesOf, filesOf } from '../support/edges';
import { pipelineOf, problems } from '../support/fixture';

const PARAMS = `params:
  db: DW
  year: 2024
  target: {db: DW, schema: dw}
  t: {type: string, enum: [Box, Crate], default: Box}
  s: {type: string, enum: [stg, dw], default: stg}
  all: {type: array, items: {enum: [Box, Crate]}, default: [Box]}
allow: [unused-param, unescaped-param, unknown-tables, cannot-preview, no-logical-date]`;
const insert = (name: string) => `INSERT ${name} SELECT * FROM src.Feed`;
const select = (name: string) => `SELECT * FROM ${name}`;
const on = (conn: string, sql: string) => `/* sqldag conn_id: ${conn} */ ${sql}`;

describe('names that may be one table', () => {
  test.each([
    [insert('dw.t'), select('DW.dw.t'), 'reads DW.dw.t, which may be dw.t, written by w'],
    [`USE DW ${insert('dw.t')}`, select('dw.t'), 'reads dw.t, which may be dw.t in DW, written by w'],
    [
      insert('t'),
      `/* sqldag database: DW */ ${select('t')}`,
      "reads dbo.t, which may be dbo.t in the connection's database, written by w",
    ],
    [insert('dw.t'), on('bi', select('dw.t')), 'reads dw.t, which may be dw.t on mssql_default, written by w'],
    [on('far', insert('dw.t')), select('FAR.DW.dw.t'), 'reads FAR.DW.dw.t, which may be dw.t on far, written by w'],
    [insert('{{ var.value.a }}.dw.t'), select('[{{var.value.a}}].dw.t'), 'reads ….dw.t, which may be written by w'],
    [insert('{{ var.value.a }}.dw.t'), select('DW.dw.t'), 'reads DW.dw.t, which may be ….dw.t, written by w'],
    [insert('{{ var.value.a }}.t'), select('dw.t'), 'reads dw.t, which may be ….t, written by w'],
    [`USE {{ var.value.a }} ${insert('dw.t')}`, select('DW.dw.t'), 'reads DW.dw.t, which may be dw.t, written by w'],
    [insert('{{ params.db }}.dw.t'), select('Live.dw.t'), 'reads Live.dw.t, which may be ….dw.t, written by w'],
    [insert('{{ params.target.db }}.dw.t'), select('Live.dw.t'), 'reads Live.dw.t, which may be ….dw.t, written by w'],
    [insert("{{ var.value.a ~ '.dw.t' }}"), select('dw.t'), 'reads dw.t, which may be ….dw.t, written by w'],
    [insert('dw.t_{{ params.year }}'), select('dw.t_2025'), 'reads dw.t_2025, which may be dw.t_…, written by w'],
    [insert('dw.t_20250101'), select('dw.t_{{ ds_nodash }}'), 'reads dw.t_…, which may be dw.t_20250101, written by w'],
    [insert('{{ var.value.a }}'), select('{{ var.value.a }}'), 'reads …, which may be written by w'],
    [insert('{{ params.s }}.{{ params.t | ident }}'), select('dw.Crate'), 'reads dw.Crate, which may be written by w'],
    [insert('dw.Crate'), select('dw.{{ params.t }}'), 'reads dw.Crate, or may do so, written by w'],
    [
      `{% for t in params.all %}${insert('dw.{{ t }}')} {% endfor %}`,
      select('dw.Crate'),
      'reads dw.Crate, which may be written by w',
    ],
    ['USE DW CREATE TABLE dw.t (a int)', insert('dw.t'), 'writes dw.t, which may be dw.t in DW, created by w'],
    ['USE DW\nGO\nCREATE SCHEMA dw', 'CREATE TABLE dw.t (a int)', 'needs the schema dw, or may do so, created by w'],
  ])('%j before %j', (w, r, reason) => {
    const files = filesOf({ 'sqldag.yml': PARAMS, w, r, other: select('other.Thing') });
    expect(edgesOf(pipelineOf(files))).toEqual(['w > r']);
    expect(upstreamReasons(pipelineOf(files)).get('r').get('w')[0].text).toBe(reason);
    expect(problems(files)).toEqual([]);
  });

  test.each([
    [insert('A.dw.t'), select('B.dw.t')],
    [insert('{{ var.value.a }}.dw.t'), select('{{ var.value.a }}.dw.u')],
    [insert('{{ var.value.a }}.stg.t'), select('dw.t')],
    [insert('dw.{{ params.t }}'), select('dw.Pallet')],
    [insert('dw.t_{{ ds_nodash }}'), select('dw.u_{{ ds_nodash }}')],
    [insert('{{ var.value.a }}'), select('dw.t')],
    [`/* sqldag params: {own: a} */ ${insert('dw.{{ params.own }}')}`, select('dw.b')],
    [`/* sqldag writes: dw.a */ ${insert('dw.{{ var.value.a }}')}`, select('dw.b')],
  ])('%j and %j differ', (w, r) => checkEdges({ 'sqldag.yml': PARAMS, w, r }, []));

  test('two that may each be a third are not one', () =>
    checkEdges({ w: insert('A.dw.t'), r: select('B.dw.t'), bare: select('dw.t') }, ['w > bare']));

  test('a definition that may be the one meant is followed', () =>
    checkEdges({ p: `USE DW\nGO\nCREATE PROC etl.p AS ${insert('dw.t')}`, call: 'EXEC etl.p', r: select('dw.t') }, [
      'p > call',
      'call > r',
    ]));

  test.each([
    ['connections: crm', on('crm', select('dw.t'))],
    ['databases: [source]', select('Source.dw.t')],
    ['tables: dw.T', select('Source.dw.t')],
    ['tables: dw.T', select('dw.{{ var.value.a }}')],
  ])('the manifest can say that they differ: %s', (distinct, r) => {
    const tasks = { w: insert('dw.t'), r, sure: select('dw.t') };
    checkEdges(tasks, ['w > r', 'w > sure']);
    checkEdges({ ...tasks, 'sqldag.yml': `distinct: {${distinct}}` }, ['w > sure']);
  });

  test('a guess yields to a sure edge, in silence', () => {
    const tasks = { a: 'INSERT x SELECT * FROM Source.dbo.y', b: 'INSERT y SELECT * FROM x' };
    checkEdges(tasks, ['a > b']);
    expect(problems(filesOf(tasks))).toEqual([]);
  });

  test('names that are written alike come before those that may only match', () =>
    checkEdges(
      {
        a: 'INSERT {{ var.value.stage }}.dbo.t SELECT * FROM {{ var.value.source }}.dbo.t',
        b: 'INSERT {{ var.value.dw }}.dbo.t SELECT * FROM {{ var.value.stage }}.dbo.t',
      },
      ['a > b'],
    ));

  test('guesses that would make a cycle are left out, with a warning', () => {
    const tasks = { a: 'INSERT x SELECT * FROM DW.dbo.y', b: 'INSERT y SELECT * FROM DW.dbo.x' };
    checkEdges(tasks, []);
    expect(problems(filesOf(tasks))).toEqual(['a.sql: missing-edge: DW.dbo.y', 'b.sql: missing-edge: DW.dbo.x']);
  });

  test('no guess brings back what a reported cycle left out', () =>
    checkEdges({ a: 'INSERT x SELECT * FROM y', b: 'INSERT y SELECT * FROM x, DW..x' }, []));

  test('too many pairs are refused, but not as many tables that are known to differ', () => {
    const many = (sql: (index: number) => string) =>
      problems(Object.fromEntries(Array.from({ length: 700 }, (_, index) => [`t${index}.sql`, sql(index)])));
    expect(many((index) => on(`c${index}`, select('t')))).toEqual(['sqldag.yml: too-many-uses: ']);
    expect(many((index) => select(`db${index}..t`))).toEqual([]);
  });

  test('no guess adds an error', () => {
    const name = fc.constantFrom('t', 'u', 'A..t', 'A..u', '{{ var.value.d }}..t', 'dbo.{{ var.value.t }}');
    const form = fc.constantFrom(
      'SELECT * FROM $;',
      'INSERT $ VALUES (1);',
      'TRUNCATE TABLE $;',
      'CREATE TABLE $ (a int);',
    );
    const header = fc.constantFrom(
      '',
      '',
      'conn_id: b',
      'trigger_rule: all_done',
      'trigger_rule: none_failed',
      'depends_on: fork',
    );
    const task = fc
      .tuple(header, fc.array(fc.tuple(form, name), { maxLength: 3 }))
      .map(
        ([keys, statements]) =>
          `/* sqldag ${keys} */ ${statements.map(([sql, table]) => sql.replace('$', table)).join('\n')}`,
      );
    const errors = (tasks, manifest) =>
      checkPipeline(
        pipelineOf(
          filesOf({
            ...tasks,
            fork: '/* sqldag branch: {if_true: a, if_false: b} */ SELECT 1',
            'sqldag.yml': manifest,
          }),
        ),
      )
        .filter(isError)
        .map(({ code }) => code);
    const property = fc.property(fc.record({ a: task, b: task, c: task, d: task, e: task }), (tasks) => {
      const without = errors(tasks, 'distinct: {tables: [t, u], connections: b}');
      expect(errors(tasks, '').filter((code) => !without.includes(code))).toEqual([]);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('foreign keys', () => {
  const ddl = (actions = '') =>
    `CREATE TABLE parent (id int) CREATE TABLE child (p int, CONSTRAINT k FOREIGN KEY (p) REFERENCES parent (id) ${actions})`;
  const between = (tasks: Record<string, string>) =>
    edgesOf(pipelineOf(filesOf(tasks))).filter((edge) => !edge.startsWith('ddl'));

  test.each([
    [insert('parent'), insert('child'), ['p > c']],
    ['MERGE parent USING s ON 1 = 1 WHEN MATCHED THEN DELETE;', 'UPDATE child SET p = 1', ['p > c']],
    ['DELETE parent', 'TRUNCATE TABLE child', ['c > p']],
    [`DELETE parent ${insert('parent')}`, 'DELETE child', ['c > p']],
    [`DELETE parent ${insert('parent')}`, `DELETE child ${insert('child')}`, ['p > c']],
    [insert('DW..parent'), insert('DW..child'), ['p > c']],
    ['DELETE parent WHERE old = 1', 'DELETE child WHERE p IN (SELECT id FROM parent WHERE old = 1)', ['c > p']],
    ['UPDATE parent SET a = 1', insert('child'), []],
    ['INSERT parent SELECT * FROM child', insert('child'), ['c > p']],
  ])('%j and %j: %j', (p, c, expected) => expect(between({ ddl: ddl(), p, c })).toEqual(expected));

  test('one that is added later counts', () =>
    expect(
      between({
        ddl: 'ALTER TABLE child WITH CHECK ADD FOREIGN KEY (p) REFERENCES parent',
        p: insert('parent'),
        c: insert('child'),
      }),
    ).toEqual(['p > c']));

  test('keys that make a cycle give no edge and no problem', () => {
    const tasks = {
      ddl: `${ddl()} ALTER TABLE parent ADD c int REFERENCES child`,
      p: insert('parent'),
      c: insert('child'),
    };
    expect([between(tasks), problems(filesOf(tasks))]).toEqual([[], []]);
  });

  test.each([
    ['ON DELETE CASCADE', 'DELETE parent', true],
    ['ON UPDATE NO ACTION ON DELETE SET NULL', 'DELETE parent', true],
    ['ON DELETE NO ACTION ON UPDATE CASCADE', 'UPDATE parent SET id = 2', true],
    ['ON DELETE CASCADE', 'UPDATE parent SET id = 2', false],
    ['ON DELETE CASCADE', insert('parent'), false],
    ['', 'DELETE parent', false],
  ])('%j: a reader of the child waits for %j: %s', (actions, w, waits) =>
    expect(between({ ddl: ddl(actions), w, r: select('child') })).toEqual(waits ? ['w > r'] : []),
  );

  test('a cascade goes on to grandchildren and their triggers', () => {
    const more = `CREATE TABLE leaf (c int REFERENCES child ON DELETE CASCADE)\nGO\nCREATE TRIGGER g ON leaf AFTER DELETE AS ${insert('audit')}`;
    expect(between({ ddl: `${ddl('ON DELETE CASCADE')} ${more}`, w: 'DELETE parent', r: select('audit') })).toEqual([
      'w > r',
    ]);
  });
});

test.each([
  'CREATE TABLE t (a int) WITH (SYSTEM_VERSIONING = ON (HISTORY_TABLE = old.t))',
  'ALTER TABLE t SET (SYSTEM_VERSIONING = ON (HISTORY_TABLE = [old].[t], DATA_CONSISTENCY_CHECK = ON))',
])('a change of a temporal table fills its history: %s', (ddl) => {
  const pipeline = pipelineOf(filesOf({ 'a/1_ddl': ddl, 'a/2_w': 'UPDATE t SET a = 1', r: select('old.t') }));
  expect(upstreamReasons(pipeline).get('r').get('a.2_w')[0].text).toBe(
    'reads old.t, which may be written through dbo.t by 2_w',
  );
});

test('a write through a view of several tables may reach each', () =>
  checkEdges({ v: 'CREATE VIEW v AS SELECT * FROM t JOIN u ON 1 = 1', w: 'UPDATE v SET a = 1', r: select('u') }, [
    'v > w',
    'w > r',
  ]));
