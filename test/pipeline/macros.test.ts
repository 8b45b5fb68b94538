// The team's own macros and filters.
import { describe, expect, test } from 'vitest';
import { prepareRun } from '../../server/src/analysis/prepare';
import { completions, hints, hover, preview } from '../../server/src/ide';
import { edgesOf } from '../support/edges';
import { type Files, fixture, pipelineOf, problems, RUN } from '../support/fixture';

const MANIFEST = `schedule: "@daily"
start_date: 2025-01-01
macros:
  site: { value: { code: EU } }
  year: { import: company.dates.year, preview: 2025 }
  dates: { import: company.dates, preview: { quarter: Q1 } }
  table_of: { import: company.table_of, preview_macro: _previews.sql }
  tools: { import: tools, preview_macro: _previews.sql }
  warehouse: { value: { $var: dw }, preview: DW }
  secret_sauce: { import: company.sauce }
  macros.plugin.week: { preview: 9 }
  macros.plugin.other:
filters:
  shout: { import: company.shout, preview_macro: _previews.sql }
  sql: { import: company.quote, preview: QUOTED }
  scramble: { import: company.scramble }
`;
const PREVIEWS = `{% macro table_of(name) %}dw.{{ name }}{% endmacro %}
{% macro shout(text, end='!') %}{{ text | upper }}{{ end }}{% endmacro %}`;
const withSql = (sql: string, more = ''): Files => ({
  'sqldag.yml': MANIFEST + more,
  '_previews.sql': PREVIEWS,
  '_lib.sql': '{% macro code() %}{{ site.code }}{% endmacro %}',
  'a.sql': sql,
});
const previewOf = (sql: string) => preview(fixture(withSql(sql)).snapshot, 'a');

describe('the preview', () => {
  test.each([
    ['{{ site.code }}', 'EU', undefined],
    ["{% from '_lib.sql' import code %}{{ code() }}", 'EU', undefined],
    ["{{ 'a' | sqldag_sql }} {{ 'a' | ident }} {{ macros.ds_add(ds, 1) }}", "N'a' [a] 2025-03-02", undefined],
    ['{{ year(ds) + 1 }} {{ year }}', '2026 2025', 'year'],
    ['{{ dates.quarter(ds) }}', 'Q1', 'dates'],
    ["{{ table_of('Orders') }}", 'dw.Orders', 'table_of'],
    ["{{ tools.table_of('Orders') }}", 'dw.Orders', 'tools'],
    ['{{ macros.plugin.week(ds) }}', '9', 'macros.plugin.week'],
    ["{{ 'a' | shout(end='.') }} {{ ['b'] | map('shout') | first }}", 'A. B!', 'shout'],
    ["{{ 'a' | sql }}", 'QUOTED', 'sql'],
  ])('of %s', (template, sql, standIn) => {
    const note = standIn ? `-- This has a stand-in for ${standIn}, so Airflow may send other SQL.\n` : '';
    expect(previewOf(template).sql).toBe(note + sql);
  });

  test.each(['{{ secret_sauce() }}', '{{ 1 | scramble }}', '{{ macros.plugin.other() }}', '{{ year().month }}'])(
    "of %s can't be faithful",
    (template) => expect(previewOf(template).problem).toContain('cannot be previewed faithfully'),
  );

  test("has a variable's value where the run has one, and otherwise the stand-in", () => {
    const sqlWith = (variables: Record<string, string>) =>
      preview(fixture(withSql('{{ warehouse }}'), { variables }).snapshot, 'a').sql;
    expect(sqlWith({ dw: 'Dev' })).toBe('Dev');
    expect(sqlWith({})).toMatch(/stand-in for warehouse.*\nDW$/);
  });

  test("of a check's value keeps our own filter", () => {
    const { sql } = previewOf('/* sqldag\ncheck: { type: value, pass_value: "{{ ds }}" }\n*/SELECT 1');
    expect(sql).toContain("SELECT N'2025-03-01' AS pass_value");
  });
});

test('hints and hovers mark what comes from a stand-in, through variables and parameters too', () => {
  const sql = `/* sqldag\nparameters: ["{{ year() }}"]\n*/{% set y = year() %}{{ y$0 }} {{ ds }} {{ site.code }} %s
{% for n in [1] %}{{ year }} {{ n }}{% endfor %}`;
  const { snapshot, cursor } = fixture(withSql(sql));
  expect(hints(snapshot, 'a.sql').map(({ label }) => label)).toEqual([
    '2025 (stand-in)',
    '2025-03-01',
    'EU',
    "N'2025' (stand-in)",
    '2025 (stand-in)',
    '1',
  ]);
  expect(hover(snapshot, cursor)?.markdown).toContain('stand-in');
});

describe('diagnostics', () => {
  test.each([
    ['SELECT {{ year(ds).month }} WHERE {{ dates.other }} = {{ 1 / (year() - 2025) }}', []],
    ["SELECT * FROM {{ table_of('Orders') }}", ["a.sql: unknown-tables: {{ table_of('Orders') }}"]],
    ["SELECT 1 {{ table_of('is no SQL (') }}", []],
    ["SELECT {{ 'a' | shout }}, {{ macros.plugin.week() }}", []],
    ['SELECT 1;\n{{ macros.plugin.week() }}', ['a.sql: unknown-tables: {{ macros.plugin.week() }}']],
    ['SELECT {{ secret_sauce() }}', ['a.sql: cannot-preview: secret_sauce']],
    ['SELECT {{ site.cdoe }}', ['a.sql: unknown-name: cdoe']],
    ['SELECT {{ yaer() }}', ['a.sql: unknown-name: yaer']],
  ])('of %s', (sql, expected) => expect(problems(withSql(sql))).toEqual(expected));

  test.each([
    ['macros: { a: {} }', 'invalid-value: a'],
    ['macros: { a: { import: b.c, value: 1 } }', 'invalid-value: a'],
    ['macros: { ds: { value: 1 } }', 'invalid-value: ds'],
    ['macros: { a-b: { value: 1 } }', 'invalid-value: a-b'],
    ['macros: { a: { import: b..c } }', 'invalid-value: b..c'],
    ['macros: { macros.p.f: { import: b.c } }', 'invalid-value: macros.p.f'],
    ['macros: { a: { import: b.c, preview_macro: _gone.sql } }', 'missing-template: a'],
    ['filters: { a: { preview: 1 } }', 'invalid-value: a'],
    ['filters: { a: { import: b.c, preview_macro: _m.sql } }', 'invalid-value: a'],
  ])('of %s', (manifest, expected) => {
    expect(problems({ 'sqldag.yml': manifest, '_m.sql': '', 'a.sql': 'SELECT 1' })).toEqual([
      `sqldag.yml: ${expected}`,
    ]);
  });
});

test.each([
  "SELECT * FROM {{ table_of('Orders') }}",
  '{% if year() < 2000 %}SELECT * FROM dw.Orders{% endif %}',
  '{% for n in dates.none %}SELECT * FROM dw.Orders{% endfor %}',
  'SELECT * FROM {{ dates.quarter }}.Orders',
  '{% filter scramble %}SELECT * FROM dw.Orders{% endfilter %}',
])('a stand-in hides no edge of %s', (sql) => {
  expect(edgesOf(pipelineOf({ ...withSql(sql), 'load.sql': 'INSERT dw.Orders VALUES (1)' }))).toEqual(['load > a']);
});

test('a local run has stand-ins only in an environment that allows them', () => {
  const pipeline = pipelineOf(withSql('SELECT {{ year() }}', 'environments: { prod: {}, dev: { stand_ins: true } }'));
  const prepared = (environment: string) => prepareRun(pipeline, pipeline.tasks.get('a'), { ...RUN, environment });
  expect(prepared('prod')).toMatchObject({
    unfaithful: true,
    errors: [{ message: expect.stringContaining('stand_ins') }],
  });
  expect(prepared('dev')).toMatchObject({ rendering: { sql: 'SELECT 2025', standIns: ['year'] } });
});

test.each([
  ['{{ $0 }}', ['site', 'year', 'secret_sauce']],
  ['{{ site.$0 }}', ['code']],
  ['{{ macros.$0 }}', ['plugin', 'ds_add']],
  ['{{ macros.plugin.$0 }}', ['week', 'other']],
  ['{{ 1 | $0 }}', ['shout', 'sql', 'sqldag_sql', 'ident']],
])('%s is completed', (sql, labels) => {
  const { snapshot, cursor } = fixture(withSql(sql));
  expect(completions(snapshot, cursor)?.items.map(({ label }) => label)).toEqual(expect.arrayContaining(labels));
});
