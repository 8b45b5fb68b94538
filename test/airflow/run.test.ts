import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { splitBatches } from '../../server/src/tsql/batches';
import { KIND_TASKS, otherOperator } from '../generate/pipelines';
import { folderWith, sqldag, WAREHOUSE } from '../support/cli';
import { PASSWORD, startTdsServer } from '../support/tds-server';
import { useDagsTest } from './dags-test';
import { describeEachAirflow, generateInto } from './probe';

const DATE = '2025-03-01T06:00:00+00:00';
const SAVED = "/* sqldag\r\nretries: 0\r\n*/\r\nSELECT N'größe € {{ ds }}'\r\n-- a lone CR\rPRINT 1\r\n";

const manifest = (version: string) => `
dag_id: rendered
airflow: "${version}"
encoding: windows-1252
params:
  name: O'Neil
  part: one
  ids: [1, 2.5, null]
tasks:
  inline: { sql: "EXEC p '<< ds >>', {{ params.name | sql }} -- not a.sql" }
  block:
    sql: |
      SELECT '{{ task.task_id }}'
      GO 2
  north: { file: shared.sql, params: { region: N } }
  south: { file: shared.sql, params: { region: S } }
${Object.entries({ ...KIND_TASKS, other: otherOperator(version) })
  .map(([name, keys]) => `  ${name}: ${JSON.stringify(keys)}`)
  .join('\n')}
`;

const FILES = {
  'header.sql': "/* sqldag\nparams: { own: 1.0 }\n*/ SELECT {{ params.own }}, '{{ var.value.days }}'\n\n",
  'astro.sql': '---\nretries: 0\n---\nSELECT 2\n',
  'aliases.sql': "PRINT '<< run_id >> {<< ds >>} <<< BANNER >>>'; SELECT 1 << 4 >> 2 {% raw %}<< ds >>{% endraw %}",
  'plain.sql': "/* sqldag\njinja: false\n*/\nSELECT '{{ x }} {% y %} {#,##0} {{{ << ds >>', '{'\n",
  'ending.sql': 'SELECT 3 -- see other.sql',
  'empty.sql': '',
  'shared.sql': "SELECT '{{ params.region }}', '{{ task.task_id }}'",
  'utf8_bom.sql': `\ufeff${SAVED}`,
  'utf16.sql': Buffer.from(`\ufeff${SAVED}`, 'utf16le'),
  'utf16_be.sql': Buffer.from(`\ufeff${SAVED}`, 'utf16le').swap16(),
  'ansi.sql': Buffer.from(SAVED.replace('€', '\x80'), 'latin1'),
  'filters.sql': "SELECT {{ params.ids | sql }}, {{ ds | sql }} FROM {{ 'a]b' | ident }}",
  'includes.sql': `{% from '_parts/macros.sql' import quoted %}{% include '_parts/' ~ params.part ~ '.sql' %}
GO
{% include './_parts/saved.sql' %} {{ quoted(params.name) }}{% include 'absent.sql' ignore missing %}`,
  '_parts/macros.sql': '{% macro quoted(text) %}{{ text | sql }}{% endmacro %}',
  '_parts/one.sql': "SELECT 'one'",
  '_parts/two.sql': "SELECT 'two << ds_nodash >>'",
  '_parts/saved.sql': Buffer.from("\ufeffSELECT N'ü << ds >>',\r\n", 'utf16le'),
  'Models é/dbo.one table.SQL': '---\nschema: mart\n---\n;WITH a AS (SELECT 1 AS id) SELECT * FROM a -- all\n',
  'base.sql': '/* sqldag {materialize: view, database: DW} */ SELECT 1 AS id',
  'uses_base.sql': 'SELECT * FROM {{ base }}, {{ base | upper }}\ngo 2 -- twice\n',
  'xcom/source.sql': 'SELECT id, name FROM people',
  'xcom/reader.sql': "SELECT {{ ti.xcom_pull(task_ids='source') }}",
  'failing/1_gate.sql': 'EXEC gate',
  'failing/2_never.sql': 'EXEC never',
  'failing/handler.sql': '/* sqldag\ndepends_on: 1_gate\ntrigger_rule: one_failed\n*/\nEXEC handler',
};

/** The batches of each task that ran SQL, by `sqldag render`. */
async function previews(root: string, context: object, neverRun: string[]) {
  const contextFile = path.join(folderWith({ 'context.json': JSON.stringify(context) }), 'context.json');
  const previewed: Record<string, string[]> = {};
  for (const { id, file, conn_id } of JSON.parse((await sqldag(['graph', root, '--json'])).stdout).tasks) {
    if (neverRun.includes(id) || conn_id === null) continue;
    const target = path.join(root, file ?? 'sqldag.yml');
    const { status, stdout, stderr } = await sqldag(['render', target, '--task', id, '--context', contextFile]);
    expect(status, stderr).toBe(0);
    previewed[id] = splitBatches(stdout).flatMap(({ text, repeat }) => Array(repeat).fill(text));
  }
  return previewed;
}

function sentTo({ sessions }) {
  return sessions.map(({ batches }) => batches.filter((sql) => sql !== 'SELECT @@TRANCOUNT')).toSorted();
}

await describeEachAirflow((airflow) => {
  const dagsTest = useDagsTest(airflow);

  test('a run sends the server exactly what `sqldag render` prints, and a late error fails it', async () => {
    const server = await startTdsServer();
    onTestFinished(server.close);
    server.on('FROM people', { columns: ['id', 'name'], rows: [[1, 'Zoë']] });
    server.on('EXEC gate', { print: 'Checking rows' }, { columns: ['bad'], rows: [[3]] }, { error: 'Too many' });
    const counted = { columns: ['n'], rows: [[3]] };
    server.on('FROM counted', counted);
    server.on('AS date)', counted, { columns: ['n'], rows: [[4]] });
    server.on('FROM limits', { columns: ['n'], rows: [[2]] });
    server.on('AS pass_value', { columns: ['n'], rows: [['two']] });
    server.on('EXEC flaky', { error: 'Not today' });
    const root = folderWith({ ...FILES, 'sqldag.yml': manifest(airflow.version) });
    await generateInto(path.join(airflow.home, 'dags'), root);

    const conf = { part: 'two' };
    const env = { AIRFLOW_CONN_MSSQL_DEFAULT: `${server.uri}?encrypt=false`, AIRFLOW_VAR_DAYS: '90' };
    const { runId, state, tasks, log } = await dagsTest('rendered', { date: DATE, conf, env });
    const unsuccessful = Object.entries(tasks).filter(([, taskState]) => taskState !== 'success');
    expect(Object.fromEntries(unsuccessful), log).toEqual({
      'failing.1_gate': 'failed',
      'failing.2_never': 'upstream_failed',
      unequal: 'failed',
      not_picked: 'skipped',
      not_asked: 'skipped',
      joined: 'skipped',
    });
    expect(state).toBe('failed');
    expect(log).toMatch(/EXEC gate.*Checking rows.*Result set \(1 row\).*Too many/s);
    expect(log).toContain("The value check failed: expected 'two', got 3 in n.");
    expect(log).toContain('Failure 1 of the 1 that failure_threshold allows');
    expect(log).toContain("given two 0:01:30 [{'days': '90'}] namespace(days='90') ");
    expect(log).not.toContain(PASSWORD);

    const xcoms = { 'xcom.source': { return_value: [{ id: 1, name: 'Zoë' }] } };
    const context = { run_id: runId, logical_date: DATE, conf, variables: { days: '90' }, xcoms };
    const previewed = await previews(root, context, ['failing.2_never', 'not_picked', 'not_asked']);
    expect(sentTo(server)).toEqual(Object.values(previewed).toSorted());

    const saved = ["\n\n\nSELECT N'größe € 2025-03-01'\n-- a lone CR\nPRINT 1"];
    expect(previewed).toMatchObject({
      utf8_bom: saved,
      utf16: saved,
      utf16_be: saved,
      ansi: saved,
      'xcom.reader': ["SELECT [{'id': 1, 'name': 'Zoë'}]"],
      includes: ["SELECT 'two 20250301'\n", "SELECT N'ü 2025-03-01', N'O''Neil'"],
    });
  });

  // Runs are slow, and the one above has covered each version.
  if (airflow.version !== '3.1.8') return;

  test('a run of the example sends exactly what `sqldag render` prints', async () => {
    const server = await startTdsServer();
    onTestFinished(server.close);
    await generateInto(path.join(airflow.home, 'dags'), WAREHOUSE);
    const conf = { full_reload: true, note: "O'Neil's größe 😀" };
    const env = { AIRFLOW_CONN_WAREHOUSE: `${server.uri}?encrypt=false` };
    const { runId, state, log } = await dagsTest('sales_dw', { date: DATE, conf, env });
    expect(state, log).toBe('success');
    const previewed = await previews(WAREHOUSE, { run_id: runId, logical_date: DATE, conf }, ['fail_run']);
    expect(sentTo(server)).toEqual(Object.values(previewed).toSorted());
  });
});
