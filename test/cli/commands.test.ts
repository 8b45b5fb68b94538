import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { folderWith, sqldag } from '../support/cli';

const FILES = {
  'sqldag.yml': `params: {days: 7, name: {default: x, pattern: "."}}
tasks:
  eu: {file: 2_load/region.sql, params: {code: 1}}
  us: {file: 2_load/region.sql, params: {code: 2}, conn_id: far}
environments:
  dev: {variables: {v: one}}
  prod: {variables: {v: two}}
`,
  '1_start.sql': 'SELECT {{ params.days + 1 }}, {{ params.name | sql }}, {{ var.value.v }}\r\n',
  '2_load/region.sql': 'SELECT {{ params.code }}',
};

describe('check', () => {
  test('is quiet and succeeds on a sound pipeline', async () => {
    expect(await sqldag(['check'], { cwd: folderWith(FILES) })).toEqual({
      status: 0,
      stdout: 'demo: 3 tasks, no problems\n',
      stderr: '',
    });
  });

  test('gives JSON with lines from 1 and paths from the folder', async () => {
    const { status, stdout } = await sqldag([
      'check',
      folderWith({ ...FILES, 'x/bad.sql': '\n {{ run_di }}' }),
      '--json',
    ]);
    const message = "'run_di' is undefined. Did you mean 'run_id'?";
    expect([status, JSON.parse(stdout)]).toEqual([
      1,
      { diagnostics: [{ file: 'x/bad.sql', line: 2, column: 5, severity: 'error', code: 'unknown-name', message }] },
    ]);
  });

  test('checks every pipeline of a folder, and not the folder that only holds them', async () => {
    const cwd = folderWith({
      'buses/sqldag.yml': '',
      'buses/a.sql': 'SELECT 1',
      'dags/rail/trams/sqldag.yml': '',
      'dags/rail/trams/a.sql': 'SELECT {{ nope }}',
    });
    const { status, stdout } = await sqldag(['check'], { cwd });
    expect([status, stdout.replaceAll('\\', '/').split('\n')]).toEqual([
      1,
      [
        'buses: 1 task, no problems',
        expect.stringMatching(/^dags\/rail\/trams\/a.sql:1:11: error/),
        'trams: 1 task, 1 error, 0 warnings',
        '',
      ],
    ]);
  });

  test("keeps a name's escape sequences out of the terminal", async () => {
    const { stdout } = await sqldag(['check'], { cwd: folderWith({ 'a.sql': '', 'sqldag.yml': '"\\e[2J": 1' }) });
    expect(stdout).toMatch(/^sqldag\.yml:1:2: error: Unknown key '\\x1b\[2J'/);
  });
});

test('init names the call that shows the new pipeline, and the folder around it is not taken for an empty one', async () => {
  const cwd = folderWith({ 'my sales/a.sql': 'SELECT 1' });
  expect((await sqldag(['init', 'my sales'], { cwd })).stdout).toContain("`sqldag graph 'my sales'`");
  expect(await sqldag(['graph'], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/is no pipeline. Name one of those in it: my sales\./),
  });
});

describe('graph', () => {
  test('gives JSON with tasks, edges and reasons', async () => {
    const { stdout } = await sqldag(['graph', folderWith(FILES), '--json']);
    const load = { file: '2_load/region.sql', trigger_rule: 'all_success', upstream: ['1_start'] };
    expect(JSON.parse(stdout)).toMatchObject({
      dag_id: 'demo',
      tasks: [
        { id: '1_start', file: '1_start.sql', conn_id: 'mssql_default', upstream: [] },
        { id: 'load.eu', conn_id: 'mssql_default', ...load },
        { id: 'load.us', conn_id: 'far', ...load },
      ],
      edges: ['load.eu', 'load.us'].map((to) => ({ from: '1_start', to, reasons: [{ kind: 'numbered' }] })),
    });
  });

  test.each(['text', 'mermaid', 'dot'])('as %s', async (format) => {
    await expect((await sqldag(['graph', folderWith(FILES), '--format', format])).stdout).toMatchFileSnapshot(
      `graph.${format}.snap`,
    );
  });

  describe('--why', () => {
    const files = {
      'a.sql': 'INSERT t VALUES (1)',
      'g/b.sql': '\nSELECT * FROM t',
      'c.sql': '/* sqldag depends_on: b */',
      'free.sql': '',
    };
    const chain = `a runs before c:
  a → g.b
    data: reads dbo.t, written by a (g/b.sql:2)
  g.b → c
    written: c depends_on b (c.sql:1)
`;

    test.each([
      ['a', 'c', chain],
      ['c', 'a', `It is the other way round. ${chain}`],
      ['g', 'free', 'Nothing orders g and free, so they can run at the same time.\n'],
    ])('%s %s', async (first, second, stdout) => {
      expect(await sqldag(['graph', '--why', first, second, folderWith(files)])).toEqual({
        status: 0,
        stdout,
        stderr: '',
      });
    });
  });

  test('with a cycle is still printed, and fails', async () => {
    const { status, stdout, stderr } = await sqldag(['graph', '--json'], {
      cwd: folderWith({ 'a.sql': '', 'b.sql': '', 'sqldag.yml': 'flow: [a >> b >> a]' }),
    });
    expect([status, JSON.parse(stdout).edges.length]).toEqual([1, 2]);
    expect(stderr).toMatch(/^sqldag\.yml:1:\d+: error: These tasks wait for each other/);
  });
});

describe('render', () => {
  test.each([
    [['1_start.sql'], "SELECT 8, N'x', one"],
    [['1_start.sql', '--env', 'prod', '--param', 'days=1', '--param', "name=O'Neil=1"], "SELECT 2, N'O''Neil=1', two"],
    [['2_load/region.sql', '--task', 'us'], 'SELECT 2'],
    [['when.sql', '--run-id', 'mine', '--logical-date', '2025-02-03'], 'mine 2025-02-03'],
  ])('%j prints exactly the SQL, whatever else is broken', async (args, stdout) => {
    const cwd = folderWith({ ...FILES, 'when.sql': '<< run_id >> {{ ds }}', 'broken.sql': '{% if' });
    expect(await sqldag(['render', ...args], { cwd })).toEqual({ status: 0, stdout, stderr: '' });
  });

  test.each([
    ['\n{{ 1 / 0 }}', 1, /^a\.sql:2:4: error: .*zero/],
    ['{{ [1, 2] | random }}', 3, /^a\.sql:1:4: error: .*random.*cannot be previewed faithfully/],
  ])('%j ends with status %i and no SQL', async (sql, status, message) => {
    const result = await sqldag(['render', 'a.sql'], { cwd: folderWith({ 'a.sql': sql }) });
    expect(result).toEqual({ status, stdout: '', stderr: expect.stringMatching(message) });
  });

  test('says so if a setting of the task was left out', async () => {
    const cwd = folderWith({ 'sqldag.yml': 'tasks: {a: {parms: {n: 1}}}', 'a.sql': 'SELECT 1' });
    expect(await sqldag(['render', 'a.sql'], { cwd })).toEqual({
      status: 0,
      stdout: 'SELECT 1',
      stderr: expect.stringContaining('parms'),
    });
  });

  test('finds the task that a file names, with no manifest', async () => {
    const cwd = folderWith({ 'a.sql': 'SELECT * FROM {{ b }}', 'b.sql': '---\nschema: s\n---\nSELECT 1 AS n' });
    expect((await sqldag(['render', 'a.sql'], { cwd })).stdout).toBe('SELECT * FROM [s].[b]');
  });

  test('reaches no file outside the pipeline, by a path or by a link', async () => {
    const cwd = folderWith({
      'sqldag.yml': '',
      'a.sql': "{% include '../secret.sql' %}",
      'b.sql': "{% include '_link.sql' %}",
    });
    fs.writeFileSync(path.join(cwd, '../secret.sql'), 'SECRET');
    if (process.platform !== 'win32') fs.symlinkSync('../secret.sql', path.join(cwd, '_link.sql'));
    for (const file of ['a.sql', 'b.sql'])
      expect(await sqldag(['render', file], { cwd })).toMatchObject({ status: 1, stdout: '' });
  });
});

test('init writes a manifest that checks clean, and never overwrites one', async () => {
  const cwd = folderWith({ 'a.sql': 'SELECT 1' });
  expect(await sqldag(['init'], { cwd })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('It has 1 task'),
  });
  expect((await sqldag(['check'], { cwd })).stdout).toContain('no problems');
  fs.writeFileSync(path.join(cwd, 'sqldag.yml'), '# mine');
  expect((await sqldag(['init'], { cwd })).status).toBe(2);
  expect(fs.readFileSync(path.join(cwd, 'sqldag.yml'), 'utf8')).toBe('# mine');
});

test('init declares the params that the templates use, and makes up no value', async () => {
  const cwd = folderWith({
    'a.sql': "SELECT {{ params.days + 1 }}, {{ params.get('top', 5) }}, {{ params.on | default('no') | sql }}",
    'b.sql': "/* sqldag params: {own: 1} */ {% include '_part.sql' %} {{ params.own }} {{ params.get('maybe') or 0 }}",
    '_part.sql': "SELECT {{ params['the day'] | sql }},",
  });
  expect((await sqldag(['init'], { cwd })).stdout).toContain('Give days and the day a default');
  expect(parse(fs.readFileSync(path.join(cwd, 'sqldag.yml'), 'utf8')).params).toEqual({
    days: { type: 'number', description: 'Used by a.sql' },
    top: { default: 5, description: 'Used by a.sql' },
    on: { default: 'no', description: 'Used by a.sql' },
    'the day': { description: 'Used by _part.sql' },
  });
  expect((await sqldag(['check'], { cwd })).stdout).toContain('0 errors, 0 warnings');
  expect((await sqldag(['render', 'a.sql', '--param', 'days=2'], { cwd })).stdout).toBe("SELECT 3, 5, N'no'");
});

test('init gives a dag_id that no other pipeline of the repository has', async () => {
  const cwd = folderWith({ '.git/HEAD': '', 'a/b/c/d/ETL/sqldag.yml': '', 'x/sqldag.yml': 'dag_id: hr_etl' });
  const ids: string[] = [];
  for (const folder of ['finance/etl', 'hr/etl', 'sales']) {
    await sqldag(['init', folder], { cwd });
    ids.push(parse(fs.readFileSync(path.join(cwd, folder, 'sqldag.yml'), 'utf8')).dag_id);
  }
  expect(ids).toEqual(['finance_etl', 'demo_hr_etl', 'sales']);
});

test('init makes tables the default in a folder for the Astro SQL CLI, and only there', async () => {
  const astro = {
    'orders.sql': 'SELECT dbo.f(1) AS id',
    'totals.sql': '---\nschema: mart\n---\nSELECT * FROM {{ orders }}',
  };
  const cwd = folderWith(astro);
  await sqldag(['init'], { cwd });
  expect((await sqldag(['check'], { cwd })).stdout).toContain('2 tasks, no problems');
  expect((await sqldag(['render', 'orders.sql'], { cwd })).stdout).toContain(
    'SELECT * INTO [dbo].[orders__sqldag_new]',
  );
  for (const files of [{ ...astro, 'load.sql': 'DELETE t' }, { 'report.sql': 'SELECT 1' }]) {
    const other = folderWith(files);
    await sqldag(['init', other]);
    expect(fs.readFileSync(path.join(other, 'sqldag.yml'), 'utf8')).not.toContain('materialize');
  }
});

test('lineage follows every branch of a template, with the defaults of its params', async () => {
  const sql = 'SELECT * FROM {% if run_id %}t_{{ params.days }}{% else %}u{% endif %} JOIN v_{{ ds }} ON 1 = 1';
  const { stdout, stderr } = await sqldag(['lineage', 'a.sql', '--json'], {
    cwd: folderWith({ ...FILES, 'a.sql': sql }),
  });
  expect([JSON.parse(stdout).reads, stderr]).toEqual([['t_7', 'u'], expect.stringContaining('unknown')]);
});

test.each([
  [['graph', '--why', 'eu'], 'two tasks'],
  [['graph', '--why', 'load', 'eu'], 'share no task'],
  [['chek'], 'Did you mean check?'],
  [['check', 'nowhere'], 'There is no file or folder nowhere'],
  [['run', ''], 'A path must not be empty'],
  [['graph', '--why', '', ''], 'two tasks'],
  [['run', '1_start.sql', '--task', 'eu'], '--task names no task of 1_start.sql, which has 1_start.'],
  [['lineage', 'sqldag.yml'], 'is the manifest'],
  [['exporter', '--out', '1_start.sql/x.py'], "Can't write 1_start.sql/x.py: "],
  [['init', '1_start.sql'], 'a part of the path is a file, not a folder.'],
  [['render', '1_start.sql', '--context', 'no.json'], 'as the context: no such file or directory.'],
  [['graph', '--format', 'png'], 'mermaid'],
  [['render', '2_load/region.sql'], 'It has load.eu, load.us'],
  [['render', '1_start.sql', '--param', 'dayz=1'], "Did you mean 'days'?"],
  [['render', '1_start.sql', '--param', 'days=soon'], 'days'],
  [['render', '1_start.sql', '--env', 'test'], 'has dev, prod'],
  [['render', '1_start.sql', '--logical-date', '31/1/25'], 'such as 2025-01-31'],
  [['render', '1_start.sql', '--context', '1_start.sql'], "Can't use 1_start.sql as the context"],
])('%j is a wrong call, and says why', async (args, words) => {
  const { status, stdout, stderr } = await sqldag(args, { cwd: folderWith(FILES) });
  expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining(words)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test.each([
  [['render', 'a.sql'], /^sqldag.yml:2:1: error: This is not valid YAML.*\n.*'params' has no key 'days'/],
  [
    ['render', 'a.sql', '--env', 'dev'],
    /has none.\nThe cause may be an error in line 2 of sqldag.yml: This is not valid/,
  ],
])('%j names the error that hides a part of the manifest', async (args, words) => {
  const cwd = folderWith({
    'sqldag.yml': 'params:\n\tdays: 1\nenvironments:\n\tdev: {}',
    'a.sql': '{{ params.days }}',
  });
  expect((await sqldag(args, { cwd })).stderr).toMatch(words);
});

test.each(['check', 'graph', 'render', 'run', 'generate', 'init'])('%s has --help', async (command) => {
  expect(await sqldag([command, '--help'])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`Usage: sqldag ${command}`),
  });
});

test('the totals of check count the problems that it leaves out too', async () => {
  const { stdout } = await sqldag(['check', folderWith({ 'a.sql': '{{ nope }}\n'.repeat(205) })]);
  const lines = stdout.trimEnd().split('\n');
  expect([lines.length, lines.at(-2), lines.at(-1)]).toEqual([
    202,
    expect.stringContaining('5 more problems'),
    'demo: 1 task, 205 errors, 0 warnings',
  ]);
});

test('render takes a script that a runner runs twice', async () => {
  const folder = folderWith({
    'sqldag.yml': '',
    'run.sql': ':r a.sql\n:r b.sql\n:r a.sql',
    'a.sql': 'SELECT 1',
    'b.sql': 'SELECT 2',
  });
  expect((await sqldag(['render', `${folder}/a.sql`])).stdout).toBe('SELECT 1');
});
