// Data in a SQL string that Jinja would change without any error.
import { expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { preview } from '../../server/src/ide';
import { edited, fixture, problems } from '../support/fixture';

const DATA = [
  "'{{1,2}}'",
  "'{{1, 2}}'",
  "N'Hello {{1}}'",
  `'Dear {{"name"}}'`,
  `'{{"a","b"}}'`,
  `'{{{"a": [1, -2]}}}'`,
  "'{{2024-10}}'",
  "'{{true}}'",
  "'x{# y #}z'",
  "'{#-###-#}'",
  '[a{{1}}]',
];

function expectFixesToKeep(data: string, sql: string, fixCount: number) {
  const files = { 'a.sql': sql };
  const [found, ...others] = checkPipeline(fixture(files).pipeline);
  expect([found?.code, others, found?.fixes?.length]).toEqual(['accidental-jinja', [], fixCount]);
  for (const { edits } of found.fixes) {
    const fixed = edited(files, edits);
    const rendered = preview(fixture(fixed).snapshot, 'a').sql;
    expect([problems(fixed), rendered]).toEqual([[], expect.stringContaining(data)]);
    expect(rendered).not.toContain('{{ run_id }}');
  }
}

test.each([...DATA, "'{{ 1 }}'", "'one\n{# two #}\nthree'"])('each fix keeps %s in plain SQL', (data) =>
  expectFixesToKeep(data, `SELECT ${data} FROM t`, 2),
);

test.each(DATA)("the fix keeps %s in a template, and the template's tags", (data) =>
  expectFixesToKeep(data, `SELECT '{{ run_id }}', ${data} FROM t`, 1),
);

test('the fix leaves a real tag of the same string at work', () =>
  expectFixesToKeep("{{1,2}}'", "SELECT '{{ run_id }} {{1,2}}'", 1));

test.each([
  "SELECT '{{ run_id }}', '{{run_id}}', '<< run_id >>'",
  `SELECT '{{ "a" if params.x else "b" }}'`,
  `SELECT '{{ "{{" }}a{{ "}}" }}', '{{ '{#' }}', 'a{{ "\\n" }}b'`,
  `SELECT '{{ 7 * 24 }}', '{{ "a" | upper }}', '{{ [1, 2] | join(",") }}'`,
  "SELECT '{{ run_id }}', '{{ 1 }}'",
  "SELECT {{1}} {# note #} -- {{2}} {# it's #}",
  "{% set n = 1 %}SELECT {{ n }};\nEXEC ('\n  SELECT 1 {# why #}\n')",
  "{# A template. #}\nEXEC ('\n  {#- why #}\n  SELECT 1')",
  "EXEC ('SELECT ''{{ run_id }}'' {# why #}')",
  "SELECT {% raw %}'{{1,2}} x{# y #}z'{% endraw %}",
])('%s is no accident', (sql) => {
  expect(problems({ 'sqldag.yml': 'params: {x: true}\nallow: [unused-param]', 'a.sql': sql })).toEqual([]);
});
