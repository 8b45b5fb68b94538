import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { groupModuleOf } from '../../server/src/airflow';
import { kinds, NAMES, SETTINGS } from '../generate/pipelines';
import { WHOLE_ENVIRONMENT, whole } from '../generate/shapes';
import { folderWith, sqldag } from '../support/cli';
import { pipelineOf } from '../support/fixture';
import { startTdsServer } from '../support/tds-server';
import { useDatabase } from './dags-test';
import { OUTER_VERSIONS } from './operator-drivers';
import { describeEachAirflow, generateEach, useProbe } from './probe';

const SALES = {
  'sqldag.yml': `
dag_id: sales-eu
form: task_group
schedule: "0 6 * * *"
start_date: 2025-01-01
dag_args: { on_failure_callback: { $import: missing.alerts.notify } }
params: { region: { enum: [EU, US, UK], default: EU }, days: 7, level: 1 }
macros: { tenant: { value: ours } }
defaults: { conn_id: warehouse, owner: data }
groups: { legacy: { prefix: false } }
tasks:
  choose: { branch: { param: region, cases: { EU: [report], US: [], UK: [] } }, depends_on: extract }
  report: { group: legacy, outlets: ["s3://bucket/report"], sql: "{% if true %}\\nEXEC report {{ ti.xcom_pull('orders')[0].n }}{% endif %}" }
`,
  'extract/orders.sql': "EXEC orders '{{ params.region }}', {{ params.days }}, {{ params.level }}, '{{ tenant }}'",
};

const HOST = `
import pendulum
from generated.sales_eu_group import sales_eu_group
from sqldag_airflow_v2 import DAG, SqlOperator, TaskGroup

with DAG(
    "host",
    schedule=None,
    start_date=pendulum.datetime(2025, 1, 1),
    params={"days": 30},
    user_defined_macros={"tenant": "theirs"},
    jinja_environment_kwargs={"trim_blocks": True},
    default_args={"conn_id": "other", "database": "Other", "owner": "host", "retries": 0, "pool": "default_pool",
                  "depends_on_past": False, "email": ["a@example.com"], "trigger_rule": "all_done", "do_xcom_push": False},
) as dag:  # airflow
    first = SqlOperator(task_id="extract", sql="EXEC first '{{ tenant }}'")
    eu = sales_eu_group("eu")
    with TaskGroup("abroad"):
        us = sales_eu_group("us", params={"region": "US", "level": 2}, default_args={"owner": "us"})
    first >> [eu, us] >> SqlOperator(task_id="after", sql="EXEC after", trigger_rule="all_success")
`;

const hostOf = (id: string, call: string) => `
import pendulum
from generated.${id}_group import ${id}_group
from sqldag_airflow_v2 import DAG, SqlOperator

with DAG("with_${id}", schedule=None, start_date=pendulum.datetime(2025, 1, 1)) as dag:  # airflow
    SqlOperator(task_id="before", sql="-") >> ${id}_group(${call}) >> SqlOperator(task_id="after", sql="-")
`;

await describeEachAirflow((airflow) => {
  useDatabase(airflow);
  const probe = useProbe(airflow, 'forms_probe');
  const folder = path.join(airflow.home, 'dags');
  const operators = airflow.version < '3' ? 'airflow.operators' : 'airflow.providers.standard.operators';

  async function load(files: Record<string, string> | undefined, host: string) {
    if (files) {
      fs.rmSync(folder, { recursive: true, force: true });
      const args = ['generate', folderWith(files), '--form', 'task_group', '--out', path.join(folder, 'generated')];
      const { status, stderr } = await sqldag(args);
      expect(status, stderr).toBe(0);
    }
    // Python would take what it compiled within the same second for current.
    fs.rmSync(path.join(folder, 'team'), { recursive: true, force: true });
    fs.mkdirSync(path.join(folder, 'team'), { recursive: true });
    fs.writeFileSync(path.join(folder, 'team/host.py'), host);
    return probe.ask('load', { folder });
  }

  async function run(dag_id: string) {
    const server = await startTdsServer();
    onTestFinished(server.close);
    server.on("orders 'EU'", { columns: ['n'], rows: [[11]] });
    server.on("orders 'US'", { columns: ['n'], rows: [[22]] });
    server.on('EXEC flaky', { error: 'Not today' });
    const uri = `${server.uri}?encrypt=false`;
    const env = { AIRFLOW_CONN_WAREHOUSE: uri, AIRFLOW_CONN_OTHER: uri, AIRFLOW_CONN_MSSQL_DEFAULT: uri };
    const { state, tasks } = await probe.ask('run_unlogged', { dag_id, date: '2025-03-01', conf: {}, env });
    const others = Object.fromEntries(Object.entries(tasks).filter(([, it]) => it !== 'success'));
    return { state, others, sent: server.batches.filter((sql) => sql.includes('EXEC')).toSorted() };
  }

  test('a pipeline runs twice in a DAG of another folder, each time with its own ids, params and settings', async () => {
    const { errors, warnings, dags } = await load(SALES, HOST);
    expect([errors, warnings, Object.keys(dags)]).toEqual([[], [], ['host']]);
    for (const syntax of ['regexp', 'glob'])
      expect(await probe.ask('dag_files', { folder, syntax })).toEqual(['team/host.py']);
    const own = { conn_id: 'warehouse', database: null, trigger_rule: 'all_success', email: ['a@example.com'] };
    expect(dags.host.tasks).toMatchObject({
      'eu.extract.orders': { ...own, owner: 'data', upstream: ['extract'] },
      'abroad.us.legacy.report': { ...own, owner: 'us', upstream: ['abroad.us.choose', 'abroad.us.extract.orders'] },
      after: { upstream: ['abroad.us.pipeline_done', 'eu.pipeline_done'], conn_id: 'other', database: 'Other' },
    });
    expect(Object.keys(dags.host.params)).toEqual(['days']);
    expect(Object.keys(await probe.ask('outlets', { dag_id: 'host' }))).toEqual([
      'eu.legacy.report',
      'abroad.us.legacy.report',
    ]);
    expect(await run('host')).toEqual({
      state: 'success',
      others: { 'abroad.us.legacy.report': 'skipped' },
      sent: [
        '\nEXEC report 11',
        'EXEC after',
        "EXEC first 'theirs'",
        "EXEC orders 'EU', 30, 1, 'ours'",
        "EXEC orders 'US', 30, 2, 'ours'",
      ],
    });
  });

  test.for([
    ['params={"regoin": "US"}', "sales-eu has no param 'regoin'. It has days, level, region."],
    ['params={"region": "FR"}', "The param 'region' of sales-eu can't have that value: 'FR' is not one of"],
    ['default_args={"trigger_rule": "all_done"}', 'could hide a failure'],
  ])('a call with %s is an import error', async ([call, message]) => {
    const files = fs.existsSync(path.join(folder, 'generated/sales_eu_group')) ? undefined : SALES;
    expect((await load(files, hostOf('sales_eu', call))).errors).toEqual([expect.stringContaining(message)]);
  });

  test("a call's own connection and database are in the tables that it announces", async () => {
    const manifest = `
dag_id: moved
defaults: { conn_id: warehouse, database: Sales, announce: true }
tasks:
  load: { sql: DELETE dw.Orders, outlets: [s3://bucket/a, { table: dbo.Accounts, conn_id: crm }] }
  own: { sql: DELETE dw.Log, conn_id: audit, database: Audit }`;
    const calls = [
      '"us", default_args={"conn_id": "Warehouse US", "database": "Sales_US"})',
      'moved_group("any", default_args={"database": "{{ var.value.db }}"})',
      'moved_group("eu"',
    ];
    expect((await load({ 'sqldag.yml': manifest }, hostOf('moved', calls.join(' >> ')))).errors).toEqual([]);
    const named = ['s3://bucket/a', 'x-mssql://crm/dbo/accounts'];
    expect(await probe.ask('outlets', { dag_id: 'with_moved' })).toMatchObject({
      'us.load': [...named, 'x-mssql://warehouse%20us/dw/orders', 'x-mssql://warehouse%20us/sales_us/dw/orders'],
      'us.own': ['x-mssql://audit/audit/dw/log', 'x-mssql://audit/dw/log'],
      'any.load': [...named, 'x-mssql://warehouse/dw/orders'],
      'eu.load': [...named, 'x-mssql://warehouse/dw/orders', 'x-mssql://warehouse/sales/dw/orders'],
    });
  });

  test("other operators use the pipeline's ids, and none of them hides a failure from what follows", async () => {
    const manifest = `
dag_id: mixed
airflow: "${airflow.version}"
inline: true
macros: { tenant: { value: ours } }
tasks:
  orders: { sql: "EXEC orders 'EU'" }
  each:
    operator: ${operators}.bash.BashOperator
    depends_on: orders
    expand: { bash_command: ["test {{ ti.xcom_pull('orders')[0].n }}{{ tenant }} = 11ours"] }
  stop: { operator: ${operators}.python.ShortCircuitOperator, args: { python_callable: { $import: gc.enable } } }
  stopped: { sql: EXEC stopped, depends_on: stop }
  flaky: { sql: EXEC flaky, depends_on: each }
  cleanup: { sql: EXEC cleanup, depends_on: flaky, trigger_rule: all_done, allow: hidden-failure }
`;
    expect((await load({ 'sqldag.yml': manifest }, hostOf('mixed', ''))).errors).toEqual([]);
    expect(await run('with_mixed')).toMatchObject({
      state: 'failed',
      others: {
        'mixed.stopped': 'skipped',
        'mixed.flaky': 'failed',
        'mixed.pipeline_done': 'upstream_failed',
        after: 'upstream_failed',
      },
    });
  });

  test('whatever a manifest can say of its tasks holds in a group as in a DAG', async () => {
    const pipelines = [whole(airflow.version[0]), kinds(airflow.version), SETTINGS, NAMES].map((files) =>
      pipelineOf(files),
    );
    const modules = pipelines.map(({ dagId }) => groupModuleOf(dagId));
    const calls = modules.map((name, at) => `    from generated.${name} import ${name}\n    ${name}("g${at}")`);
    const host = `import pendulum\nfrom airflow import DAG\nwith DAG("host", schedule=None, start_date=pendulum.datetime(2025, 1, 1)):\n`;
    fs.rmSync(folder, { recursive: true, force: true });
    generateEach(pipelines, { out: folder });
    generateEach(pipelines, { out: path.join(folder, 'generated'), form: 'task_group' });
    fs.writeFileSync(path.join(folder, 'host.py'), host + calls.join('\n'));
    const { errors, dags } = await probe.ask('load', { folder, env: WHOLE_ENVIRONMENT });
    expect(errors).toEqual([]);
    for (const [at, { dagId }] of pipelines.entries()) {
      // These are in groups that have no prefix.
      const placed = (id: string) => `g${at}.${/^(old\.x|inner\..*)$/.test(id) ? 'old.' : ''}${id}`;
      for (const [id, { group, upstream, trigger_rule, ...rest }] of Object.entries<{
        group: string;
        upstream: string[];
        trigger_rule: string;
      }>(dags[dagId].tasks)) {
        const rule = upstream.length > 0 ? { trigger_rule } : {};
        expect(dags.host.tasks[placed(id)], id).toMatchObject({
          ...rest,
          ...rule,
          upstream: upstream.map(placed).sort(),
        });
      }
    }
  });

  test('the last task ends as the pipeline would, and passes a skip of the whole group on', async () => {
    const manifest = `
dag_id: ends
tasks:
  open: { sql: EXEC begin_load, setup: true }
  load: { sql: EXEC load_rows, trigger_rule: all_done, failure_threshold: 1 }
  slow: { sql: EXEC slow }
  end_run: { sql: EXEC end_run, depends_on: [load, slow] }
  fail_run: { sql: EXEC fail_run, depends_on: [load, slow], trigger_rule: one_failed }
  close: { sql: EXEC shut, teardown: true, depends_on: open }
`;
    const { errors, dags } = await load({ 'sqldag.yml': manifest }, hostOf('ends', ''));
    expect(errors).toEqual([]);
    expect(dags.with_ends.tasks['ends.load'].trigger_rule).toBe('all_success');
    expect(dags.with_ends.tasks.after.upstream).toEqual(['ends.pipeline_done']);
    const inner: string[] = Object.keys(dags.with_ends.tasks).filter((id) => /^ends\.(?!pipeline_done)/.test(id));
    for (const [usual, others, verdict] of [
      ['success', { fail_run: 'skipped' }, /run|success/],
      ['success', { fail_run: 'skipped', close: 'failed' }, /run|success/],
      ['success', { load: 'skipped', end_run: 'skipped', slow: 'failed' }, /upstream_failed/],
      ['skipped', {}, /skipped/],
    ] as const) {
      const states = Object.fromEntries(inner.map((id) => [id, others[id.slice('ends.'.length)] ?? usual]));
      const found = await probe.ask('verdicts', { dag_id: 'with_ends', states: { before: usual, ...states } });
      expect(found['ends.pipeline_done'], JSON.stringify(others)).toMatch(verdict);
    }
  });
}, OUTER_VERSIONS);
