// Schedules, assets and `dag_args`. test/airflow/schedule.test.ts holds their dates against real Airflow.
import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis';
import { exactRendering } from '../../server/src/analysis/prepare';
import { outletsOf } from '../../server/src/graph';
import { newRunContext } from '../../server/src/render';
import { edited, type Files, pipelineOf, problems, RUN } from '../support/fixture';

const START = 'start_date: 2025-01-01';
const filesOf = (manifest: string, sql = 'SELECT 1') => ({ 'sqldag.yml': manifest, 'a.sql': sql });

/** The SQL, or why there is none. */
function preview(manifest: string, sql: string, context = {}): string {
  const pipeline = pipelineOf(filesOf(manifest, sql));
  const exact = exactRendering(pipeline, pipeline.tasks.get('a'), { ...RUN, ...context });
  return 'rendering' in exact
    ? exact.rendering.sql
    : `${exact.unfaithful ? 'unfaithful' : 'error'}: ${exact.errors[0].message}`;
}

test.each([
  `schedule: 6h\n${START}`,
  `schedule: "@continuous"\nmax_active_runs: 1\n${START}`,
  `schedule:\n  time: "@daily"\n${START}`,
  'schedule:',
  'schedule:\n  - s3://bucket/a.csv\n  - /data/in\n  - orders',
  'schedule: { datasets: abfss://box@account/x }',
  'schedule: { tables: [dw.Orders, Orders, "[a b].[c]"] }',
  'schedule: { table: dw.Orders, conn_id: other }',
  'schedule: [{ $object: airflow.sdk.AssetAlias, name: x }]',
  'schedule: ["mssql://h/db/s/t", "mssql://[::1]:1433/instance/db/s/t/"]',
  'schedule: [mssql://h/t]\nairflow: "2.11"',
  'schedule: "@daily"\nairflow: "3.1"',
  'dag_args: { of_the_future: 1, on_success_callback: }\nairflow: "3.4"',
  'dag_args: { template_searchpath: /x }\ntasks: { b: { operator: m.Other } }',
])('%j has no problem', (manifest) => expect(problems(filesOf(manifest))).toEqual([]));

test.each([
  ['schedule: "0 6 * * *"', 'schedule', /needs a 'start_date'/],
  ['schedule: 6h\ncatchup: true\nairflow: "3.1"', 'schedule', /needs a 'start_date'/],
  ['schedule: "@continuous"\nairflow: "3.1"', 'schedule', /needs a 'start_date'/],
  [`schedule: "@continuous"\nmax_active_runs: 2\n${START}`, '2', /one run at a time/],
  ['schedule: 0h', '0h', /longer than zero/],
  ['schedule: 9999999d', '9999999d', /at most 1000 years/],
  ['schedule: 3600', '3600', /an interval such as 6h/],
  ['schedule: None', 'None', /remove the key/],
  ['schedule: s3://a/b', 's3://a/b', /goes in a list/],
  ['schedule: { $duration: 6h }', '{ $duration: 6h }', /written as 6h/],
  ['schedule: []', 'schedule', /at least one asset/],
  ['schedule: { asset: [a] }', 'asset', /Did you mean 'assets'/],
  ['schedule: { all: [a], any: [b] }', 'any', /can't stand beside 'all'/],
  ['schedule: [{ table: a, uri: b }]', 'uri', /can't stand beside 'table'/],
  ['schedule: [{ table: "#work" }]', '#work', /A table is named as/],
  ['schedule: [{ uri: " " }]', ' ', /not empty/],
  ['schedule: [[a]]', '[a]', /An asset is a URI/],
  ['schedule: ["s3://a/{{ ds }}"]', 's3://a/{{ ds }}', /no template/],
  ['schedule: [airflow://a]', 'airflow://a', /keeps the scheme/],
  ['schedule: [self]', 'self', /keeps the name/],
  ['schedule: [mssql://host/dw.Orders]', 'mssql://host/dw.Orders', /mssql provider/],
  ['defaults: { outlets: "ftp://me:secret@h/a" }', 'ftp://me:secret@h/a', /Remove the password/],
  ['defaults: { inlets: größe }\nairflow: "2.11"', 'größe', /only ASCII/],
  ['defaults: { announce: true, args: { outlets: [] } }', 'outlets', /its own key/],
  [`schedule: { assets: a, time: "0 6-6 * * *" }\n${START}`, '0 6-6 * * *', /whole range/],
  [`schedule: { assets: a, time: "@once" }\n${START}`, '@once', /Beside assets/],
  [`schedule: 6h\ntimetable: trigger\nairflow: "2.10"\n${START}`, '6h', /came with 2.11/],
  [`schedule: 6h\ntimetable: { $object: m.Days }\n${START}`, '6h', /has its own times/],
  ['timetable: triger', 'triger', /Did you mean 'trigger'/],
  ['timetable: trigger', 'timetable', /does nothing/],
  ['start_date: 2025-01-01T06:00+25:00', '2025-01-01T06:00+25:00', /must be a date/],
  ['end_date: 9999-12-31', '9999-12-31', /Python's calendar/],
  ['dag_args: { dagrun_timeout: 2h }', '2h', /\$duration: 2h/],
  ['dag_args: { on_failure_callback: m.notify }', 'm.notify', /\$import/],
  ['dag_args: { max_active_tasks: 0 }', '0', /whole number/],
  ['dag_args: { default_args: {} }', 'default_args', /'defaults'/],
  ['dag_args: { user_defined_macros: {} }', 'user_defined_macros', /'macros'/],
  ['dag_args: { template_searchpath: /sql }', 'template_searchpath', /'search_path'/],
  ['dag_args: { fail_fast: true }\ndefaults: { trigger_rule: all_done }', 'all_done', /stops at its first failure/],
  [
    'dag_args: { render_template_as_native_obj: true }\ntasks: { b: { sql: "SELECT ?, ?", parameters: [x, "{{ 1 }}"] } }',
    '{{ 1 }}',
    /gives text/,
  ],
  ['schedule: [a, b]\ndefaults: { outlets: [b, a] }', 'schedule', /each run starts another/],
])('%j is reported at %s', (manifest, underlined, message) => {
  const found = checkPipeline(pipelineOf(filesOf(manifest)));
  expect(found.map(({ span, message }) => [manifest.slice(span.start, span.end), message])).toEqual([
    [underlined, expect.stringMatching(message)],
  ]);
});

test.each([
  ['schedule: daily', 'schedule: "@daily"'],
  ['schedule: "once"', 'schedule: "@once"'],
  ['schedule: every 6 hours', 'schedule: 6h'],
  ['schedule: 15 min', 'schedule: 15m'],
  ['schedule: 1 month', 'schedule: 1mo'],
  ['schedule: [dw.Orders]', 'schedule: [{ table: dw.Orders }]'],
  ['dag_args: { fail_stop: true }', 'dag_args: { fail_fast: true }'],
])('%s is mended', (wrong, right) => {
  const files = filesOf(`${wrong}\n${START}`);
  const mended = edited(files, checkPipeline(pipelineOf(files))[0].fixes[0].edits);
  expect([mended['sqldag.yml'], problems(mended)]).toEqual([`${right}\n${START}`, []]);
});

test("a task doesn't run while its schedule is misread, since its dates would be wrong", () => {
  expect(pipelineOf(filesOf('schedule: sometimes')).tasks.get('a').settingErrors).toHaveLength(1);
});

describe('the preview', () => {
  test('of a run that an asset starts has no date on Airflow 3, and no known interval on Airflow 2', () => {
    const [on2, on3] = ['schedule: [a]\nairflow: "2.11"', `schedule: { assets: a, time: 6h }\n${START}`];
    expect(problems(filesOf(on3, "SELECT '{{ ds }}'"))).toEqual(['a.sql: no-logical-date: ds']);
    expect(problems(filesOf(on2, "SELECT '{{ ds }}'"))).toEqual([]);
    expect(preview(on3, '{{ ds }}', { runId: 'asset_triggered__1' })).toMatch(/^error: .*no logical date/);
    expect(preview(on2, '{{ ds }}', { runId: 'dataset_triggered__1' })).toBe('2025-03-01');
    expect(preview(on2, '{{ data_interval_end }}', { runId: 'dataset_triggered__1' })).toMatch(/^unfaithful/);
  });

  test.each(['timetable: { $object: m.Days }', 'schedule: { $env: CRON }'])('with %s has ds but no interval', (key) => {
    expect(preview(key, '{{ ds }}')).toBe('2025-03-01');
    for (const name of ['data_interval_start', 'dag_run.data_interval_end'])
      expect(preview(key, `{{ ${name} }}`)).toMatch(/^unfaithful: The data interval/);
  });

  test("follows a schedule that the environment's variables give", () => {
    const manifest = `schedule: { $var: cron }\n${START}\nenvironments: { dev: { variables: { cron: "0 6 * * *" } } }`;
    const { logicalDate } = newRunContext(pipelineOf(filesOf(manifest)), new Date('2025-03-05T12:00Z'));
    expect(logicalDate).toBe('2025-03-04T06:00:00+00:00');
    const endWith = (variables: object) => preview(manifest, '{{ data_interval_end | ts_nodash }}', { variables });
    expect([{}, { cron: '@hourly' }, { cron: '' }].map(endWith)).toEqual([
      '20250302T060000',
      '20250301T070000',
      '20250301T060000',
    ]);
    expect(endWith({ cron: 'often' })).toMatch(/^unfaithful/);
  });

  test.each([
    ['trim_blocks: true', '{% if true %}\nSELECT 1{% endif %}', false],
    ['trim_blocks: true', '{% if true -%}\nSELECT {{ 1 }}{% endif %}', true],
    ['lstrip_blocks: true', '  {% if true %}SELECT 1{% endif %}', false],
    ['keep_trailing_newline: true', 'SELECT 1\n', false],
    ['variable_start_string: "[["', 'SELECT [[ 1 ]]', false],
    ['trim_blocks: false, cache_size: 5', '{% if true %}\nSELECT 1{% endif %}', true],
  ])('under { %s } of %j is faithful: %s', (options, sql, isFaithful) => {
    const shown = preview(`dag_args: { jinja_environment_kwargs: { ${options} } }`, sql);
    expect(shown.trim()).toMatch(isFaithful ? /^SELECT 1$/ : /^unfaithful: .*jinja_environment_kwargs/);
  });

  test('leaves an undefined name to template_undefined', () => {
    const withClass = (name: string) => `dag_args: { template_undefined: { $import: jinja2.${name} } }`;
    const sql = 'SELECT 1{{ nothing }}{{ params.none }}';
    expect(preview(withClass('Undefined'), sql)).toMatch(/^unfaithful: .*template_undefined/);
    expect(problems(filesOf(withClass('Undefined'), sql)).filter((it) => !/cannot-preview/.test(it))).toEqual([]);
    expect(preview(withClass('StrictUndefined'), sql)).toMatch(/^error/);
  });
});

describe('announce', () => {
  function announced(files: Files, manifest = '') {
    const pipeline = pipelineOf({ 'sqldag.yml': `defaults: { announce: true, conn_id: DW }\n${manifest}`, ...files });
    const uris = [...pipeline.tasks.values()].flatMap((task) =>
      outletsOf(pipeline, task).map(({ uri }) => `${task.id} ${uri.replace('x-mssql://dw/', '')}`),
    );
    return uris.sort();
  }

  test('gives the tables whose rows change, through procedures too, and what a model stores', () => {
    const files = {
      'ddl.sql': 'CREATE TABLE s.Empty (n int)\nGO\nCREATE PROC s.Fill AS INSERT s.Filled SELECT n FROM s.Source',
      'call.sql': 'EXEC s.Fill',
      'into.sql':
        'SELECT 1 AS n INTO #work; SELECT n INTO [A b].[c/d] FROM #work; DELETE Far.Sales.dbo.T; DELETE Old..T',
      'stored.sql': '/* sqldag\nmaterialize: table\n*/\nSELECT 1 AS n',
      'viewed.sql': '/* sqldag\nmaterialize: view\n*/\nSELECT 1 AS n',
      'quiet.sql': '/* sqldag\nannounce: false\n*/\nDELETE s.Log',
    };
    expect(announced(files)).toEqual([
      'call s/filled',
      'into a%20b/c%2Fd',
      'into dbo/t',
      'into old/dbo/t',
      'stored dbo/stored',
      'viewed dbo/viewed',
    ]);
  });

  test('names the database where the files do', () => {
    const sql = (database: string) => `/* sqldag\ndatabase: "${database}"\n*/\nDELETE s.T`;
    expect(announced({ 'a.sql': sql('Sales') })).toEqual(['a s/t', 'a sales/s/t']);
    expect(announced({ 'a.sql': sql('{{ var.value.db }}') })).toEqual(['a s/t']);
    expect(announced({ 'a.sql': 'CREATE DATABASE Own\nGO\nUSE Own\nDELETE s.T' })).toEqual(['a own/s/t', 'a s/t']);
  });

  test("is left to a table's last writer that is sure to run, and never to one that handles a failure", () => {
    const files = { 'empty.sql': 'TRUNCATE TABLE s.T', 'fill.sql': 'INSERT s.T VALUES (1)', 'more.sql': 'DELETE s.T' };
    expect(announced(files, 'flow: [empty >> fill >> more]')).toEqual(['more s/t']);
    const handler = 'flow: [empty >> fill >> more]\ntasks: { more: { trigger_rule: one_failed } }';
    expect(announced(files, handler)).toEqual(['fill s/t']);
    const branch = 'flow: [empty >> fill >> ask]\ntasks: { ask: { sql: SELECT 1, branch: { if_true: more } } }';
    expect(announced(files, branch)).toEqual(['fill s/t', 'more s/t']);
    const either = 'flow: [empty >> ask]\ntasks: { ask: { sql: SELECT 1, branch: { if_true: fill, if_false: more } } }';
    expect(announced(files, either)).toEqual(['fill s/t', 'more s/t']);
  });
});
