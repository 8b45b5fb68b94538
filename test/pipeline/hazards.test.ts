import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { prepareRun } from '../../server/src/analysis/prepare';
import { edited, type Files, pipelineOf, problems, RUN } from '../support/fixture';

const rule = (name: string, after: string, sql = '') =>
  `/* sqldag {trigger_rule: ${name}, depends_on: [${after}]} */ ${sql}`;

function fixed(files: Files): Files {
  const mended = edited(files, checkPipeline(pipelineOf(files))[0].fixes?.[0].edits ?? []);
  expect(problems(mended)).toEqual([]);
  return mended;
}

describe('tasks that can overlap', () => {
  test.each([
    ['TRUNCATE TABLE t', 'INSERT t VALUES (1)', ['a.sql: table-conflict: t']],
    ['DROP TABLE IF EXISTS t', 'CREATE TABLE t (a int)', ['a.sql: table-conflict: t']],
    ['{% if run_id %}{% else %}TRUNCATE TABLE t{% endif %}', 'DELETE t', ['a.sql: table-conflict: t']],
    ['UPDATE t SET a = 1', 'INSERT t VALUES (1)', ['a.sql: overlapping-writes: t']],
    ['UPDATE t SET a = 1', 'DELETE t', ['a.sql: overlapping-writes: t']],
    ['DROP TABLE IF EXISTS t', 'SELECT * FROM t', ['a.sql: overlapping-writes: t']],
    ['INSERT t VALUES (1)', 'INSERT t VALUES (2)', []],
    ['TRUNCATE TABLE t', '/* sqldag depends_on: a */ INSERT t VALUES (1)', []],
    ['TRUNCATE TABLE t', '/* sqldag conn_id: other */ INSERT t VALUES (1)', []],
    ['/* sqldag allow: table-conflict */ TRUNCATE TABLE t', 'INSERT t VALUES (1)', []],
  ])('%j beside %j', (a, b, expected) => expect(problems({ 'a.sql': a, 'b.sql': b })).toEqual(expected));

  test('a reader that follows the one writer hides none that does not', () => {
    const files = {
      'sqldag.yml': 'data_edges: false',
      'a.sql': 'TRUNCATE TABLE t',
      'b.sql': '/* sqldag depends_on: a */ SELECT * FROM t',
    };
    expect(problems(files)).toEqual([]);
    expect(problems({ ...files, 'c.sql': 'SELECT * FROM t' })).toEqual(['c.sql: missing-edge: t']);
  });

  test('one message names the procedure, the other task and every table', () => {
    const files = {
      'p.sql': 'CREATE PROC p AS TRUNCATE TABLE t TRUNCATE TABLE u',
      'a.sql': 'EXEC p',
      'b.sql': 'INSERT t SELECT 1 INSERT u SELECT 1',
    };
    expect(checkPipeline(pipelineOf(files))[0].message).toContain(
      'a truncates dbo.t through dbo.p while b may write it, since neither waits for the other. The same goes for dbo.u.',
    );
  });

  test.each([
    ['always', 'a', ['z.sql: table-conflict: t']],
    ['one_success', 'a, b', ['z.sql: table-conflict: t']],
    ['one_success', 'b, c', []],
  ])('%s after %s, where a runs before c', (name, after, expected) => {
    const files = {
      'a.sql': 'INSERT t VALUES (1)',
      'b.sql': after === 'b, c' ? rule('all_success', 'a') : '',
      'c.sql': rule('all_success', 'a'),
    };
    expect(
      problems({ ...files, 'z.sql': rule(name, after, 'TRUNCATE TABLE t'), 'sqldag.yml': 'allow: hidden-failure' }),
    ).toEqual(expected);
  });

  test("a handler doesn't overlap a task that the same failure stops, but does one that it may not", () => {
    const files = { 'load.sql': '', 'ok.sql': rule('all_success', 'load', 'UPDATE t SET a = 1'), 'other.sql': '' };
    expect(problems({ ...files, 'fail.sql': rule('one_failed', 'load', 'UPDATE t SET a = 0') })).toEqual([]);
    expect(problems({ ...files, 'fail.sql': rule('one_failed', 'load, other', 'UPDATE t SET a = 0') })).toContain(
      'fail.sql: overlapping-writes: t',
    );
  });
});

test.each<[Files, string[]]>([
  [
    { '1_a.sql': 'SELECT * FROM t JOIN u ON 1 = 1', '2_b.sql': 'CREATE TABLE t (a int) CREATE TABLE u (a int)' },
    ['1_a.sql: used-before-created: t'],
  ],
  [{ '1_a.sql': 'EXEC p', '2_b.sql': 'CREATE PROC p AS PRINT 1' }, ['1_a.sql: used-before-created: p']],
  [
    { 'a.sql': 'SELECT * FROM t', 'b.sql': 'CREATE TABLE t (a int)', 'sqldag.yml': 'data_edges: false' },
    ['a.sql: used-before-created: t'],
  ],
  [{ '1_a.sql': "DROP TABLE IF EXISTS t IF OBJECT_ID('t') > 0 DELETE t", '2_b.sql': 'CREATE TABLE t (a int)' }, []],
  [{ '1_a.sql': 'CREATE PROC p AS SELECT * FROM t', '2_b.sql': 'CREATE TABLE t (a int)' }, []],
])('an object used before it is created: %j', (files, expected) => expect(problems(files)).toEqual(expected));

describe('a CATCH', () => {
  const attempt = (handler: string) => `BEGIN TRY\n  DELETE t\nEND TRY\nBEGIN CATCH\n  ${handler}\nEND CATCH`;

  test.each([
    ['PRINT ERROR_MESSAGE();', 'PRINT ERROR_MESSAGE();\n    THROW;'],
    ['SELECT ERROR_MESSAGE() THROW', 'SELECT ERROR_MESSAGE() THROW\n    ;THROW;'],
    ['ROLLBACK TRANSACTION', 'ROLLBACK TRANSACTION\n    ;THROW;'],
    ["RAISERROR ('failed', 10, 1) -- note;", "RAISERROR ('failed', 10, 1) -- note;\n    ;THROW;"],
  ])('with only %s swallows the error, until its fix throws it', (handler, mended) => {
    expect(problems({ 'a.sql': attempt(handler) })).toEqual(['a.sql: swallowed-error: BEGIN CATCH']);
    expect(fixed({ 'a.sql': attempt(handler) })['a.sql']).toBe(attempt(mended));
  });

  test.each([
    attempt('THROW'),
    `${attempt('GOTO failed')}\nRETURN\nfailed: RAISERROR ('failed', 16, 1)`,
    attempt("RAISERROR ('failed', 16, 1)"),
    `DECLARE @failed bit ${attempt('SET @failed = 1')}\nIF @failed = 1 THROW 50000, 'failed', 1`,
    `CREATE PROC again AS THROW 50000, 'failed', 1\nGO\n${attempt('EXEC again')}`,
  ])('%j reports the error', (sql) => expect(problems({ 'a.sql': sql })).toEqual([]));

  test('that returns a code counts only if every caller keeps it', () => {
    const procedure = { 'p.sql': `CREATE PROC p AS ${attempt('RETURN -1')}` };
    expect(problems({ ...procedure, 'a.sql': 'EXEC p' })).toEqual(['p.sql: swallowed-error: BEGIN CATCH']);
    expect(problems({ ...procedure, 'a.sql': 'DECLARE @code int EXEC @code = p' })).toEqual([]);
  });

  test('is not excused by a logger that throws only at a wrong argument', () => {
    const logger = "CREATE PROC note @m int AS IF @m IS NULL THROW 50000, 'no message', 1";
    expect(problems({ 'p.sql': logger, 'a.sql': attempt('EXEC note 1') })).toEqual([
      'a.sql: swallowed-error: BEGIN CATCH',
    ]);
  });

  test('is reported once in a file that has many', () => {
    const withCatches = (count: number) =>
      checkPipeline(pipelineOf({ 'a.sql': `${attempt('PRINT 1')}\n`.repeat(count) }));
    expect(withCatches(3)).toHaveLength(3);
    expect(withCatches(4).map(({ message }) => message)).toEqual([
      expect.stringContaining('This file has 3 more like it.'),
    ]);
  });

  test('in a procedure that no task calls counts only if that loads a table', () => {
    const defining = (sql: string) => ({ 'p.sql': `CREATE PROC p AS ${sql} ${attempt('PRINT 1')}` });
    expect(problems(defining(''))).toEqual([]);
    expect(problems(defining('INSERT t SELECT * FROM s'))).toEqual(['p.sql: swallowed-error: BEGIN CATCH']);
  });

  test('in a procedure is reported where it is written', () => {
    expect(problems({ 'p.sql': `CREATE PROC p AS ${attempt('PRINT 1')}`, 'a.sql': 'EXEC p' })).toEqual([
      'p.sql: swallowed-error: BEGIN CATCH',
    ]);
  });
});

describe('a failed run that can end as a success', () => {
  test.each<[Files, string[]]>([
    [{ 'z.sql': rule('one_failed', 'b') }, ['z.sql: hidden-failure: one_failed']],
    [{ 'z.sql': rule('all_done', 'b') }, ['z.sql: hidden-failure: all_done']],
    [{ 'z.sql': rule('all_done', 'b'), 'zz.sql': rule('all_success', 'z') }, ['z.sql: hidden-failure: all_done']],
    [{ 'c.sql': '', 'z.sql': rule('one_success', 'b, c') }, ['z.sql: hidden-failure: one_success']],
    [{ 'z.sql': rule('one_failed', 'b'), 'end.sql': rule('all_success', 'b') }, []],
    [{ 'z.sql': rule('all_done', 'b'), 'end.sql': rule('all_success', 'b, z') }, []],
    [{ 'z.sql': rule('none_failed_min_one_success', 'b') }, []],
    [{ 'z.sql': rule('one_success', 'b') }, []],
    [
      {
        'fail.sql': rule('one_failed', 'b'),
        'end.sql': rule('all_success', 'b'),
        'z.sql': rule('all_success', 'end, fail'),
      },
      ['z.sql: hidden-failure: all_success'],
    ],
    [{ 'z.sql': rule('one_failed', 'b', 'EXEC p'), 'a.sql': "CREATE PROC p AS THROW 50000, 'Failed', 1" }, []],
    [
      { 'z.sql': rule('one_failed', 'b', "IF 1 = 2 RETURN; THROW 50000, 'Failed', 1") },
      ['z.sql: hidden-failure: one_failed'],
    ],
    [
      { 'z.sql': rule('one_failed', 'b', "BEGIN TRY THROW 50000, 'x', 1 END TRY BEGIN CATCH END CATCH") },
      ['z.sql: hidden-failure: one_failed', 'z.sql: swallowed-error: BEGIN CATCH'],
    ],
    [{ 'z.sql': rule('one_failed', 'b', "THROW 50000, 'The load failed', 1") }, []],
    [
      { 'z.sql': rule('one_failed', 'b', "IF 1 = 2 THROW 50000, 'The load failed', 1") },
      ['z.sql: hidden-failure: one_failed'],
    ],
  ])('%j', (more, expected) => {
    expect(problems({ 'a.sql': '', 'b.sql': rule('all_success', 'a'), ...more })).toEqual(expected);
  });
});

test('DROP DATABASE is an error, whose fix takes the script out of the pipeline', () => {
  const files = { 'reset.sql': "IF DB_ID('DW') IS NOT NULL DROP DATABASE DW", 'a.sql': '' };
  expect(problems(files)).toEqual(['reset.sql: drop-database: DW']);
  expect(problems({ 'a.sql': 'DROP DATABASE DW_<< run_id >>' })).toEqual(['a.sql: drop-database: DW_<< run_id >>']);
  expect([...pipelineOf(fixed(files)).tasks.keys()]).toEqual(['a']);
});

test.each([
  [{ 'a.sql': 'DECLARE @sql nvarchar(9) EXEC (@sql)' }, 'EXEC'],
  [{ 'a.sql': 'SELECT * FROM t_<< run_id >>' }, 't_<< run_id >>'],
  [{ 'a.sql': 'EXEC p', 'p.sql': 'CREATE PROC p @sql nvarchar(9) = NULL AS EXEC sp_executesql @sql' }, 'p'],
])('the tables of %j are unknown, and the fix makes room to list them', (files, underlined) => {
  expect(problems(files)).toEqual([expect.stringContaining(`a.sql: unknown-tables: ${underlined}`)]);
  expect(fixed(files)['a.sql']).toBe(`/* sqldag\nreads: []\nwrites: []\n*/\n${files['a.sql']}`);
});

describe('sqlcmd', () => {
  test('its commands and variables are named, point to params, and stop a run', () => {
    const pipeline = pipelineOf({ 'a.sql': ":setvar Region EU\nPRINT '$(Region)' PRINT '$(Region)'" });
    expect(checkPipeline(pipeline).map(({ message }) => message)).toEqual([
      expect.stringMatching(/^:setvar is for the sqlcmd tool.*\{\{ params\.Region \}\}/),
      expect.stringMatching(/^\$\(Region\) is for the sqlcmd tool/),
    ]);
    expect(prepareRun(pipeline, pipeline.tasks.get('a'), RUN)).toMatchObject({
      errors: [{ code: 'sqlcmd-syntax' }, {}],
    });
  });

  test('a branch that is not taken counts, and a variable in a string alone is a warning', () => {
    expect(problems({ 'a.sql': '{% if not run_id %}\n:setvar a b\n{% endif %}' })).toEqual([
      'a.sql: sqlcmd-syntax: :setvar a b',
    ]);
    expect(problems({ 'a.sql': "BULK INSERT t FROM '$(Path)/x.csv'" })).toEqual(['a.sql: sqlcmd-in-string: $(Path)']);
  });

  test('text that only looks like it is left alone', () => {
    expect(problems({ 'a.sql': "PRINT '$(ESCAPE_SQUOTE(JOBID)) $(DATE)'\n/*\n:setvar a b\n*/" })).toEqual([]);
  });

  test('a file that only runs others is no task', () => {
    const files = { 'all.sql': "PRINT 'Loading'\n:r .\\a.sql\nGO\n", 'a.sql': 'SELECT 1' };
    expect([[...pipelineOf(files).tasks.keys()], problems(files)]).toEqual([['a'], []]);
  });
});
