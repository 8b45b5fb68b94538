import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { graphOf } from '../../server/src/graph';
import { sortTasks } from '../../server/src/graph/sort';
import { upstreamIds } from '../../server/src/graph/task-graph';
import type { Pipeline } from '../../server/src/project/pipeline';
import { checkEdges as check, edgesOf, filesOf, reasonsOf } from '../support/edges';
import { type Files, pipelineOf, problems } from '../support/fixture';

const PROCEDURE = 'CREATE PROCEDURE load.p AS INSERT t SELECT * FROM source';

test.each<[string, Record<string, string>, string[]]>([
  [
    'a creator comes before a writer, and that before a reader',
    { r: 'SELECT * FROM t', w: 'INSERT t VALUES (1)', c: 'CREATE TABLE t (a int)' },
    ['c > w', 'w > r'],
  ],
  ['two writers get no edge', { a: 'INSERT t SELECT * FROM s', b: 'INSERT t VALUES (1)' }, []],
  [
    'a creator that looks at its table is no reader',
    { c: 'CREATE TABLE t (a int) SELECT * FROM t', w: 'INSERT t VALUES (1)' },
    ['c > w'],
  ],
  [
    'reading what a later task writes gives none',
    { '1_r': 'SELECT * FROM t', '2_w': 'UPDATE t SET a = 1' },
    ['1_r > 2_w'],
  ],
  ['dropping a table fills nothing', { d: 'DROP TABLE IF EXISTS t', r: 'SELECT * FROM t' }, []],
  [
    'nor does emptying it afterwards',
    { 'g/1_w': 'INSERT t VALUES (1)', 'g/2_clean': 'TRUNCATE TABLE t', r: 'SELECT * FROM t' },
    ['g.1_w > g.2_clean', 'g.1_w > r'],
  ],
  [
    'CHANGETABLE reads its table',
    { w: 'INSERT t VALUES (1)', r: 'SELECT * FROM CHANGETABLE(CHANGES t, 0) c' },
    ['w > r'],
  ],
  [
    'a trigger fires only on its own events',
    {
      g: 'CREATE TRIGGER g ON t AFTER DELETE AS INSERT audit VALUES (1)',
      w: 'INSERT t VALUES (1)',
      r: 'SELECT * FROM audit',
    },
    [],
  ],
  ['temporary tables belong to their task', { a: 'SELECT 1 a INTO #t', b: 'SELECT * FROM #t' }, []],
  ['defining a procedure is not running it', { p: PROCEDURE, r: 'SELECT * FROM t', s: 'INSERT source VALUES (1)' }, []],
  [
    "a procedure's tables are its caller's",
    { p: PROCEDURE, c: 'EXEC load.p', r: 'SELECT * FROM t', s: 'INSERT source VALUES (1)' },
    ['p > c', 's > c', 'c > r'],
  ],
  [
    'calls are followed to any depth, recursion included',
    { p: `${PROCEDURE}; EXEC q\nGO\nCREATE PROC q AS EXEC load.p`, c: 'EXEC q', r: 'SELECT * FROM t' },
    ['p > c', 'c > r'],
  ],
  [
    'a view needs its table to exist, and its reader needs the rows',
    {
      c: 'CREATE TABLE t (a int)',
      v: 'CREATE VIEW v AS SELECT * FROM t',
      w: 'INSERT t VALUES (1)',
      r: 'SELECT * FROM v',
    },
    ['c > v', 'c > w', 'v > r', 'w > r'],
  ],
  [
    'a write through a view reaches its table',
    { v: 'CREATE VIEW v AS SELECT * FROM t', w: 'UPDATE v SET a = 1', r: 'SELECT * FROM t' },
    ['v > w', 'w > r'],
  ],
  [
    'a synonym stands for its table',
    { s: 'CREATE SYNONYM s FOR t', w: 'INSERT s VALUES (1)', r: 'SELECT * FROM t' },
    ['s > w', 'w > r'],
  ],
  [
    'a trigger fires with a write',
    {
      g: 'CREATE TRIGGER g ON t AFTER INSERT AS INSERT audit SELECT * FROM inserted',
      w: 'INSERT t VALUES (1)',
      r: 'SELECT * FROM audit',
    },
    ['g > w', 'w > r'],
  ],
  [
    "a scalar function's reads are its user's",
    {
      f: 'CREATE FUNCTION dbo.f() RETURNS int AS BEGIN RETURN (SELECT a FROM t) END',
      w: 'INSERT t VALUES (1)',
      r: 'SELECT dbo.f()',
    },
    ['f > r', 'w > r'],
  ],
  [
    'but not those of a view that is defined with it',
    {
      f: 'CREATE FUNCTION dbo.f() RETURNS int AS BEGIN RETURN (SELECT a FROM t) END',
      w: 'INSERT t VALUES (1)',
      v: 'CREATE VIEW v AS SELECT dbo.f() a',
    },
    ['f > v'],
  ],
  [
    'a database and a schema come before what lives in them',
    { t: 'USE DW\nGO\nCREATE TABLE stg.t (a int)', s: 'USE [dw]\nGO\nCREATE SCHEMA stg', d: 'CREATE DATABASE DW' },
    ['d > s', 's > t'],
  ],
  [
    "so does the database of a task's key",
    { d: 'CREATE DATABASE DW', t: '/* sqldag database: DW */ PRINT 1' },
    ['d > t'],
  ],
  [
    "a referenced table comes before its foreign key, but its rows don't",
    { child: 'CREATE TABLE c (p int REFERENCES p (id))', parent: 'CREATE TABLE p (id int)', w: 'INSERT p VALUES (1)' },
    ['parent > child', 'parent > w'],
  ],
  [
    'reads and writes add what the SQL does not show',
    { w: "/* sqldag writes: '[stg].T' */ EXEC (@sql)", r: '/* sqldag reads: [stg.t] */' },
    ['w > r'],
  ],
  [
    'data_edges: false turns them off',
    { 'sqldag.yml': 'data_edges: false', w: 'INSERT t VALUES (1)', r: 'SELECT * FROM t' },
    [],
  ],
  [
    'a task whose rule an edge would change gets none coming in',
    {
      w: 'INSERT t VALUES (1)',
      m: '/* sqldag trigger_rule: always */ INSERT u SELECT * FROM t',
      r: 'SELECT * FROM u',
    },
    ['m > r'],
  ],
  [
    "the pipeline's default rule is not a task's own",
    { 'sqldag.yml': 'defaults: {trigger_rule: none_failed}', w: 'INSERT t VALUES (1)', r: 'SELECT * FROM t' },
    ['w > r'],
  ],
  [
    'a failure handler gets none at all, nor does what follows it',
    {
      a: '',
      h: '/* sqldag {trigger_rule: one_failed, depends_on: a} */ INSERT t VALUES (1)',
      after: '/* sqldag depends_on: h */ INSERT t VALUES (1)',
      r: 'SELECT * FROM t',
    },
    ['a > h', 'h > after'],
  ],
  [
    "an edge inside a group changes the group's first and last tasks",
    {
      '1_a': '',
      '2_g/r': 'SELECT * FROM t',
      '2_g/w': 'INSERT t VALUES (1)',
      '3_z': '/* sqldag trigger_rule: none_failed */',
    },
    ['1_a > g.w', 'g.w > g.r', 'g.r > 3_z'],
  ],
])('%s', (_, tasks, expected) => check(tasks, expected));

describe('a CREATE that is guarded by IF', () => {
  const guarded = "IF SCHEMA_ID('s') IS NULL EXEC ('CREATE SCHEMA s')";
  const user = 'CREATE TABLE s.t (a int)';

  test('comes before who needs the object', () => check({ g: guarded, user }, ['g > user']));

  test("doesn't count once another has run", () => {
    check({ 'x/1_g': guarded, 'x/2_late': guarded, user }, ['x.1_g > x.2_late', 'x.1_g > user']);
  });

  test('leaves its task a reader', () => {
    const reader = "IF OBJECT_ID('t') IS NULL CREATE TABLE t (a int) SELECT * FROM t";
    const tasks = { ddl: 'CREATE TABLE t (a int)', load: 'TRUNCATE TABLE t INSERT t VALUES (1)', reader };
    check(tasks, ['ddl > load', 'load > reader']);
    expect(problems(filesOf(tasks))).toEqual([]);
  });

  test('comes after a plain one, which it would make fail', () => {
    check({ g: guarded, plain: 'CREATE SCHEMA s', user }, ['plain > g', 'plain > user']);
  });
});

describe('names', () => {
  test.each([
    ['INSERT [STG].[Orders] VALUES (1)', 'SELECT * FROM stg."orders"', true],
    ['INSERT t VALUES (1)', 'SELECT * FROM dbo.t', true],
    ['INSERT t VALUES (1)', 'SELECT * FROM stg.t', false],
    ['USE DW INSERT t VALUES (1)', 'SELECT * FROM dw..t', true],
    ['USE DW INSERT t VALUES (1)', 'USE Other SELECT * FROM t', false],
    ['/* sqldag database: DW */ INSERT t VALUES (1)', 'SELECT * FROM DW.dbo.t', true],
    ['INSERT DW.dbo.t VALUES (1)', 'SELECT * FROM far.DW.dbo.t', false],
    ['CREATE DATABASE DW\nGO\nUSE DW\nGO\nCREATE SCHEMA stg', 'CREATE TABLE stg.t (a int)', true],
  ])('%j before %j: %s', (w, r, isSame) => check({ w, r }, isSame ? ['w > r'] : []));

  test("a database that the pipeline creates is not the connection's if a task names both", () => {
    const load = 'INSERT dbo.t SELECT * FROM Staging.dbo.t';
    check({ db: 'CREATE DATABASE Staging', stage: 'INSERT Staging.dbo.t VALUES (1)', load }, [
      'db > stage',
      'stage > load',
    ]);
  });

  test.each([
    ["DROP TABLE dw.t EXEC sp_rename 'dw.t_new', 't'", true],
    ["EXEC sys.sp_rename @objname = N'[dw].[t_new]', @newname = N't', @objtype = 'OBJECT'", true],
    ['ALTER SCHEMA dw TRANSFER OBJECT::stg.t', true],
    ['PRINT 1\nRENAME OBJECT dw.t TO t_old\nRENAME OBJECT dw.t_new TO t', true],
    ["EXEC sp_rename 'dw.a', 't', 'COLUMN'", false],
  ])('%s swaps the table in: %s', (w, writes) => check({ w, r: 'SELECT * FROM dw.t' }, writes ? ['w > r'] : []));

  test('a model looks in its own schema first', () =>
    check({ c: 'SELECT 1 a INTO stg.t', m: '/* sqldag {materialize: table, schema: stg} */ SELECT * FROM t' }, [
      'c > m',
    ]));

  test('a procedure looks in its own schema first', () => {
    check(
      {
        c: 'CREATE TABLE load.t (a int)',
        p: PROCEDURE,
        x: 'EXEC load.p',
        own: 'SELECT * FROM load.t',
        dbo: 'SELECT * FROM t',
      },
      ['c > x', 'p > x', 'x > own'],
    );
  });
});

test.each([
  ['PARTITION FUNCTION f (int) AS RANGE FOR VALUES (1)', 'CREATE PARTITION SCHEME s AS PARTITION [f] ALL TO (fg)'],
  ['PARTITION FUNCTION f (int) AS RANGE FOR VALUES (1)', 'ALTER PARTITION FUNCTION f() SPLIT RANGE (2)'],
  ['PARTITION FUNCTION f (int) AS RANGE FOR VALUES (1)', 'SELECT $PARTITION.f(1)'],
  ['PARTITION SCHEME s AS PARTITION f ALL TO (fg)', 'CREATE TABLE t (a int) ON [s]([a])'],
  ['PARTITION SCHEME s AS PARTITION f ALL TO (fg)', 'CREATE INDEX i ON t (a) WITH (ONLINE = ON) ON s (a)'],
  ['PARTITION SCHEME s AS PARTITION f ALL TO (fg)', 'ALTER TABLE t ADD PRIMARY KEY (a) ON s (a)'],
  ["EXTERNAL DATA SOURCE d WITH (LOCATION = 'x')", "BULK INSERT t FROM 'a.csv' WITH (DATA_SOURCE = 'd')"],
  ["EXTERNAL DATA SOURCE d WITH (LOCATION = 'x')", "SELECT * FROM OPENROWSET(BULK 'a', DATA_SOURCE = N'd') a"],
  ['EXTERNAL FILE FORMAT f WITH (FORMAT_TYPE = PARQUET)', 'CREATE EXTERNAL TABLE t (a int) WITH (FILE_FORMAT = f)'],
  ["DATABASE SCOPED CREDENTIAL c WITH IDENTITY = 'x'", 'CREATE EXTERNAL DATA SOURCE d WITH (CREDENTIAL = c)'],
])('CREATE %s comes before %s', (created, user) =>
  check({ c: `CREATE ${created}`, user, table: 'CREATE INDEX j ON s (a) SELECT * FROM f, d, c' }, ['c > user']),
);

describe('templates', () => {
  const writers = {
    'sqldag.yml': 'params: {flag: false, suffix: a, tables: [t_a, t_b]}',
    a: 'INSERT t_a VALUES (1)',
    b: 'INSERT t_b VALUES (1)',
  };

  test.each([
    ['SELECT * FROM {% if params.flag %}t_a{% else %}t_b{% endif %}', ['a', 'b']],
    ["SELECT * FROM {{ 't_a' if var.value.x else 't_b' }}", ['a', 'b']],
    ['{% set on = false %}{% if on %}SELECT * FROM t_a{% endif %}', ['a']],
    ['SELECT * FROM t_{{ params.suffix }}', ['a', 'b']],
    ['{% for t in params.tables %}SELECT * FROM {{ t | ident }} {% endfor %}', ['a', 'b']],
    ['{% macro from(t) %}FROM {{ t }}{% endmacro %}SELECT * {{ from("t_b") }}', ['b']],
    ['SELECT * FROM t_c{{ ds_nodash }}', []],
    ["SELECT * FROM t_a WHERE x LIKE '{%' UNION SELECT * FROM t_b", ['a', 'b']],
  ])('%s reads what %j write', (r, sources) =>
    check(
      { ...writers, r },
      sources.map((id) => `${id} > r`),
    ),
  );

  test("an edge's reason names the table and points at the line, in an include too", () => {
    const files = filesOf({
      p: PROCEDURE,
      extract: 'INSERT [Source] VALUES (1)',
      c: "{% include '_i.sql' %}",
      _i: 'EXEC load.p',
    });
    expect(reasonsOf(files, 'extract', 'c')).toEqual([
      {
        kind: 'data',
        text: 'reads dbo.Source through load.p, written by extract',
        file: '_i.sql',
        span: { start: 5, end: 11 },
      },
    ]);
  });
});

describe('a cycle of tables', () => {
  const tasks = { a: 'INSERT x SELECT * FROM y', b: 'INSERT y SELECT * FROM x', c: 'SELECT * FROM y' };

  test('is an error with each reason; all of its data edges are left out, and the others stay', () => {
    const [found, ...others] = checkPipeline(pipelineOf(filesOf(tasks)));
    expect([found.code, found.severity, others]).toEqual(['data-cycle', 'error', []]);
    expect(found.message).toContain('a → b: reads dbo.x, written by a');
    expect(found.message).toContain('b → a: reads dbo.y, written by b');
    check(tasks, ['b > c']);
  });

  test('is mended by saying which comes first', () => {
    expect(problems(filesOf({ ...tasks, 'sqldag.yml': 'flow: [a >> b]' }))).toEqual([]);
  });
});

describe('for any tasks', () => {
  const table = fc.constantFrom('t', 'u', 'v', 'w');
  const statement = fc
    .tuple(
      fc.constantFrom(
        'SELECT * FROM $',
        'SELECT * FROM $',
        'INSERT $ VALUES (1)',
        'CREATE TABLE $ (a int)',
        'DELETE $',
      ),
      table,
    )
    .map(([form, name]) => form.replace('$', name));
  const path = fc
    .array(fc.constantFrom('1_a', '2_b', 'c', 'd', 'e'), { minLength: 1, maxLength: 3 })
    .map((parts) => `${parts.join('/')}t.sql`);
  const pipelines = fc.dictionary(
    path,
    fc.array(statement, { maxLength: 3 }).map((all) => all.join('\n')),
    { minKeys: 2, maxKeys: 10 },
  );
  const holds = (property: (files: Files) => void) =>
    fc.assert(fc.property(pipelines, property), { seed: 1, numRuns: 300 });
  const ancestors = (pipeline: Pipeline) => {
    const upstream = upstreamIds(pipeline);
    return [...upstream].map(([id, direct]) => {
      const all = new Set(direct);
      for (const source of all) for (const further of upstream.get(source) ?? []) all.add(further);
      return [id, [...all].sort()];
    });
  };

  test('no cycle survives', () =>
    holds((files) => {
      const { tasks, links } = graphOf(pipelineOf(files));
      expect(sortTasks([...tasks.keys()], links).cycles).toEqual([]);
    }));

  test('the graph depends on neither the order of the files nor the names that sort them', () =>
    holds((files) => {
      const mirrored = (text: string) => text.replace(/\b[ce](?=t?\b)/g, (letter) => (letter === 'c' ? 'e' : 'c'));
      const renamed = Object.entries(files).map(([name, sql]) => [mirrored(name), sql]);
      expect(
        edgesOf(pipelineOf(Object.fromEntries(renamed.reverse())))
          .map(mirrored)
          .sort(),
      ).toEqual(edgesOf(pipelineOf(files)));
    }));

  test('dropping implied edges keeps what reaches what', () =>
    holds((files) => {
      // Under this rule no edge is dropped.
      const whole = pipelineOf({ ...files, 'sqldag.yml': 'defaults: {trigger_rule: none_failed}' });
      expect(ancestors(pipelineOf(files))).toEqual(ancestors(whole));
    }));
});
