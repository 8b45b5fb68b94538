import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { capped } from '../../server/src/analysis/tidy';
import { CODES } from '../../server/src/checks/checks';
import { quickFixes } from '../../server/src/ide';
import { PARSE_LIMITS } from '../../server/src/tsql';
import { edited, type Files, fixture, pipelineOf, places, problems } from '../support/fixture';

// Its tags stand in scraps of SQL.
const MANIFEST = `schedule: "@daily"
start_date: 2025-01-01
allow: [unused-param, sql-syntax]
params:
  flag: { type: boolean, default: false }
  days: 7
  region: { enum: [EU, US], default: EU }
  name: Smith
  ids: [1, 2]
  since: { type: ["null", string], format: date, default: null }
  keys: 3
environments:
  dev: { variables: { on: "False", limit: "5" } }
`;

const files = (sql: string, more: Files = {}): Files => ({
  'sqldag.yml': MANIFEST,
  'up.sql': '',
  'a.sql': sql,
  ...more,
});

/** The marked span is the one problem. Its first fix gives `fixed`, which has none. */
function check(code: string, marked: string, fixed?: string, more: Files = {}) {
  const { pipeline, spans, files: clean } = fixture(files(marked, more));
  const found = checkPipeline(pipeline);
  expect(found.map((one) => one.code)).toEqual([code]);
  expect(places(found)).toEqual(places(spans));
  if (fixed === undefined) return expect(found[0].fixes).toBeUndefined();
  const mended = edited(clean, found[0].fixes?.[0].edits ?? []);
  expect(mended['a.sql']).toBe(fixed);
  expect(problems(mended)).toEqual([]);
}

describe('names', () => {
  test.each([
    ['unknown-name', '{{ [|run_di|] }}', '{{ run_id }}'],
    ['unknown-name', '{{ [|days|] }}', '{{ params.days }}'],
    ['unknown-name', '{% if false %}{{ [|run_di|] }}{% endif %}', '{% if false %}{{ run_id }}{% endif %}'],
    ['unknown-name', '{% set total = 1 %}{{ [|totl|] }}', '{% set total = 1 %}{{ total }}'],
    ['unknown-name', '{% for i in [1] %}{% set inner = i %}{% endfor %}{{ [|inner|] }}', undefined],
    ['unknown-name', '{{ macros.[|ds_ad|](ds, 1) }}', '{{ macros.ds_add(ds, 1) }}'],
    [
      'unknown-name',
      '{% if false %}{{ macros.[|ds_ad|](ds, 1) }}{% endif %}',
      '{% if false %}{{ macros.ds_add(ds, 1) }}{% endif %}',
    ],
    ['unknown-param', '{{ params.[|dayz|] }}', '{{ params.days }}'],
    [
      'unknown-param',
      "{% if false %}{{ params['[|dayz|]'] }}{% endif %}",
      "{% if false %}{{ params['days'] }}{% endif %}",
    ],
    ['unknown-param', '<< params.[|dayz|] >>', '<< params.days >>'],
    ['param-near-miss', "{{ params.get('[|dayz|]', 1) }}", "{{ params.get('days', 1) }}"],
    ['param-hidden', '{{ params.[|keys|] }}', "{{ params['keys'] }}"],
    ['airflow-version', '{{ [|execution_date|] | ds }}', '{{ logical_date | ds }}'],
    ['missing-conf', '{{ dag_run.conf.[|batch|] | int }}', undefined],
    ['alias-near-miss', "'[|<< runid >>|]'", "'<< run_id >>'"],
    ['alias-or-shift', 'SELECT f [|<< ds >>|] 2', 'SELECT f {{ ds }} 2'],
  ])('%s in %s', (code, marked, fixed) => check(code, marked, fixed));

  test('an include is found from the root, not from the including file', () => {
    check('missing-template', "{% include '[|part.sql|]' %}", "{% include '_lib/part.sql' %}", { '_lib/part.sql': '' });
  });

  test('a name that only Airflow 2 has is fine there', () => {
    expect(problems({ 'sqldag.yml': 'airflow: "2.7"', 'a.sql': '{{ execution_date | ds }} {{ next_ds }}' })).toEqual(
      [],
    );
  });

  test('a date in a manual-only DAG on Airflow 3 is reported once, unless it is tested for', () => {
    expect(problems({ 'a.sql': "SELECT '{{ ds }} {{ ts }}'" })).toEqual(['a.sql: no-logical-date: ds']);
    expect(problems({ 'a.sql': 'SELECT {{ ds if ds is defined else 0 }}' })).toEqual([]);
  });

  test('an unused param, and one that holds a template', () => {
    const manifest = 'params: {used: 1, spare: 1, day: {default: "{{ ds }}", pattern: "."}}';
    expect(
      problems({
        'sqldag.yml': manifest,
        'a.sql': "PRINT '{% if false %}{{ params.used }}{% endif %}{{ params.day }}'",
      }),
    ).toEqual(['sqldag.yml: unused-param: spare', 'sqldag.yml: template-in-param: day']);
  });
});

describe('values', () => {
  test.each([
    ['python-literal', 'DECLARE @f bit = {{ [|params.flag|] }}', 'DECLARE @f bit = {{ params.flag | sql }}'],
    [
      'python-literal',
      '{% if false %}{{ [|params.flag|] }}{% endif %}',
      '{% if false %}{{ params.flag | sql }}{% endif %}',
    ],
    ['python-literal', "N'{{ [|params.since|] }}'", '{{ params.since | sql }}'],
    ['python-literal', 'IN ({{ [|params.ids|] }})', 'IN ({{ params.ids | sql }})'],
    ['python-literal', '{{ [|params.days > 1|] }}', '{{ (params.days > 1) | sql }}'],
    ['python-literal', '{% set l = [] %}{{ [|l.append(1)|] }}', '{% set l = [] %}{% do l.append(1) %}'],
    ['unescaped-param', "= N'{{ [|params.name|] }}'", '= {{ params.name | sql }}'],
    ['unescaped-param', "= '<< [|params.name|] >>'", '= {{ params.name | sql }}'],
    ['unescaped-param', 'FROM [{{ [|params.name|] }}]', 'FROM {{ params.name | ident }}'],
    ['unescaped-param', "LIKE '%{{ [|params.name|] }}%'", `LIKE '%{{ params.name | replace("'", "''") }}%'`],
    [
      'unescaped-param',
      '{% set n = params.name | upper %}{{ [|n|] }}',
      '{% set n = params.name | upper %}{{ n | sql }}',
    ],
    ['param-type', "{% if params.flag == [|'true'|] %}{% endif %}", '{% if params.flag == true %}{% endif %}'],
    ['param-type', "{% if params.region == '[|eu|]' %}{% endif %}", "{% if params.region == 'EU' %}{% endif %}"],
    ['render-error', '{{ [|1 / 0|] }}', undefined],
    ['cannot-preview', '{{ [|[1, 2] | random|] }}', undefined],
  ])('%s in %s', (code, marked, fixed) => check(code, marked, fixed));

  test.each([
    ['{% set p = params %}', ''],
    ['{% set q = (params) %}{% set p = q | default({}) %}', ''],
    ['{% with n = 1, p = params %}', '{% endwith %}'],
    ['{% set p = dag_run.conf or {} %}', ''],
  ])('unescaped-param through %s', (start, end) => {
    const sql = (value: string) => `${start}SELECT ${value}, {{ p.get('days', 1) }}${end}`;
    check('unescaped-param', sql("'{{ [|p.get('name', 'x')|] }}'"), sql("{{ p.get('name', 'x') | sql }}"));
  });

  test('a variable that is given another dict is no alias of the params', () => {
    expect(problems(files("{% set p = params %}{% for p in [{'name': 1}] %}'{{ p.name }}'{% endfor %}"))).toEqual([]);
  });

  test("a run's value that would break out of its string", () => {
    expect(problems(files("'<< run_id >>'"), { runId: "it's" })).toEqual(['a.sql: value-breaks-out: << run_id >>']);
  });
});

describe('traps', () => {
  test.each([
    [
      'variable-is-text',
      '{% if [|var.value.on|] %}{% endif %}',
      "{% if (var.value.on | lower == 'true') %}{% endif %}",
    ],
    [
      'variable-is-text',
      '{% if [|var.value.limit|] == 5 %}{% endif %}',
      '{% if var.value.limit | int == 5 %}{% endif %}',
    ],
    ['variable-without-default', "{{ [|var.value.get('limit')|] }}", "{{ var.value['limit'] }}"],
    [
      'never-none',
      '{% if false and [|prev_start_date_success|] is none %}{% endif %}',
      '{% if false and not prev_start_date_success %}{% endif %}',
    ],
    ['prints-enum', "'{{ [|dag_run.run_type|] }}'", "'{{ dag_run.run_type.value }}'"],
    [
      'ignored-default',
      "{% if false %}{{ ti.xcom_pull('up', [|default|]=0) }}{% endif %}",
      "{% if false %}{{ (ti.xcom_pull('up') or 0) }}{% endif %}",
    ],
    ['commented-out', '-- note\n{%- if true %}[|DELETE t|]\n{% endif %}', undefined],
    ['accidental-jinja', "FORMAT(1, '[|{#|],##0}'), '#}'", "FORMAT(1, {% raw %}'{#,##0}'{% endraw %}), '#}'"],
  ])('%s in %s', (code, marked, fixed) => check(code, marked, fixed));

  test('an include that ends in a comment swallows the SQL after its tag', () => {
    check('commented-out', "{% include '_p.sql' %}[| WHERE 1 = 0|]", undefined, { '_p.sql': 'DELETE t -- old rows\n' });
  });

  test.each([
    "SELECT 1 FROM t WHERE a LIKE '{%'",
    "SELECT FORMAT(1, '{#,##0}')",
    `SELECT '{{"a": 1}}'`,
    '-- see {{ the wiki }}\nSELECT 1',
  ])('each fix makes plain SQL of %s', (sql) => {
    const [found, ...others] = checkPipeline(fixture({ 'a.sql': sql }).pipeline);
    expect([found.code, others]).toEqual(['accidental-jinja', []]);
    expect(found.fixes?.map(({ title }) => title)).toEqual([
      expect.stringContaining('raw'),
      expect.stringContaining('jinja: false'),
    ]);
    for (const { edits } of found.fixes ?? []) expect(problems(edited({ 'a.sql': sql }, edits))).toEqual([]);
  });

  test('a broken tag is one error, and the rest of the file is still checked', () => {
    expect(problems(files('{{ params.days + }}\n{{ run_di }}')).map((one) => one.split(': ')[1])).toEqual([
      'template-syntax',
      'unknown-name',
    ]);
  });
});

test.each([
  "N'{{ params.region }}' {{ params.days }} {{ params.name | sql }} {{ params.name | length }}",
  "{% if params.since %}'{{ params.since }}'{% endif %} '{{ params.flag }}'",
  '-- {{ params.name }} {{ params.flag }}',
  "{{ params.get('optional', 1) }} {{ maybe | default(1) }} {{ other if other is defined }}",
  "{% if 'extra' in params %}{{ params.extra }}{% endif %}",
  "{% if var.value.get('on', '') %}{% endif %}{% if var.value.on == 'True' %}{% endif %}",
  '{% for key in params.keys() %}{{ loop.index }}{% endfor %}',
  '{% macro m(a) %}{{ a }}{{ varargs | length }}{{ caller() }}{% endmacro %}{% call m(1) %}x{% endcall %}',
  "SELECT 1 << 4 >> 2; PRINT '<<< DROPPED >>>'",
  "{{ '--' if params.flag }} DELETE t",
  "{% set table = 't' %}{% include '_uses.sql' %}",
])('nothing is said of %s', (sql) => {
  expect(problems(files(sql, { '_uses.sql': '{{ table }}' }))).toEqual([]);
});

describe('silencing', () => {
  const sql = '{{ params.flag }}';
  const manifest = 'params: {flag: true}\n';

  test.each([
    [{ 'a.sql': `/* sqldag allow: python-literal */${sql}` }, ['b.sql']],
    [{ 'sqldag.yml': `${manifest}tasks: {a: {allow: [python-literal]}}` }, ['b.sql']],
    [{ 'sqldag.yml': `${manifest}allow: [python-literal]` }, []],
  ])('%j', (changes, left) => {
    const found = problems({ 'sqldag.yml': manifest, 'a.sql': sql, 'b.sql': sql, ...changes });
    expect(found.map((one) => one.split(':')[0])).toEqual(left);
  });

  test.each([
    sql,
    `/* sqldag\r\nretries: 1\r\n*/\r\n${sql}`,
    `/* sqldag allow: [prints-enum] */ ${sql}`,
    `---\nretries: 1\n---\n${sql}`,
  ])('a quick fix writes it into %j, or into the manifest', (text) => {
    const before = { 'sqldag.yml': manifest, 'a.sql': text };
    const { pipeline } = fixture(before);
    const found = checkPipeline(pipeline);
    const fixes = quickFixes(pipeline, found, 'a.sql', found[0].span).filter(({ fix }) =>
      fix.title.startsWith('Allow'),
    );
    expect(fixes.map(({ fix }) => problems(edited(before, fix.edits)))).toEqual([[], []]);
  });
});

test('a task that is written in the manifest has its problems, and their fixes, there', () => {
  const {
    pipeline,
    spans,
    files: clean,
  } = fixture({ 'sqldag.yml': 'tasks:\n  t:\n    sql: |\n      SELECT 1\n      PRINT {{ [|run_di|] }}\n' });
  const found = checkPipeline(pipeline);
  expect(places(found)).toEqual(places(spans));
  expect(problems(edited(clean, found[0].fixes?.[0].edits ?? []))).toEqual([]);
});

test('the manual lists every code with its severity', () => {
  const manual = fs.readFileSync(new URL('../../docs/diagnostics.md', import.meta.url), 'utf8');
  const listed = [...manual.matchAll(/^\| `([a-z-]+)` \| (\w+)(\*?) \|/gm)].map(([, code, severity, star]) => [
    code,
    star ? { severity, fixed: true } : { severity },
  ]);
  const known = Object.entries(CODES).map(([code, { severity, fixed }]) => [code, { severity, fixed }]);
  expect(Object.fromEntries(listed)).toEqual(Object.fromEntries(known));
});

test('of too many problems in a file, errors are shown first, and a note counts the rest', () => {
  const all = checkPipeline(
    pipelineOf({ 'a.sql': `${'SELECT {{ none }};\n'.repeat(250)}{{ nope }}`, 'b.sql': '{{ nope }}' }),
  );
  const found = capped(all);
  const codes = found.map(({ file, code }) => `${file} ${code}`);
  expect(codes.slice(198)).toEqual([
    'a.sql python-literal',
    'a.sql too-many-problems',
    'a.sql unknown-name',
    'b.sql unknown-name',
  ]);
  expect(found[199].message).toBe('This file has 51 more problems than the 200 that are shown. Errors among them: 0.');
});

test('a script that passes a limit is marked where the reading stops', () => {
  const [found, ...others] = checkPipeline(pipelineOf({ 'a.sql': `SELECT ${'('.repeat(PARSE_LIMITS.depth + 9)}` }));
  expect([found.code, found.message, others]).toEqual([
    'unknown-tables',
    expect.stringContaining('400 levels of nesting'),
    [],
  ]);
});

test("a param that the manifest's syntax error has left unread is not called unknown", () => {
  const found = problems({ 'sqldag.yml': 'params:\n\tdays: 7\n', 'a.sql': 'SELECT {{ params.days }}' });
  expect(found.map((one) => one.split(': ').slice(0, 2))).toEqual([['sqldag.yml', 'yaml-syntax']]);
});
