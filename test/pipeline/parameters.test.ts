import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { completions, hints, preview, rename } from '../../server/src/ide';
import { contextUses } from '../../server/src/ide/context-uses';
import { pulledTasks } from '../../server/src/render';
import cases from '../cases/parameters.json';
import { checkEdges } from '../support/edges';
import { edited, type Files, fixture, pipelineOf, problems } from '../support/fixture';

const MANIFEST = 'schedule: "@daily"\nstart_date: 2025-01-01\n';
const headed = (parameters: string, sql: string) => `/* sqldag\nparameters: ${parameters}\n*/\n${sql}`;
const task = (parameters: string, sql: string, manifest = ''): Files => ({
  'sqldag.yml': MANIFEST + manifest,
  'a.sql': headed(parameters, sql),
});
const previewOf = (files: Files, context = {}, id = 'a') => preview(fixture(files, context).snapshot, id);

test.each(cases)('$name', ({ sql, parameters, placeholders = 'null', sent, refused }) => {
  const style = placeholders === 'null' ? '' : `, placeholders: ${placeholders}`;
  const manifest = `tasks:\n  b: { file: a.sql, parameters: ${parameters}${style} }`;
  const shown = previewOf({ 'sqldag.yml': manifest, 'a.sql': sql }, {}, 'b');
  expect(shown).toMatchObject(refused ? { problem: expect.stringContaining(refused) } : { sql: sent });
});

describe('diagnostics', () => {
  test.each([
    ['{ day: "{{ ds }}", ids: [1, 2] }', 'SELECT TOP (1) a FROM dbo.t WHERE d = %(day)s AND a IN %(ids)s', []],
    ['["{{ ds }}", 2]', "EXEC dbo.p @a = ?, @b=? -- why?\nGO\nSELECT 1 WHERE 'a' LIKE '%s%'", []],
    ['[1]', 'SELECT 1 AS a ORDER BY a OFFSET ? ROWS', []],
    ['{ a: 1 }', 'SELECT %(a)s, %(b)s', ['missing-parameter: %(b)s']],
    ['{ a: 1, b: 2 }', 'SELECT %(a)s', ['unused-parameter: b']],
    ['{ a: 1, b: 2 }', 'SELECT %(a)s {% if false %}, %(b)s{% endif %}', []],
    ['[1, 22]', 'SELECT %s', ['unused-parameter: 22']],
    ['[1, 22]', 'SELECT ?', ['parameter-count: 22']],
    ['[1]', 'SELECT %s, %d', ['parameter-count: %d']],
    ['[1]', 'SELECT ? {% if false %}, ?{% endif %}', []],
    ['{ a: 1 }', "SELECT '%(a)s'", ['unsafe-placeholder: %(a)s']],
    ['[[1, 2]]', 'SELECT 1 WHERE 1 IN (?)', ['invalid-parameter: ?']],
    ['{ a: 1 }', 'SELECT %(a)s, ?', ['unfilled-placeholder: ?']],
    ['[1]', 'SELECT ? FROM FROM t', ['sql-syntax: FROM']],
    ['[1]', 'CREATE TABLE #t (a int)\nGO\nSELECT ?, b FROM #t', ['unknown-column: b']],
    ['[1]', 'SELECT ? AS a INTO #t\nGO\nSELECT a FROM #t', ['bound-scope: #t']],
    ['[1]', 'CREATE TABLE #t (a int)\nGO\nINSERT INTO #t VALUES (?)\nGO\nSELECT a FROM #t', []],
    ['[1]', 'USE DW; SELECT ?\nGO\nSELECT 2', ['bound-scope: USE']],
    ['[1]', 'USE DW; SELECT ?\nGO\n', []],
    ['{ a: "{{ params.dya }}" }', 'SELECT %(a)s', ['unknown-param: dya']],
    ['{ a: "{{ ds | nope }}" }', 'SELECT %(a)s', ['template-syntax: nope']],
    ['{ a: {{ ds }} }', 'SELECT %(a)s', ['yaml-syntax: {']],
    ['{ a: { $var: b } }', 'SELECT %(a)s', ['invalid-value: { $var: b }']],
    ['{ a: 00420 }', 'SELECT %(a)s', ['invalid-value: 00420']],
    ['{ a: [] }', 'SELECT 1 WHERE 1 IN %(a)s', ['invalid-value: []']],
    ['day', 'SELECT 1', ['invalid-value: day']],
    ['[]', 'SELECT 1', []],
    ['{ a: 1 }\nmaterialize: view', 'SELECT 1 AS a', ['invalid-value: parameters']],
    ['{ a: 1 }\nplaceholders: pyodbc', 'SELECT %(a)s', ['invalid-value: parameters']],
  ])('%s for %j', (parameters, sql, expected) => {
    expect(problems(task(parameters, sql)).map((found) => found.replace('a.sql: ', ''))).toEqual(expected);
  });

  test("a task needn't use what it inherits, and free text needs no escape in a value", () => {
    const manifest = `${MANIFEST}params: { name: x }\ndefaults: { parameters: { name: "{{ params.name }}" } }`;
    expect(problems({ 'sqldag.yml': manifest, 'a.sql': 'SELECT %(name)s', 'b.sql': 'SELECT 1' })).toEqual([]);
  });

  test.each([
    ['%(day)s', "Give the task 'parameters: { day: VALUE }', or declare"],
    ['?', "Give the task 'parameters: [VALUE]', or declare"],
  ])('%s with no parameters offers them', (mark, advice) => {
    expect(checkPipeline(pipelineOf({ 'a.sql': `SELECT 1 WHERE 1 = ${mark}` }))[0].message).toContain(advice);
  });

  test('a value that is joined into dynamic SQL must not end a string there', () => {
    const files = task('["{{ params.name }}"]', "EXEC (N'SELECT ''' + ? + '''')", 'params: { name: "O\'Neil" }');
    expect(problems(files)).toContain('a.sql: value-breaks-out: ?');
    expect(checkPipeline(pipelineOf(files)).map(({ message }) => message)).toContainEqual(
      expect.stringContaining('leave out | sql'),
    );
  });
});

test('tables and pulls give edges, and what the values read is in the run context', () => {
  const tasks = {
    load: headed('["{{ ti.xcom_pull(\'start\')[0].id }}", "{{ var.value.site }}"]', 'INSERT dw.Orders VALUES (?, ?)'),
    report: headed('{ a: 1 }', 'SELECT * FROM dw.Orders WHERE Id = %(a)s'),
    start: 'SELECT 1 AS id',
  };
  checkEdges(tasks, ['start > load', 'load > report']);
  const pipeline = pipelineOf({ 'load.sql': tasks.load, 'start.sql': tasks.start });
  expect([...pulledTasks(pipeline)]).toEqual(['start']);
  expect(contextUses(pipeline).variables).toEqual(new Map([['site', new Set(['load.sql'])]]));
});

test.each([
  [true, "SELECT N'2025-03-01'"],
  [false, "SELECT N'<< ds >>'"],
])('with discover: %s, an alias in a value gives %s', (discover, sql) => {
  const manifest = `discover: ${discover}\ntasks:\n  a: { sql: SELECT %s, parameters: [<< ds >>] }`;
  expect(previewOf({ 'sqldag.yml': manifest }).sql).toBe(sql);
});

test('tasks that share a file have their own values', () => {
  const manifest = 'tasks:\n  n: { file: a.sql, parameters: [N] }\n  s: { file: a.sql, parameters: [S] }';
  const files = { 'sqldag.yml': manifest, 'a.sql': 'SELECT %s' };
  expect(['n', 's'].map((id) => previewOf(files, {}, id).sql)).toEqual(["SELECT N'N'", "SELECT N'S'"]);
});

test("a hint shows each placeholder's value, and the preview maps back", () => {
  const files = task('["{{ ds }}", 2, "{{ var.value.unset }}"]', "SELECT ?, 'a', ?, ?");
  const text = files['a.sql'] as string;
  const shown = hints(fixture(files).snapshot, 'a.sql').map(({ offset, label }) => [text.slice(offset), label]);
  expect(shown).toEqual([
    [", 'a', ?, ?", "N'2025-03-01'"],
    [', ?', '2'],
  ]);
  const { sql, pieces } = previewOf(files, { variables: { unset: 'x' } });
  const pairs = pieces.map(({ span, output }) => [
    sql.slice(output.start, output.end),
    text.slice(span.start, span.end),
  ]);
  expect(pairs).toEqual(
    expect.arrayContaining([
      ['\nSELECT ', '\nSELECT '],
      ['@P1', '?'],
      ["''", "'"],
      ['a', 'a'],
    ]),
  );
});

test.each([
  ['{ password: "hunter\'22" }', 'SELECT %(password)s'],
  ['{ api_key: "{{ params.plain }}" }', 'SELECT %(api_key)s'],
  ['["Server=a;Pwd={{ params.plain }}"]', 'SELECT ?'],
  ['["{{ var.value.token }}"]', 'SELECT ?, {{ var.value.token | sql }}'],
])('the secret in %s is masked', (parameters, sql) => {
  const { snapshot } = fixture(task(parameters, sql, 'params: { plain: "hunter\'33" }'), {
    variables: { token: "hunter'44" },
  });
  for (const shown of [preview(snapshot, 'a').sql, JSON.stringify(hints(snapshot, 'a.sql'))]) {
    expect(shown).toContain('***');
    expect(shown).not.toContain('hunter');
  }
});

test('a value is completed as a template', () => {
  const { snapshot, cursor } = fixture(task('{ a: "{{ params.$0 }}" }', 'SELECT %(a)s', 'params: { days: 1 }'));
  expect(completions(snapshot, cursor)?.items[0].label).toBe('days');
});

test('renaming a param reaches into the values', () => {
  const marked = task('{ a: "{{ params.days }}" }', 'SELECT %(a)s, {{ params.da$0ys }}', 'params: { days: 1 }');
  const { snapshot, cursor, files } = fixture(marked);
  const renamed = edited(files, rename(snapshot.pipeline, cursor, 'span').edits);
  expect(renamed['a.sql']).toBe(headed('{ a: "{{ params.span }}" }', 'SELECT %(a)s, {{ params.span }}'));
});
