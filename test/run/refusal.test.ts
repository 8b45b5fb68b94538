// What stops a single task, in the command and in the editor's runner.
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderWith } from '../support/cli';
import { setUp } from './command';
import { runFolder, scripted } from './support';

const TASK = { kind: 'tasks', tasks: ['t'] };
const spanOf = (file) => ({ kind: 'span', file, span: { start: 0, end: 8 } });

async function run(files, selection = TASK, target = '') {
  const server = await scripted();
  const { plan, events } = await runFolder(path.join(folderWith(files), target), server.connection, { selection });
  const errors = [...plan.errors, ...events.filter(({ event }) => event === 'error')];
  return { sent: server.batches, errors: errors.map(({ file, line, text }) => `${file}:${line}: ${text}`) };
}

describe.each([
  ['Run Task', TASK],
  ['Run Selection', spanOf('t.sql')],
])('%s', (_, selection) => {
  test.each([
    ['accidental-jinja', 't.sql:2', "SELECT 1\nINSERT t VALUES ('{#a'), ('b#}')"],
    ['drop-database', 't.sql:2', 'SELECT 1\nDROP DATABASE dw'],
    ['drop-database', '_part.sql:1', "SELECT 1\n{% include '_part.sql' %}", { '_part.sql': 'DROP DATABASE dw' }],
    ['drop-database', 't.sql:2', 'SELECT 1\nEXEC dbo.p', { 'p.sql': 'CREATE PROCEDURE dbo.p AS DROP DATABASE dw' }],
    ['unknown-param', 't.sql:2', 'SELECT 1\n{% if false %}{{ params.nothing }}{% endif %}'],
    ['sqlcmd-syntax', 't.sql:3', 'SELECT 1\n{% if params.p %}\nUSE $(db)\n{% endif %}'],
    ['misplaced-header', 't.sql:2', 'SELECT 1\n/* sqldag\ndatabase: other\n*/'],
    ['unknown-task', 't.sql:1', '/* sqldag depends_on: [nothing] */ SELECT 1'],
  ])('refuses %s at %s', async (code, place, sql, more = {}) => {
    const { sent, errors } = await run({ 'sqldag.yml': 'params: { p: false }', 't.sql': sql, ...more }, selection);
    expect(sent).toEqual([]);
    expect(errors).toEqual([expect.stringMatching(`^${place}: `)]);
    if (code !== 'misplaced-header') expect(errors[0]).toContain(`[${code}]`);
  });
});

test('refuses a task of the manifest for its own SQL alone', async () => {
  const files = { 'sqldag.yml': 'tasks: { t: { sql: DROP DATABASE dw }, u: { sql: SELECT 1 } }' };
  expect(await run(files)).toEqual({ sent: [], errors: [expect.stringContaining('[drop-database]')] });
  expect(await run(files, { kind: 'tasks', tasks: ['u'] })).toEqual({ sent: ['SELECT 1'], errors: [] });
});

test.each([
  ['an error that is allowed', { 't.sql': '/* sqldag allow: [drop-database] */ DROP DATABASE dw' }],
  ["another file's error", { 't.sql': 'SELECT 1', 'u.sql': 'DROP DATABASE dw' }],
  ['a warning', { 't.sql': "SELECT '{{ params.p }}'", 'sqldag.yml': 'params: { p: x }' }],
  ['a misnamed manifest in another folder', { 't.sql': 'SELECT 1', 'other/sqldag.yaml': '' }],
])('runs in spite of %s', async (_, files) => {
  expect(await run(files)).toEqual({ sent: [expect.any(String)], errors: [] });
});

describe('a manifest that is read only in part', () => {
  const files = { 'sqldag.yml': 'defaults:\n\tconn_id: dw', 't.sql': 'SELECT 1', '_x.sql': 'DELETE t' };

  test.each([
    ['a file that is no task', spanOf('_x.sql')],
    ['a peek', { ...spanOf('t.sql'), peek: { rows: 1 } }],
    ["a peek at a table's name", { ...spanOf('sqldag.yml'), peek: { rows: 1, table: ['t'] } }],
  ])('keeps %s off the default connection', async (_, selection) => {
    expect(await run(files, selection)).toEqual({ sent: [], errors: [expect.stringMatching(/^sqldag.yml:2: .*YAML/)] });
  });

  test('is reported in place of the connection that is missing without it', async () => {
    const { run } = await setUp(files);
    const { stderr } = await run('--task t', { AIRFLOW_CONN_MSSQL_DEFAULT: '' });
    expect(stderr).toMatch(/sqldag.yml:2: error: This is not valid YAML/);
  });
});

describe('a misnamed manifest', () => {
  const refused = (file) => ({ sent: [], errors: [expect.stringMatching(`^${file}:1: .*Name it sqldag.yml`)] });
  const NESTED = { kind: 'tasks', tasks: ['load.t'] };

  test.each(['sqldag.yaml', 'SQLDAG.YAML', 'Sqldag.yml', '.sqldag.yml', 'sqldag.yml.txt'])(
    '%s stops a task',
    async (name) => {
      expect(await run({ [name]: '', 't.sql': 'DELETE t' })).toEqual(refused(name));
    },
  );

  test.each([
    ['a task below it', '', NESTED, 'sqldag.yaml'],
    ['a subfolder that is run as a pipeline', 'load', { kind: 'all' }, '../sqldag.yaml'],
    ['a lone file', 'load/t.sql', TASK, '../sqldag.yaml'],
    ['a selection in a lone file', 'load/t.sql', spanOf('t.sql'), '../sqldag.yaml'],
  ])('stops %s', async (_, target, selection, file) => {
    expect(await run({ 'sqldag.yaml': '', 'load/t.sql': 'DELETE t' }, selection, target)).toEqual(refused(file));
  });

  test('counts below the manifest that is read, and not above it', async () => {
    const inner = { 'sqldag.yml': '', 'load/sqldag.yaml': '', 'load/t.sql': 'DELETE t' };
    expect(await run(inner, NESTED)).toEqual(refused('load/sqldag.yaml'));
    const outer = { 'sqldag.yaml': '', 'load/sqldag.yml': '', 'load/t.sql': 'DELETE t' };
    expect(await run(outer, TASK, 'load')).toEqual({ sent: ['DELETE t'], errors: [] });
  });

  test('stops the command', async () => {
    const { server, call } = await setUp({
      'sqldag.yaml': 'environments: { prod: { protected: true } }',
      't.sql': 'a',
    });
    for (const line of ['run --task t', 'run t.sql'])
      expect(await call(line)).toMatchObject({ status: 1, stderr: expect.stringContaining('sqldag.yaml:1: error') });
    expect(server.logins).toEqual([]);
  });
});

describe('run FILE', () => {
  const files = {
    'sqldag.yml': 'params: { p: 1 }\nenvironments: { dev: {}, prod: { protected: true } }',
    'load.sql': 'load {{ params.p }}',
    '_macros.sql': '{% macro two() %}2{% endmacro %}',
    '_scratch/load.sql': "/* sqldag database: Other */{% import '_macros.sql' as m %}peek {{ params.p }} {{ m.two() }}",
    '_base.sql': 'before {% block b %}{% endblock %} after',
    '_scratch/child.sql': "{% extends '_base.sql' %}{% block b %}own{% endblock %}",
    '_scratch/bad.sql': '/* sqldag databse: Other */ peek',
  };

  test("runs a file that is no task with its header, in the saved run, and leaves its namesake's state alone", async () => {
    const { server, call } = await setUp(files);
    server.once('load', { error: 'no' });
    await call('run load.sql --param p=5');
    expect((await call('run _scratch/load.sql')).status).toBe(0);
    await call('run --resume');
    expect(server.batches).toEqual(['load 5', 'peek 5 2', 'load 5']);
    expect(server.logins.map(({ database }) => database)).toEqual(['DW', 'Other', 'DW']);
  });

  test('sends all that render prints', async () => {
    const { server, call } = await setUp(files);
    await call('run _scratch/child.sql');
    expect(server.batches).toEqual(['before own after']);
  });

  test.each([
    ['_scratch/load.sql --env prod', 2, 'protected'],
    ['_scratch/load.sql --downstream', 2, 'is no task'],
    ['_scratch/bad.sql', 1, 'databse'],
  ])('refuses %s', async (line, status, words) => {
    const { server, call } = await setUp(files);
    expect(await call(`run ${line}`)).toMatchObject({ status, stderr: expect.stringContaining(words) });
    expect(server.logins).toEqual([]);
  });
});
