// The exporter, in real Airflow.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { openPipeline } from '../../server/src/disk';
import { chooseDag, compare, exporterScript, loadExport } from '../../server/src/import';
import type { DagExport, Value, WrittenDag, WrittenTask } from '../../server/src/import/written';
import { adopted, copyOfRepository, summary, WHOLE } from '../import/written';
import { AIRFLOW_VERSIONS, type AirflowRelease, airflowPython, execute, lintPython } from '../support/airflow';
import { folderWith, sqldag } from '../support/cli';
import { ROOT } from '../support/prerequisites';
import { until } from '../support/until';

const pythons = new Map(await Promise.all(AIRFLOW_VERSIONS.map(async (it) => [it, await airflowPython(it)] as const)));
const withoutAirflow = await lintPython();
const among = (...versions: AirflowRelease[]) => versions.filter((version) => pythons.get(version));

const VARIABLES = {
  AIRFLOW_CONN_WAREHOUSE: 'odbc://etl:hush-1@db/dw',
  AIRFLOW_CONN_SOURCE: 'mssql://hush-user:hush-2@hush-host:14330/hushdb?path=/hush/in',
  AIRFLOW_CONN_OTHER: 'mssql://etl:hush-3@hush-other/db',
  AIRFLOW_VAR_CONFIG: '{"emails": ["hush@example.com"], "top": 31337, "login": {"name": "hush-name"}}',
  AIRFLOW_VAR_STAGE: 'hushprod',
  AIRFLOW_VAR_CRON: '17 3 * * *',
  AIRFLOW_VAR_REGION: 'hush-eu',
  AIRFLOW_VAR_RETRIES: '0',
  AIRFLOW_VAR_CONN: 'hush_conn',
  AIRFLOW_VAR_SCHEMA: 'hush_dw',
  AIRFLOW_VAR_PAIR: 'a:hush-b',
  AIRFLOW_VAR_PACKED: btoa('{"key": "hushpacked"}'),
  AIRFLOW_VAR_TABLES: '["Orders"]',
  DW_KEY: 'hush-key',
};

/** Airflow's home is the repository, and has no configuration and no database. */
function exported(version: AirflowRelease, repository: string, file: string, more = {}, signal?: AbortSignal) {
  const own = { AIRFLOW_HOME: repository, AIRFLOW_VAR_SQL_PATH: path.join(repository, 'include/sql') };
  const env = { PATH: process.env.PATH, ...VARIABLES, ...own, ...more };
  return loadExport(path.join(repository, file), { python: pythons.get(version), env, signal });
}

const filesIn = (folder: string) => fs.readdirSync(folder, { recursive: true }).sort();
const tasksOf = (dag: WrittenDag) => Object.fromEntries(dag.tasks.map((task) => [task.id, task]));
const entriesOf = (value: Value | undefined) => Object.fromEntries((value as { items: [string, Value][] }).items);
const code = (path: string) => ({ type: 'import', path });
const asset = (uri: string) => ({ type: 'asset', uri, args: {} });
const variable = (name: string, more = {}) => ({ type: 'reference', source: 'variable', name, path: [], ...more });
const field = (...path: string[]) => ({ type: 'reference', source: 'connection', name: 'source', path });
const computed = (...from: string[]) => ({ type: 'withheld', why: 'untraced', from });
const SECRET = { type: 'withheld', why: 'secret', from: [] };

test.for(among('2.7.3', '3.1.8', '3.3.2'))(
  'Airflow %s exports each kind of thing, and writes no file',
  async (version) => {
    const repository = copyOfRepository();
    const before = filesIn(repository);
    const all = await exported(version, repository, 'dags/kinds.py');
    expect(filesIn(repository)).toEqual(before);

    const isOld = version.startsWith('2.');
    const runs = isOld ? 'data_interval' : 'trigger';
    const dag = chooseDag(all, 'kinds');
    expect(all).toMatchObject({ airflow: version, dagsFolder: '.', reads: [] });
    expect(all.pluginMacros).toEqual({ 'calendar.quarter': code('calendar_plugin.quarter') });
    expect(dag.args).toEqual({ dagrun_timeout: { type: 'timedelta', seconds: 3600 }, tags: ['a', 'b'] });
    expect(dag).toMatchObject({
      timetable: { kind: 'cron', cron: '0 6 * * *', zone: 'Europe/Berlin', runs },
      catchup: isOld,
      startDate: { iso: '2025-01-01T00:00:00+01:00', zone: 'Europe/Berlin' },
      params: [
        { name: 'region', default: 'EU' },
        { name: 'days', default: 7, description: 'How far back', schema: { type: 'integer', minimum: 1 } },
      ],
      macros: { fiscal_year: code('company.tools.fiscal_year') },
      filters: { twice: { type: 'local', name: '<lambda>', file: 'kinds.py', line: 31 } },
      groups: [
        { id: 'extract', prefix: true, args: { tooltip: 'From the ERP' } },
        { id: 'extract.legacy', parent: 'extract', prefix: false },
      ],
    });
    expect(dag.searchPath.map(({ path }) => path)).toEqual(['../include/sql', undefined]);
    expect(dag.files.map(({ path }) => path)).toEqual(['../include/sql/load_orders.sql', '../include/sql/macros.sql']);
    expect(dag.edges.map(({ from, to, label }) => [from, label ?? '>>', to].join(' '))).toEqual([
      ...[
        'extract.orders >> values',
        'procedure then audited',
        'audited >> check',
        'check >> end',
        'values >> flowing',
      ],
      ...['start >> extract.orders', 'start >> several', 'start >> end'],
    ]);

    const tasks = tasksOf(dag);
    expect(tasks['extract.orders']?.settings).toEqual({
      retries: 2,
      on_retry_callback: {
        type: 'object',
        class: code('company.tools.Notifier'),
        positional: [],
        args: { channel: '#data' },
      },
      outlets: [asset('s3://dw/orders')],
    });
    expect(tasks.several?.sql).toEqual({
      operator: 'SQLExecuteQueryOperator',
      scripts: [{ text: 'SELECT {{ macros.calendar.quarter(ds) }}' }, { file: 'missing.sql' }],
      args: {
        conn_id: 'warehouse',
        autocommit: true,
        parameters: { type: 'tuple', items: [1, { type: 'number', kind: 'float', text: '1.0' }] },
      },
      connectionType: 'odbc',
    });
    expect(tasks.procedure?.args).toEqual({ procedure: 'dw.Report' });
    expect(tasks.mapped?.args).toEqual({ conn_id: 'warehouse', autocommit: true });
    expect(tasks).toMatchObject({
      several: { group: 'extract.legacy', settings: { retries: 5 }, params: [{ name: 'days', default: 1 }] },
      procedure: { overrides: [], sql: { scripts: [{ text: 'EXEC dw.Report' }], args: { conn_id: 'reports' } } },
      audited: { overrides: ['execute'], settings: { on_failure_callback: { type: 'local', name: 'own', line: 17 } } },
      check: { line: 46, sql: { operator: 'SQLValueCheckOperator', args: { pass_value: '1', tolerance: 0.1 } } },
      mapped: { mapped: { by: 'expand', over: { items: [['sql', ['a', 'b']]] } } },
      start: { setup: true },
      end: { teardown: { failsRun: false } },
      flowing: { decorator: '@task', args: { python_callable: { type: 'local', name: 'flowing' } } },
      values: { args: { templates_dict: { items: [['late', true]] } } },
    });
    expect(tasks.values?.args.op_args).toEqual([
      { type: 'set', items: ['a', 'b'] },
      { type: 'number', kind: 'int', text: '1152921504606846976' },
      { type: 'number', kind: 'decimal', text: '1.10' },
      { type: 'date', iso: '2025-01-02' },
      { type: 'datetime', iso: '2025-01-02T03:00:00' },
      { type: 'enum', class: 'company.tools.Level', name: 'HIGH', value: 2 },
    ]);
    expect(entriesOf(tasks.values?.args.op_kwargs)).toEqual({
      rows: { type: 'output', task: 'extract.orders', key: 'return_value' },
      partly: {
        type: 'object',
        class: code('functools.partial'),
        positional: [code('company.tools.notify'), 1],
        args: {},
      },
      lock: { type: 'opaque', class: 'builtins.object' },
    });
    expect(all.dags.slice(1)).toMatchObject([
      {
        timetable: { kind: 'assets', assets: { needs: 'all', items: ['s3://dw/orders', 's3://dw/lines'].map(asset) } },
        startDate: { moving: true },
        tasks: [{ settings: { doc_md: { type: 'withheld', why: 'moving' } } }],
      },
      { timetable: { kind: 'interval', every: { seconds: 21_600 }, runs } },
      { timetable: { kind: 'other', timetable: { type: 'object', args: { interval: { seconds: 86_400 } } } } },
    ]);
  },
);

test.for(among('2.7.3', '3.3.2'))('Airflow %s writes references, and no value that was read', async (version) => {
  const all = await exported(version, copyOfRepository(), 'dags/reads.py');
  expect(JSON.stringify(all)).not.toMatch(/hush|31337|14330|17 3|aHVzaC|Zq\d/i);
  expect(all.reads.filter(({ steers }) => steers).map(({ name }) => name)).toEqual(['stage', 'packed', 'tables']);

  const dag = chooseDag(all, undefined);
  const tasks = tasksOf(dag);
  const config = (...path: string[]) => variable('config', { json: true, path });
  expect(dag).toMatchObject({
    timetable: { cron: variable('cron') },
    searchPath: [{ written: variable('sql_path'), path: '../include/sql' }],
    params: [{ default: variable('region') }, { default: SECRET }],
  });
  // The real number of retries is Airflow's default.
  expect(tasks.sql?.settings).toEqual({ email: config('emails'), retries: variable('retries', { cast: 'int' }) });
  const parts = ['SELECT TOP ', config('top'), ' * FROM ', variable('schema'), ".T WHERE Host = '", field('host'), "'"];
  expect(tasks).toMatchObject({
    sql: { sql: { scripts: [{ text: { type: 'text', parts } }], args: { conn_id: variable('conn') } } },
    file: { settings: { pool_slots: variable('slots', { default: 1, cast: 'int' }) } },
    login: { sql: { scripts: [{ text: SECRET }] } },
    no_secret: { sql: { scripts: [{ text: "UPDATE U SET Password=OldPassword, Pwd = '{{ ds }}'" }] } },
    blind: { args: { op_args: [computed('Variable packed'), 'plain'] } },
    load_Orders: { args: { sql: { parts: ['DELETE ', variable('tables', { json: true, path: [0] })] } } },
  });
  expect(entriesOf(tasks.values?.args.op_kwargs)).toMatchObject({
    defaulted: variable('absent', { default: 'plain' }),
    secret_default: variable('absent_password', { default: SECRET }),
    loaded: config('login', 'name'),
    password: field('password'),
    port: field('port'),
    extra: field('extra_dejson', 'path'),
    env: variable('DW_KEY', { source: 'env' }),
    unset: variable('DW_UNSET', { source: 'env', default: 'fallback' }),
    set: variable('DW_KEY', { source: 'env', default: 'spare' }),
    copied: { items: [['DW_KEY', variable('DW_KEY', { source: 'env' })]] },
    either: variable('DW_OTHER', { source: 'env', default: computed() }),
    notifier: { args: { channel: variable('region') } },
    chosen: 'big',
    upper: computed('Variable schema'),
    encoded: computed('connection source'),
    piece: computed('Variable pair'),
    delay: computed('Variable retries'),
    by_hook: computed('connection other'),
    url: SECRET,
    headers: { items: Object.entries({ Authorization: SECRET, Accept: 'text/plain' }) },
    template: { items: [['password', '{{ var.value.password }}']] },
  });
});

/** What Airflow makes of a DAG, whichever operators run its SQL. */
function outline({ dags: [dag] }: DagExport, isSql: (task: WrittenTask) => boolean) {
  const { args, defaultArgs, files, searchPath, tasks = [], edges = [], macros = {}, ...rest } = dag ?? {};
  const taskOutline = (task: WrittenTask) => {
    const { line, bases, takes, templateFields, sql, overrides, class: code, args, ...shared } = task;
    return isSql(task) ? shared : { ...shared, args, class: code };
  };
  return {
    ...rest,
    args: { ...args, doc_md: String(args?.doc_md).split('\n\n## Tables written')[0] },
    macros: Object.entries(macros).filter(([name]) => !name.startsWith('env_')),
    tasks: Object.fromEntries(tasks.map((task) => [task.id, taskOutline(task)])),
    edges: edges.map((edge) => JSON.stringify(edge)).sort(),
  };
}

test.for(among('2.11.2', '3.3.2'))(
  'in Airflow %s, the DAG generated from an adopted one equals it',
  async (version) => {
    const repository = copyOfRepository();
    const written = await exported(version, repository, 'dags/whole.py');
    if (version === '3.3.2')
      await expect(`${JSON.stringify(written, null, 1).replaceAll(repository, '/repository')}\n`).toMatchFileSnapshot(
        WHOLE,
      );
    const folder = adopted(repository, written);
    expect(summary(compare(openPipeline(folder).pipeline, written, chooseDag(written, undefined)))).toEqual([]);

    const out = path.join(repository, 'dags/generated');
    expect(await sqldag(['generate', folder, '--out', out])).toMatchObject({ status: 0, stderr: '' });
    const generated = await exported(version, repository, 'dags/generated/whole.py');
    const isSql = ({ id }: WrittenTask) => !!tasksOf(chooseDag(written, undefined))[id]?.sql;
    expect(outline(generated, isSql)).toEqual(outline(written, isSql));
    const tasks = tasksOf(chooseDag(generated, undefined));
    expect(tasks.lines?.args).not.toMatchObject({ transaction: true });
    expect(tasks.report?.args).toMatchObject({
      conn_id: 'reports',
      database: 'Mart',
      transaction: true,
      parameters: tasksOf(chooseDag(written, undefined)).report?.args.parameters,
    });
    for (const { name, text } of chooseDag(written, undefined).files)
      expect(fs.readFileSync(path.join(out, 'whole_sql', String(name)), 'utf8')).toBe(text);
  },
);

describe.skipIf(!pythons.get('2.7.3'))('what stops an export', () => {
  const MISSING = "reads the variable 'absent', and Airflow's database can't be read here. Set AIRFLOW_VAR_ABSENT";
  test.for([
    ['from airflow.models import Variable\nVariable.get("absent")', ['dag.py", line 2', MISSING]],
    ['from airflow.hooks.base import BaseHook\nBaseHook.get_connection("absent")', ['Set AIRFLOW_CONN_ABSENT']],
    [
      'import os\n\ndict(password="hush-1", n=int(os.environ["DW_KEY"]))',
      ['line 3', "invalid literal for int() with base 10: '***'"],
    ],
    ['print("{}")', ['dag.py makes no DAG.']],
  ] as const)('%s', async ([source, expected]) => {
    const message = await exported('2.7.3', folderWith({ 'dag.py': source }), 'dag.py').catch(String);
    for (const text of expected) expect(message).toContain(text);
    expect(message).not.toMatch(/hush|export_dag/);
  });

  test('cancelling, which ends the process that loads the DAG', async () => {
    const source = 'import os, time\nopen(__file__ + ".pid", "w").write(str(os.getpid()))\ntime.sleep(600)';
    const folder = folderWith({ 'dag.py': source, 'dag.py.pid': '' });
    const pid = () => Number(fs.readFileSync(path.join(folder, 'dag.py.pid'), 'utf8'));
    const controller = new AbortController();
    const result = exported('2.7.3', folder, 'dag.py', {}, controller.signal);
    await until('the DAG to start', pid);
    controller.abort(new Error('Cancelled'));
    await expect(result).rejects.toThrow('Cancelled');
    expect((await execute('ps', ['-o', 'stat=', '-p', String(pid())])).stdout).toMatch(/^\s*(Z.*)?\s*$/);
  });
});

describe.skipIf(!withoutAirflow)('the script', () => {
  test('says so when its Python has no Airflow', async () => {
    const file = path.join(folderWith({ 'dag.py': '' }), 'dag.py');
    await expect(loadExport(file, { python: withoutAirflow })).rejects.toThrow(`${withoutAirflow} has no Airflow.`);
  });

  test("takes the same names for a secret's as the editor", async () => {
    const folder = folderWith({ 'export_dag.py': exporterScript() });
    const check = `import json, sys, export_dag as it
for case in json.load(open(sys.argv[1])):
    written = it.without_secrets(case["value"], case["name"])
    if (written != case["value"]) != ("***" in case["shown"]): print(case)`;
    const vectors = path.join(ROOT, 'test/cases/secrets.json');
    expect(await execute(withoutAirflow ?? '', ['-c', check, vectors], { cwd: folder })).toEqual({
      status: 0,
      stdout: '',
      stderr: '',
    });
  });
});
