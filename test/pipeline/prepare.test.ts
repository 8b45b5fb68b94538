import { describe, expect, test } from 'vitest';
import { prepareRun, type RunContext, secretMasker } from '../../server/src/pipeline';
import { fixture, RUN } from '../support/fixture';

function prepare(sql: string, context: Partial<RunContext>, manifest = 'params: {p: x}') {
  const { pipeline, snapshot } = fixture({ 'a.sql': sql, 'sqldag.yml': manifest, 'up.sql': '' }, context);
  const prepared = prepareRun(pipeline, pipeline.tasks.get('a'), snapshot.context);
  return 'rendering' in prepared ? prepared.rendering.sql : prepared;
}

const param = (value: unknown) => ({ params: { p: JSON.stringify(value) } });

describe('a value that would break out', () => {
  test.each([
    ["'{{ params.p }}'", param("O'Neil"), "The param 'p'", '| sql'],
    ["N'%{{ params.p | upper }}%'", param("x'; DROP TABLE t; --"), "The param 'p'", '| sql'],
    ["'{{ params.p }}'", param("a' OR 'b'='b"), "The param 'p'", '| sql'],
    ["'{{ params.p }}'", param("'"), "The param 'p'", '| sql'],
    ['[{{ params.p }}]', param('a]b'), "The param 'p'", '| ident'],
    ["'<< run_id >>'", { runId: "it's" }, 'The run id', '| sql'],
    ["'{{ var.value.v }}'", { variables: { v: "it's" } }, "The variable 'v'", '| sql'],
    ["'{{ var.json.v[0] }}'", { variables: { v: '["it\\u0027s"]' } }, "The variable 'v'", '| sql'],
    ["'{{ ti.xcom_pull('up') }}'", { xcoms: { up: { return_value: '"it\'s"' } } }, "The XCom of 'up'", '| sql'],
    [`IN ('{{ params.p | join("','") }}')`, param(['a', "b'c"]), "The param 'p'", '| sql'],
    [`{{ "'" ~ params.p ~ "'" }}`, param("O'Neil"), "The param 'p'", '| sql'],
    ["{% macro q(v) %}'{{ v }}'{% endmacro %}{{ q(params.p) }}", param("O'Neil"), "The param 'p'", '| sql'],
    [`{% if params.p == "O'Neil" %}'{{ params.p }}'{% endif %}`, param("O'Neil"), "The param 'p'", '| sql'],
    ["{% set s %}'{{ params.p }}'{% endset %}{{ s }}", param("O'Neil"), "The param 'p'", '| sql'],
    ["{% filter upper %}'{{ params.p }}'{% endfilter %}", param("O'Neil"), "The param 'p'", '| sql'],
    ["EXEC('SELECT 1 FROM {{ params.p | ident }}')", param("O'Neil"), "The param 'p'", '| sql'],
  ])('is refused in %s', (sql, context, source, filter) => {
    const message = expect.stringMatching(new RegExp(`^${source} .* \\${filter}`));
    expect(prepare(sql, context)).toMatchObject({ errors: [{ code: 'value-breaks-out', severity: 'error', message }] });
  });

  test.each([
    ['{{ params.p | sql }}', param("O'Neil"), "N'O''Neil'"],
    ['{{ params.p | ident }}', param('a]b'), '[a]]b]'],
    [`'{{ params.p | replace("'", "''") }}'`, param("O'Neil"), "'O''Neil'"],
    ["'{{ params.p }}'", param("O''Neil"), "'O''Neil'"],
    ["'{{ params.p }}'", param('a]b'), "'a]b'"],
    ['[{{ params.p }}]', param("O'Neil"), "[O'Neil]"],
    ['WHERE {{ params.p }}', param("Region = 'EU'"), "WHERE Region = 'EU'"],
    ['-- {{ params.p }}', param("it's"), "-- it's"],
    ["'{{ var.value.v }}'", { variables: { v: '[1,2]' } }, "'[1,2]'"],
  ])('is not seen in %s', (sql, context, expected) => {
    expect(prepare(sql, context, 'params: {p: {default: x}}')).toBe(expected);
  });
});

test('a run needs a valid value for every param, as in Airflow', () => {
  const manifest = 'params: {p: {type: integer, minimum: 1}}';
  expect(prepare('SELECT 1', {}, manifest)).toMatchObject({
    errors: [{ message: expect.stringContaining('needs a value') }],
  });
  expect(prepare('SELECT 1', param(0), manifest)).toMatchObject({
    errors: [{ message: expect.stringContaining('at least 1') }],
  });
  expect(prepare('SELECT {{ params.p }}', param(2), manifest)).toBe('SELECT 2');
});

test('a setting that is in doubt stops the run, and a broken flow does not', () => {
  expect(prepare('SELECT 1', {}, 'defaults: {con_id: prod}')).toMatchObject({ errors: [{ code: 'unknown-key' }] });
  expect(prepare('SELECT 1', {}, 'flow: [a >> nothing]')).toBe('SELECT 1');
});

test('what cannot be previewed is told from what would fail', () => {
  expect(prepare('{{ var.value.unset }}', {})).toMatchObject({ unfaithful: true });
  expect(prepare('{{ 1 / 0 }}', {})).toMatchObject({ unfaithful: false });
});

test('secrets are masked as they are, escaped, and inside JSON', () => {
  const variables = { api_key: "k'ey-1", pin_password: '7', config: '{"token": "abcd", "host": "db17"}', region: 'EU' };
  const mask = secretMasker(fixture({ 'a.sql': '' }).pipeline, { ...RUN, variables });
  expect(["k'ey-1 N'k''ey-1'", '7', "N'7'", 'abcd db17 EU'].map(mask)).toEqual([
    "*** N'***'",
    '***',
    "N'***'",
    '*** db17 EU',
  ]);
});
