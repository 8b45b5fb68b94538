import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DIST, folderWith, sqldag } from '../support/cli';
import { startTdsServer } from '../support/tds-server';
import { useDatabase } from './dags-test';
import { OUTER_VERSIONS } from './operator-drivers';
import { describeEachAirflow, useProbe } from './probe';

const COMMAND = `exec "${process.execPath}" "${path.join(DIST, 'cli.js')}" "$@"`;

const FILES = {
  'sales/sqldag.yml': 'form: parse_time\nsearch_path: [../first, ../common]\ntemplates: ../house\nflow: [a >> b >> c]',
  'sales/a.sql': 'EXEC a {% include "./part.sql" %}',
  'sales/b.sql': 'EXEC b 1',
  'sales/c.sql': 'EXEC c 1',
  'first/README.md': '',
  'common/part.sql': '1',
  'house/dag.py.j2': '{% extends "sqldag/dag.py.j2" %}',
};

await describeEachAirflow((airflow) => {
  useDatabase(airflow);
  const probe = useProbe(airflow, 'forms_probe');
  const folder = path.join(airflow.home, 'dags');

  /** With a command that counts its calls. */
  async function deployed() {
    const top = folderWith(FILES);
    const at = (file: string) => path.join(top, file);
    const write = (file: string, text: string) => fs.writeFileSync(at(file), text);
    const install = (script: string) =>
      fs.writeFileSync(at('sql dag'), `#!/bin/sh\nprintf . >> "${at('calls')}"\n${script}\n`, { mode: 0o755 });
    install(COMMAND);
    write('calls', '');
    fs.rmSync(folder, { recursive: true, force: true });
    expect(await sqldag(['generate', at('sales'), '--out', folder])).toMatchObject({ status: 0, stderr: '' });
    const env = { SQLDAG_COMMAND: `'${at('sql dag')}'`, SQLDAG_CACHE: at('cache') };
    async function parse(more: object = {}) {
      write('calls', '');
      const { errors, warnings, dags } = await probe.ask('load', { folder, env: { ...env, ...more } });
      expect(warnings).toEqual([]);
      return { errors, dag: dags.sales, calls: fs.statSync(at('calls')).size };
    }
    const cache = () => at(`cache/sqldag-cache-${process.getuid?.()}`);
    const entries = () => fs.readdirSync(cache()).map((name) => path.join(cache(), name));
    return { at, write, install, env, parse, cache, entries };
  }

  const sql = () => probe.ask('render', { dag_id: 'sales' });
  const failure = (text: string) => ({ errors: [expect.stringContaining(text)], dag: undefined });

  test('the DAG is the one that generate writes, and keeps the SQL that it was parsed with', async () => {
    const { at, write, parse } = await deployed();
    write(
      'sales/sqldag.yml',
      `${FILES['sales/sqldag.yml']}
schedule: 6h
start_date: 2025-01-01
dag_args: { max_active_tasks: 3 }
params: { days: 7 }
macros: { tenant: { value: ours } }
defaults: { transaction: true }
groups: { legacy: { prefix: false, tooltip: Old } }
tasks: { d: { group: legacy, sql: "EXEC d '{{ tenant }}', %(day)s", parameters: { day: "{{ ds }}" }, outlets: ["s3://b/d"] } }`,
    );
    const built = await parse();
    write('sales/b.sql', 'EXEC b 2');
    const rendered = await sql();
    expect(rendered).toMatchObject({ a: 'EXEC a 1', b: 'EXEC b 1', d: "EXEC d 'ours', %(day)s" });
    expect(await probe.ask('outlets', { dag_id: 'sales' })).toEqual({ d: ['s3://b/d'] });
    await sqldag(['generate', at('sales'), '--out', folder, '--form', 'dag']);
    expect(await parse()).toEqual({ ...built, errors: [], calls: 0 });
  });

  test('a run goes on through a change to what has yet to run, and stops at any other', async () => {
    const { at, write, env, parse } = await deployed();
    const server = await startTdsServer();
    onTestFinished(server.close);
    const manifest = (flow: string) => FILES['sales/sqldag.yml'].replace('a >> b >> c', flow);
    const cases: [edits: Record<string, Record<string, string>>, sent: string, said: object, more?: object][] = [
      [{ b: { 'sales/c.sql': 'EXEC c 2', 'sales/README.md': 'New' } }, 'a 1,b 1,c 2', {}],
      [{ c: { 'common/part.sql': '2' } }, 'a 1,b 1', { c: expect.stringContaining('a ran with other SQL') }],
      [{ a: { 'sales/sqldag.yml': manifest('b >> a') } }, '', { a: expect.stringContaining('after b, which has not') }],
      [{ a: { 'sales/new.sql': 'EXEC new' } }, '', { a: expect.stringContaining('has new, which the run lacks') }],
      [{ b: { 'common/part.sql': '2' } }, 'a 1,b 1,c 1', {}, { SQLDAG_MIXED_RUNS: 'warn' }],
    ];
    for (const [day, [edits, sent, said, more]] of cases.entries()) {
      for (const [file, text] of Object.entries(FILES)) write(file, text);
      fs.rmSync(at('sales/new.sql'), { force: true });
      await parse();
      const before = server.batches.length;
      const outcome = await probe.ask('run_on_workers', {
        folder,
        dag_id: 'sales',
        date: `2025-03-0${day + 1}`,
        env: { ...env, ...more, AIRFLOW_CONN_MSSQL_DEFAULT: `${server.uri}?encrypt=false` },
        edits: Object.fromEntries(
          Object.entries(edits).map(([task, files]) => [
            task,
            Object.entries(files).reduce((all, [file, text]) => Object.assign(all, { [at(file)]: text }), {}),
          ]),
        ),
      });
      const ran = server.batches.slice(before).flatMap((batch) => /^EXEC (.*)/.exec(batch)?.[1] ?? []);
      expect([ran.join(), outcome.said]).toEqual([sent, said]);
      expect(outcome.state).toBe(sent.includes('c') ? 'success' : 'failed');
    }
  });

  // The rest doesn't depend on Airflow's version.
  if (airflow.version !== OUTER_VERSIONS[0]) return;

  test('the command is asked again after a change to anything that it read, and only then', async () => {
    const { at, write, install, parse } = await deployed();
    expect((await parse()).calls).toBe(1);
    fs.mkdirSync(at('sales/__pycache__'));
    fs.utimesSync(at('sales/a.sql'), 0, 0);
    expect((await parse()).calls).toBe(0);
    const changes: [() => void, (dag) => unknown, unknown][] = [
      [() => write('sales/b.sql', 'EXEC b 2'), async () => (await sql()).b, 'EXEC b 2'],
      [() => write('sales/größe.sql', 'EXEC d'), (dag) => Object.keys(dag.tasks).length, 4],
      [() => fs.rmSync(at('sales/größe.sql')), (dag) => Object.keys(dag.tasks).length, 3],
      [() => write('first/part.sql', '2'), async () => (await sql()).a, 'EXEC a 2'],
      [() => write('sales/README.md', 'Sales'), (dag) => dag.doc, 'Sales'],
      [
        () => write('house/task.py.j2', '{{ task.variable }} = SqlOperator(task_id="{{ task.id }}", sql="h")'),
        sql,
        { a: 'h', b: 'h', c: 'h' },
      ],
      [() => install(`: 2\n${COMMAND}`), (dag) => dag.doc, 'Sales'],
    ];
    for (const [change, read, expected] of changes) {
      change();
      const { errors, dag, calls } = await parse();
      expect([errors, calls, await read(dag)], String(change)).toEqual([[], 1, expected]);
      expect((await parse()).calls, String(change)).toBe(0);
    }
    write('sales/sqldag.catalog.json', '{');
    expect((await parse()).calls).toBe(1);
  });

  test('a task asks few of the others, sees one that runs beside it, and waits out an XCom of an earlier try', async () => {
    await (await deployed()).parse();
    const guard = (count: number, states: object, stale: string[], wait_clears = false) =>
      probe.ask('guard', { count, states, stale, wait_clears });
    // Their order is random, and gives about 10.
    expect((await guard(100, {}, [])).pulls).toBeLessThan(60);
    expect((await guard(3, { t0: 'running' }, ['t0'])).said).toContain('t0 ran with other SQL');
    expect((await guard(3, { t0: 'running' }, ['t0'], true)).said).toBeNull();
    expect((await guard(3, { t0: 'failed' }, ['t0'])).said).toBeNull();
  });

  test('a broken folder is an import error, whatever the cache holds', async () => {
    const { at, write, parse } = await deployed();
    await parse();
    write('sales/b.sql', 'SELECT {{ dss }}');
    expect(await parse()).toMatchObject(failure("b.sql:1:11: 'dss' is"));
    fs.rmSync(at('sales/sqldag.yml'));
    write('sales/a.sql', 'EXEC a');
    write('sales/b.sql', 'EXEC b');
    expect(await parse()).toMatchObject(failure('needs a sqldag.yml'));
    fs.rmSync(at('sales'), { recursive: true });
    expect(await parse()).toMatchObject(failure('Deploy the pipeline with the DAG file'));
  });

  test('a command that is missing, slow, of another version or overtaken by a change is named', async () => {
    const { at, install, parse } = await deployed();
    expect(await parse({ SQLDAG_COMMAND: at('none') })).toMatchObject(failure('was not found'));
    expect(await parse({ SQLDAG_TIMEOUT: 'soon' })).toMatchObject(failure('SQLDAG_TIMEOUT must be a number'));
    const answer = (operators: object) => `echo '${JSON.stringify({ version: '9.0.0', operators })}'`;
    for (const [script, message, more] of [
      ['sleep 60', 'gave no DAG within 0.2 seconds', { SQLDAG_TIMEOUT: '0.2' }],
      [`echo "error: unknown command 'build'" >&2; exit 2`, 'is too old'],
      ['echo Out of memory >&2; exit 134', 'ended with status 134 and no DAG:\nOut of memory'],
      [answer({ package: 'sqldag_airflow_v2', revision: 999 }), 'sqldag 9.0.0 needs the operators'],
      [answer({ package: 'sqldag_airflow_v3', revision: 1 }), 'needs the operators sqldag_airflow_v3'],
      [`(${COMMAND}); echo >> "${at('sales/c.sql')}"`, 'c.sql keeps changing'],
    ] as [string, string, object?][]) {
      install(script);
      expect(await parse(more)).toMatchObject(failure(message));
    }
    install(`(${COMMAND}); echo 'EXEC c 2' > "${at('sales/c.sql')}"`);
    expect([(await parse()).calls, (await sql()).c]).toEqual([2, 'EXEC c 2']);
  });

  test('the cache is private and bounded, and one that is damaged or out of reach only costs a call', async () => {
    const { at, parse, cache, entries } = await deployed();
    const asked = { errors: [], calls: 1 };
    await parse();
    const [entry] = entries();
    expect([cache(), entry].map((it) => fs.statSync(it).mode & 0o777)).toEqual([0o700, 0o600]);
    for (let count = 0; count < 600; count++) fs.writeFileSync(path.join(cache(), `${count}.build`), '');
    fs.writeFileSync(entry, fs.readFileSync(entry, 'utf8').replace('EXEC b 1', 'EXEC b 9'));
    expect([await parse(), (await sql()).b, entries().length]).toMatchObject([asked, 'EXEC b 1', 500]);
    expect((await parse()).calls).toBe(0);
    fs.chmodSync(cache(), 0o777);
    expect(await parse()).toMatchObject(asked);
    expect(await parse({ SQLDAG_CACHE: at('sales/a.sql') })).toMatchObject(asked);
  });
}, OUTER_VERSIONS);
