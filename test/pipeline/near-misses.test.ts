// biome-ignore-all lint/suspicious/noTemplateCurlyInString: other tools' placeholders are the subject
import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { prepareRun } from '../../server/src/analysis/prepare';
import { preview } from '../../server/src/ide';
import { edited, type Files, fixture, pipelineOf, problems, RUN } from '../support/fixture';

const PARAMS = 'schedule: "@daily"\nstart_date: 2025-01-01\nallow: [unused-param]\nparams: {day: 1, area: 2}';
const withSql = (sql: string): Files => ({ 'sqldag.yml': PARAMS, 'a.sql': sql });
const sqlOf = (files: Files): string => preview(fixture(files).snapshot, 'a').sql;
const messages = (files: Files): string[] => checkPipeline(pipelineOf(files)).map(({ message }) => message);

/** The files after the first problem's fix, which must leave none. */
function fixed(files: Files, choice = 0): Files {
  const result = edited(files, checkPipeline(pipelineOf(files))[0].fixes[choice].edits);
  expect(problems(result)).toEqual([]);
  return result;
}

describe('in SQL', () => {
  test.each([
    ['go-near-miss', 'PRINT 1\nGO;\nPRINT 2', 'PRINT 1\nGO\nPRINT 2'],
    ['go-near-miss', 'SET NOCOUNT ON\n  go 3 ; -- thrice\nPRINT 2', 'SET NOCOUNT ON\n  go 3 -- thrice\nPRINT 2'],
    ['go-near-miss', 'PRINT 1\r\n/* next */ GO\r\nPRINT 2', 'PRINT 1\r\n/* next */ \r\nGO\r\nPRINT 2'],
    ['go-near-miss', 'PRINT 1;GO\nPRINT 2', 'PRINT 1;\nGO\nPRINT 2'],
    ['go-near-miss', 'PRINT 1;\nGO3', 'PRINT 1;\nGO 3'],
    ['go-near-miss', 'PRINT 1\nGO PRINT 2', 'PRINT 1\nGO\n PRINT 2'],
    ['go-near-miss', 'PRINT 1\nGO /* a\nb */\nPRINT 2', 'PRINT 1\nGO\n /* a\nb */\nPRINT 2'],
    ['go-near-miss', 'USE dw GO\nPRINT 2', 'USE dw \nGO\nPRINT 2'],
    ['go-near-miss', 'PRINT 1 GO\nCREATE VIEW v AS SELECT 1 n', 'PRINT 1 \nGO\nCREATE VIEW v AS SELECT 1 n'],
    ['go-near-miss', 'PRINT 1\nGO\nGO;', 'PRINT 1\nGO\nGO'],
    ['unfilled-placeholder', 'SELECT TOP %(day)s 1', 'SELECT TOP {{ params.day | sql }} 1'],
    ['unfilled-placeholder', 'SELECT 1 WHERE 1 = :day', 'SELECT 1 WHERE 1 = {{ params.day | sql }}'],
    ['unfilled-placeholder', 'SELECT * FROM s${area}.t', 'SELECT * FROM s{{ params.area }}.t'],
    ['unfilled-placeholder', 'SELECT * FROM [${area}].t', 'SELECT * FROM [{{ params.area }}].t'],
    ['unfilled-placeholder', 'SELECT $area$', 'SELECT {{ params.area }}'],
    ['unfilled-placeholder', 'SELECT {area}', 'SELECT {{ params.area }}'],
    ['split-tag', 'SELECT { { ds_nodash } }', 'SELECT {{ ds_nodash }}'],
    ['split-tag', "SELECT '{ { ds } }', {\r\n  {params['day']}}", "SELECT '{{ ds }}', {{ params['day'] }}"],
    ['split-tag', '{ % if params.day % } PRINT 1 { % - endif % }', '{% if params.day %} PRINT 1 {%- endif %}'],
    ['stray-character', 'SELECT * FROM t\u200b', 'SELECT * FROM t'],
    ['stray-character', 'PRINT 1\nGO\n\ufeffPRINT 2', 'PRINT 1\nGO\nPRINT 2'],
    ['stray-character', 'PRINT \u2018a\u2019', "PRINT 'a'"],
  ])('%s: %j does not run, and becomes %j', (code, sql, mended) => {
    const pipeline = pipelineOf(withSql(sql));
    expect(checkPipeline(pipeline)).toMatchObject([{ code, severity: 'error' }]);
    expect(prepareRun(pipeline, pipeline.tasks.get('a'), RUN)).toMatchObject({ errors: [{ code }] });
    expect(fixed(withSql(sql))['a.sql']).toBe(mended);
  });

  test('a space that SQL Server takes is only a warning, unless it keeps a GO from ending its batch', () => {
    const files = withSql("SELECT\u00a0\u00a01,\u202fN'a\u00a0b'");
    const pipeline = pipelineOf(files);
    expect(checkPipeline(pipeline)).toMatchObject([{ code: 'stray-character', severity: 'warning' }]);
    expect(prepareRun(pipeline, pipeline.tasks.get('a'), RUN)).not.toHaveProperty('errors');
    expect(fixed(files)['a.sql']).toBe("SELECT  1, N'a\u00a0b'");
    const beside = checkPipeline(pipelineOf(withSql('SELECT\u00a0@nope')));
    expect(beside.map(({ code }) => code)).toEqual(['stray-character', 'undeclared-variable']);
    for (const line of ['GO\u00a0', '\u00a0GO', 'GO\u00a02']) {
      const errors = checkPipeline(pipelineOf(withSql(`SELECT 1 AS a\n${line}\nSELECT 2`)));
      expect(errors).toContainEqual(expect.objectContaining({ code: 'go-near-miss', severity: 'error' }));
    }
  });

  test.each([
    ['PRINT 1\nGO 0', 'go-near-miss: GO 0'],
    ['PRINT 1\nGO -1\nPRINT 2', 'go-near-miss: GO -1'],
    ['SELECT 1 WHERE 1 = ?', 'unfilled-placeholder: ?'],
    ['SELECT 1 WHERE 1 IN (%s)', 'unfilled-placeholder: %s'],
    ['SELECT %(other)s', 'unfilled-placeholder: %(other)s'],
    ['SELECT ${flyway:timestamp}', 'unfilled-placeholder: ${flyway:timestamp}'],
    ['/* sqldag jinja: false */ SELECT %(day)s', 'unfilled-placeholder: %(day)s'],
    ["PRINT '/data/${area}/a.csv'", 'placeholder-in-string: ${area}'],
    ["PRINT '%(day)s'", 'placeholder-in-string: %(day)s'],
  ])('%j has no sure fix', (sql, problem) => {
    expect(problems(withSql(sql))).toEqual([`a.sql: ${problem}`]);
    expect(checkPipeline(pipelineOf(withSql(sql)))[0].fixes).toBeUndefined();
  });

  test.each(['', '/* sqldag jinja: false */'])('a final Ctrl-Z changes nothing, after the header %j', (header) => {
    const sql = `${header}PRINT 1\r\nGO\r\n`;
    expect([problems(withSql(`${sql}\x1a`)), sqlOf(withSql(`${sql}\x1a`))]).toEqual([[], sqlOf(withSql(sql))]);
  });

  test('one is found in a branch that is not taken, and once in a loop', () => {
    const sql = '{% if params.day > 5 %}{% for n in [1, 2] %}SELECT {{ n }}, ?;{% endfor %}{% endif %}';
    expect(problems(withSql(sql))).toEqual(['a.sql: unfilled-placeholder: ?']);
  });

  test.each([
    'SELECT go.n FROM GoodsOut go;',
    'SELECT 1 FROM GoodsOut\n  go WITH (NOLOCK)',
    'SELECT 1 FROM GoodsOut\n  go WHERE 1 = 1',
    'SELECT a, go FROM t ORDER BY a,\n  go;',
    'SELECT CASE WHEN 1 = 1 THEN 1\nEND go, 2 AS\n go;',
    'PRINT 1;\ngo: GOTO go;',
    'PRINT 1\nGO {{ params.day }}\nPRINT 2\nGO {{ ti.try_number }}\n',
    'PRINT 1\nGO -- done; really\nPRINT 2',
    "PRINT 'GO; ? %s :a {a} \u00a0\u2019' -- GO; why? ${a} { { ds } }\u00a0",
    'DECLARE @from int SELECT [Paid?], "a\u00a0b", n %s, n % s, (n)%s, CASE WHEN 1 = 1 THEN 1 END %s, @from %s FROM t',
    "SELECT geography::Point(1, 2, 4326), JSON_OBJECT('a':b, c :d), {d '2025-01-31'}, { fn NOW() }, $1.50 FROM t",
    'again:SELECT a$b$, $action, $IDENTITY FROM t',
    "SELECT 1 FROM t WHERE n LIKE '%(s)s%' OR n = '{ {\"a\": 1} }' OR n = 'if (a) { { b } }'",
    "PRINT {{ '${a} { { ds } }' | sql }}; PRINT '${{ params.day }}'",
    'SELECT\u30001',
  ])('%j is T-SQL', (sql) => {
    expect(problems(withSql(sql))).toEqual([]);
  });
});

describe('a function that only Airflow has', () => {
  test("a slip in one of Airflow's own macros is an error, as is a call of what could only be a plugin", () => {
    expect(problems(withSql('{{ macros.datetim.now() }}'))).toEqual(['a.sql: unknown-name: datetim']);
    expect(problems(withSql('{{ macros.period_of(ds) }}'))).toEqual(['a.sql: unknown-name: period_of']);
  });

  test("a plugin's can't be previewed, and so doesn't run here", () => {
    const pipeline = pipelineOf(withSql("PRINT '{{ macros.fiscal.period(ds) }}'"));
    expect(checkPipeline(pipeline)).toMatchObject([{ code: 'cannot-preview', severity: 'info' }]);
    expect(prepareRun(pipeline, pipeline.tasks.get('a'), RUN)).toMatchObject({ unfaithful: true });
  });

  test("a plugin's is no error in a branch that is not taken", () => {
    expect(problems(withSql('{% if params.day > 5 %}{{ macros.fiscal.period(ds) }}{% endif %}'))).toEqual([]);
  });

  test("a DAG's own is named as the likely cause", () => {
    expect(messages(withSql('SELECT {{ school_term(ds) }}'))).toEqual([expect.stringContaining('user_defined_macros')]);
  });
});

describe('in YAML', () => {
  const withParam = (value: string): Files => ({
    'sqldag.yml': `allow: [sql-syntax]\nparams:\n  p: ${value}\n`,
    'a.sql': '{{ params.p | sql }}',
  });

  test.each([
    ['00420', '420'],
    ['1.10', '1.1'],
    ['100.00', '100.0'],
    ['+4930', '4930'],
    ['12e3', '12000.0'],
    ['0x1F', '31'],
  ])('%s is refused until it is text or %s', (typed, number) => {
    expect(problems(withParam(typed))).toEqual([`sqldag.yml: invalid-value: ${typed}`]);
    expect([sqlOf(fixed(withParam(typed))), sqlOf(fixed(withParam(typed), 1))]).toEqual([`N'${typed}'`, number]);
    const pipeline = pipelineOf(withParam(typed));
    expect(prepareRun(pipeline, pipeline.tasks.get('a'), RUN)).toHaveProperty('errors');
  });

  test('an amount is never rounded', () => {
    expect(sqlOf(fixed(withParam('1234567890123456.78')))).toBe("N'1234567890123456.78'");
    expect(messages(withParam('{type: number, default: 1234567890123456.78}'))).toEqual([
      expect.stringContaining('YAML rounds 1234567890123456.78 to 1234567890123456.8'),
    ]);
  });

  test.each([
    ['123456789012345678', '123456789012345678'],
    ['0', '0'],
    ['10.0', '10.0'],
    ['-0.25', '(-0.25)'],
    ['1.5e3', '1500.0'],
    ['{type: number, default: 1.10}', '1.1'],
    ['{type: array, items: {type: integer}, default: [01, 02]}', '1, 2'],
    ['{default: 1.5, maximum: 2.50}', '1.5'],
    ['"Dear ${name}"', "N'Dear ${name}'"],
  ])('%s gives %s', (typed, sql) => {
    expect([problems(withParam(typed)), sqlOf(withParam(typed))]).toEqual([[], sql]);
  });

  test.each([
    ['params: {p: [1, 007]}', '007'],
    ['params: {p: {default: "007", enum: ["007", 008]}}', '008'],
    ['defaults: {params: {p: {a: {b: 1.10}}}}', '1.10'],
    ['tasks: {a: {args: {pool: 007}}}', '007'],
    ['description: &v 1.10\nparams: {p: *v}', '*v'],
    ['environments: {dev: {variables: &v {p: 1.10}}}\nparams: {<<: *v}', '1.10'],
    ['params: {p: "${REGION}"}', '${REGION}'],
    ['environments: {dev: {variables: {v: "${REGION}"}}}', '${REGION}'],
    ['environments: {dev: {variables: {v: "/in/${REGION:-eu}/"}}}', '/in/${REGION:-eu}/'],
    ['environments: {dev: {connections: {dw: {host: "${DW_HOST}"}}}}', '${DW_HOST}'],
    ['defaults: {schema: "{{ params.db }}"}', '{{ params.db }}'],
    ['defaults: {conn_id: "dw_<< params.env >>"}', 'dw_<< params.env >>'],
    ['defaults: {schema: "${SCHEMA}"}', '${SCHEMA}'],
  ])('%j is refused', (yaml, underlined) => {
    expect(problems({ 'sqldag.yml': `allow: [unused-param]\n${yaml}`, 'a.sql': 'PRINT 1' })).toEqual([
      `sqldag.yml: invalid-value: ${underlined}`,
    ]);
  });

  test("a header's value is refused too", () => {
    expect(problems({ 'a.sql': '/* sqldag params: {p: 007} */ PRINT {{ params.p }}' })).toEqual([
      'a.sql: invalid-value: 007',
    ]);
  });

  test('where only text is taken, a number stays as it was typed', () => {
    const yaml = 'environments: {dev: {variables: {a: 00420, b: &b 1.10, c: *b, d: 1234567890123456.78}}}';
    expect(pipelineOf({ 'sqldag.yml': yaml }).environments[0].variables).toEqual({
      a: '00420',
      b: '1.10',
      c: '1.10',
      d: '1234567890123456.78',
    });
  });

  test.each(['\u00a0', '\u2003', '\u200b'])('%j is a space between values, and text inside one', (space) => {
    const yaml = `params:\n~~full:~false~\n~~days:~[1,~2]~# a\n~~who: a~b\n~~quoted: "~a"\n~~note: |\n~~~~a~b\n~~~~~c\n`;
    const { params } = pipelineOf({ 'sqldag.yml': yaml.replaceAll('~', space) });
    expect(Object.fromEntries([...params].map(([name, param]) => [name, param.default]))).toEqual({
      full: false,
      days: [1n, 2n],
      who: `a${space}b`,
      quoted: `${space}a`,
      note: `a${space}b\n${space}c\n`,
    });
  });

  test.each(['7\x1a', '7\r\n\x1a', '7\r\n\x1a\r\n'])('a final Ctrl-Z is dropped from %j', (end) => {
    const files = { 'sqldag.yml': `allow: [sql-syntax]\nparams:\n  p: ${end}`, 'a.sql': '{{ params.p | sql }}' };
    expect([problems(files), sqlOf(files)]).toEqual([[], '7']);
  });
});
