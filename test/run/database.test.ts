// `database` as a template. The Airflow operators are held to the same cases.
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { preview, sessionHints } from '../../server/src/ide';
import cases from '../cases/databases.json';
import { folderWith } from '../support/cli';
import { checkEdges } from '../support/edges';
import { fixture, problems } from '../support/fixture';
import { runFolder, scripted } from './support';

const inDatabase = (database: string, sql: string, more = {}) =>
  `/* sqldag\n${stringify({ database, ...more })}*/\n${sql}`;
const DW = '{{ var.value.dw }}';

test.for(cases)('$template of $db', async ({ template, db, name, error }) => {
  const server = await scripted();
  const manifest = stringify({ defaults: { database: template }, environments: { dev: { variables: { db } } } });
  const { events, ends, plan } = await runFolder(
    folderWith({ 't.sql': 'PRINT 1', 'sqldag.yml': manifest }),
    server.connection,
  );
  expect([ends.t, server.logins.map(({ database }) => database)]).toEqual(error ? ['failed', []] : ['success', [name]]);
  expect(plan.tasks[0].database).toBe(name ?? template);
  if (error)
    expect(events).toContainEqual(
      expect.objectContaining({ file: 'sqldag.yml', line: 2, text: expect.stringContaining(error) }),
    );
});

test.for([
  [{}, '-- Runs in the database DW_dev.\n'],
  [{ transaction: true }, '-- Runs in the database DW_dev, as one transaction.\n'],
  [{ transaction: true, database: 'DW' }, '-- Runs as one transaction.\n'],
  [{ database: "{{ '' }}" }, "-- The template of 'database' gives no name, so there is no database to run in.\n"],
  [{ database: 'DW' }, ''],
] as const)('the preview and a hint say how a task with %j runs', ([keys, note]) => {
  const text = inDatabase(DW, 'PRINT 1', keys);
  const snapshot = fixture({ 'a.sql': text }, { variables: { dw: 'DW_dev' } }).snapshot;
  expect(preview(snapshot, 'a').sql.replace(/^\n+/m, '')).toBe(`${note}PRINT 1`);
  expect(sessionHints(snapshot, 'a.sql')).toEqual(
    note ? [{ offset: text.indexOf('*/') + 2, label: note.slice(3, -1) }] : [],
  );
});

test.for([
  [DW, '{{var.value.dw}}', true],
  [DW, 'DW', true],
  [DW, '{{ var.value.other }}', true],
  ['DW_{{ var.value.env }}', 'DW_dev', true],
  ['DW_{{ var.value.env }}', 'Source_{{ var.value.env }}', false],
  ['DW_{{ var.value.env }}', 'Source', false],
] as const)('a reader of %s waits for a writer of %s: %s', ([reader, writer, waits]) => {
  const tasks = { read: inDatabase(reader, 'SELECT * FROM t'), write: inDatabase(writer, 'INSERT t VALUES (1)') };
  checkEdges(tasks, waits ? ['write > read'] : []);
});

test("a task's own param tells its database from another's", () => {
  const own = (db: string, sql: string) => inDatabase('{{ params.db }}', sql, { params: { db } });
  checkEdges(
    { eu: own('EU', 'SELECT * FROM t'), us: own('US', 'SELECT * FROM t'), write: own('EU', 'INSERT t VALUES (1)') },
    ['write > eu'],
  );
});

test.for([
  [DW, ['b.sql: unknown-column: m']],
  ['{{ var.value.other }}', []],
] as const)('a table is known only under the same template: %s', ([database, expected]) => {
  const files = { 'a.sql': inDatabase(DW, 'CREATE TABLE t (n int)'), 'b.sql': inDatabase(database, 'SELECT m FROM t') };
  expect(problems(files)).toEqual(expected);
});

test.for([
  [DW, []],
  ['DW', ['b.sql: model-elsewhere: a']],
] as const)('the name of a model in such a database, in %s', ([database, expected]) => {
  const model = inDatabase(DW, 'SELECT 1 AS n', { materialize: 'table' });
  const files = { 'a.sql': model, 'b.sql': inDatabase(database, 'SELECT n FROM {{ a }}') };
  expect(problems(files)).toEqual(expected);
  expect(preview(fixture(files).snapshot, 'b').sql).toContain('FROM [dbo].[a]');
});

test.for([
  ['{{ params.db }}', []],
  ['{{ params.bd }}', ['sqldag.yml: unused-param: db', 'sqldag.yml: unknown-param: bd']],
  ['{{ params.db }', ['sqldag.yml: template-syntax: }']],
  ['<< params.db >>', ['sqldag.yml: unused-param: db', 'sqldag.yml: invalid-value: << params.db >>']],
  ['{{ ti.xcom_pull(params.db) }}', ['sqldag.yml: invalid-value: {{ ti.xcom_pull(params.db) }}']],
] as const)('%s is checked as a template', ([database, expected]) => {
  expect(
    problems({ 'a.sql': 'PRINT 1', 'sqldag.yml': `params: {db: DW}\ndefaults: {database: "${database}"}` }),
  ).toEqual(expected);
});
