// `run --output`.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, sqldag } from '../support/cli';
import { WINDOWS } from '../support/prerequisites';
import { pause } from '../support/tds-server';
import { setUp } from './command';
import { jsonLines, numbers } from './support';

/** `out` is a folder with these files, and `save` runs the pipeline from there. */
async function withFolder(files, earlier = {}) {
  const { server, folder, env, start } = await setUp(files);
  const out = folderWith(earlier);
  const read = (name) => [name, fs.readFileSync(path.join(out, name), 'utf8')];
  return {
    server,
    out,
    start,
    save: (...args) => sqldag(['run', folder, '--output', ...args], { cwd: out, env }),
    saved: () => Object.fromEntries(fs.readdirSync(out).map(read)),
  };
}

test('saves the rows in place of printing them, masked, and keeps the permissions of the file', async () => {
  const files = {
    'sqldag.yml': 'environments: { dev: { variables: { api_key: k-12345 } } }',
    't.sql': "a '{{ var.value.api_key }}'",
  };
  const { server, out, save, saved } = await withFolder(files, { 'my rows.CSV': 'earlier' });
  const file = path.join(out, 'my rows.CSV');
  fs.chmodSync(file, 0o600);
  const { mode } = fs.statSync(file);
  server.on('a', { columns: ['s'], rows: [['=1'], ['k-12345'], [null]] });
  const { status, stdout, stderr } = await save('my rows.CSV');
  expect([status, saved()]).toEqual([0, { 'my rows.CSV': `\uFEFF"s"\r\n"'=1"\r\n"***"\r\n\r\n` }]);
  expect(stderr).toMatch(/Saved my rows.CSV: 3 rows of t\. 1 cell got a '.* In 1 cell, a secret is masked/);
  expect(stdout).not.toContain('=1');
  expect(fs.statSync(file).mode).toBe(mode);
});

test("numbers the files of several result sets in the plan's order, with only the try that succeeded", async () => {
  const files = { 'sqldag.yml': 'defaults: { retries: 1, retry_delay: 0s }', 'a.sql': 'first', 'b.sql': 'second' };
  const { server, save, saved } = await withFolder(files, { 'r.4.json': 'earlier', 'r.5.json': 'earlier' });
  server.on('first', numbers(3000), numbers(0));
  server.once('first', numbers(7), { error: 'deadlock' });
  server.on('second', numbers(2));
  const { status, stderr } = await save('r.json');
  const { 'r.4.json': left, ...fresh } = saved();
  const rows = (count) => Array.from({ length: count }, (_, n) => ({ n }));
  expect([status, left]).toEqual([0, 'earlier']);
  expect(['r.json', 'r.2.json', 'r.3.json'].map((name) => JSON.parse(fresh[name]))).toEqual([3000, 0, 2].map(rows));
  expect(stderr).toContain('r.4.json is not from this run.\nr.5.json is not from this run.');

  expect((await save('r.xlsx')).stderr).toContain('Saved r.xlsx: 3000 rows of a, 0 rows of a, 2 rows of b.');
  expect(saved()['r.xlsx']).toMatch(/^PK.*worksheets\/sheet3\.xml/s);
});

test.each([
  ['the run failed', [numbers(5), { error: 'late' }]],
  ['the run gave no result set', [{ print: 'nothing' }]],
])('leaves an earlier file, and fails, if %s', async (why, steps) => {
  const { server, save, saved } = await withFolder({ 't.sql': 'a' }, { 'r.csv': 'earlier' });
  server.on('a', ...steps);
  const { status, stdout, stderr } = await save('r.csv', '--json');
  expect([status, jsonLines(stdout).at(-1).state, saved()]).toEqual([1, 'failed', { 'r.csv': 'earlier' }]);
  expect(stderr).toContain(`r.csv was not replaced, since ${why}.`);
});

test('replaces no file if a later one cannot be written', async () => {
  const { server, out, save } = await withFolder({ 't.sql': 'a' }, { 'r.csv': 'earlier', 'r.2.csv/in': '' });
  server.on('a', numbers(1), numbers(1));
  expect(await save('r.csv')).toMatchObject({ status: 1, stderr: expect.stringContaining('r.2.csv: it is a folder') });
  expect([fs.readdirSync(out), fs.readFileSync(path.join(out, 'r.csv'), 'utf8')]).toEqual([
    ['r.2.csv', 'r.csv'],
    'earlier',
  ]);
});

test.skipIf(WINDOWS)('leaves nothing behind when it is killed', async () => {
  const { server, out, start, saved } = await withFolder({ 't.sql': 'a' });
  server.on('a', numbers(5), { print: 'sent' }, pause().step);
  const { child, status } = start(`--output ${path.join(out, 'r.csv')}`);
  child.stdout.on('data', (text) => text.includes('sent') && child.kill('SIGKILL'));
  await status;
  expect([server.batches, saved()]).toEqual([['a'], {}]);
});

/** The command sends itself the signal as it begins to save, and again once it says that it is cancelling. */
const interrupting = (signal: string) => `
const [fs, path] = [require('node:fs'), require('node:path')];
const [{ openSync }, { write }] = [fs, process.stderr];
const interrupt = () => process.kill(process.pid, '${signal}');
let [drafts, time] = [0, 0];
fs.openSync = (file, ...rest) => {
  const descriptor = openSync(file, ...rest);
  // The first only shows that the file can be written. From the second on, each slice of the export is over at once.
  if (path.basename(String(file)).startsWith('r.') && ++drafts === 2) {
    performance.now = () => (time += 1e6);
    interrupt();
  }
  return descriptor;
};
process.stderr.write = (text, ...rest) => {
  if (String(text).includes('Cancelling')) process.nextTick(interrupt);
  return write.call(process.stderr, text, ...rest);
};`;

test.skipIf(WINDOWS).each([
  ['SIGINT', 'r.xlsx', 0],
  ['SIGTERM', 'r.xlsx', 0],
  ['SIGKILL', 'r.json', 1],
])('%s while it saves %s leaves %i drafts, and the next export none', async (signal, file, count) => {
  const { server, out, start, save } = await withFolder({ 't.sql': 'a' });
  server.on('a', numbers(50));
  const preload = path.join(folderWith({ 'interrupt.cjs': interrupting(signal) }), 'interrupt.cjs');
  const { child, status } = start(`--output ${path.join(out, file)}`, ['env', `NODE_OPTIONS=--require "${preload}"`]);
  await status;
  expect([child.signalCode, fs.readdirSync(out).length]).toEqual([signal, count]);
  if (!count) return;
  const [, machine] = /-([\da-f]{8})-[\da-f]{8}\.tmp$/.exec(fs.readdirSync(out)[0]);
  const draft = (of: string, id = child.pid, host = machine) => `${of}.sqldag-${id}-${host}-0123abcd.tmp`;
  // On another machine, the same process id may be at work.
  const kept = [draft(file, process.pid), draft(file, child.pid, '00000000'), `${file}.tmp`, draft('s.json')];
  const old = draft(file, child.pid, '11111111');
  for (const name of [...kept, old, draft('r.2.json')]) fs.writeFileSync(path.join(out, name), '');
  fs.utimesSync(path.join(out, old), 0, 0);
  await save(file);
  expect(fs.readdirSync(out).sort()).toEqual([file, ...kept].sort());
});

test.each([
  ['r.xls', 'ends in .csv, .json or .xlsx'],
  ['missing/r.csv', 'there is no folder missing'],
  ['folder.csv', 'it is a folder'],
])('refuses %s before anything runs', async (file, words) => {
  const { server, save } = await withFolder({ 't.sql': 'a' }, { 'folder.csv/in': '' });
  expect(await save(file)).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
  expect(server.logins).toEqual([]);
});
