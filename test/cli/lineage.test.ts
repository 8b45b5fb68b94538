import { expect, test } from 'vitest';
import { folderWith, sqldag } from '../support/cli';

const LOAD = `TRUNCATE TABLE [Stg].[Société]
INSERT stg.Société SELECT * FROM src.B JOIN src.A ON 1 = 1
GO 2 -- twice
EXEC etl.Finish
`;
const LINEAGE = { reads: ['src.a', 'src.b'], writes: ['stg.société'], creates: [], calls: ['etl.finish'] };

const lineage = (files: Parameters<typeof folderWith>[0], ...args: string[]) =>
  sqldag(['lineage', ...args], { cwd: folderWith(files) });

test('lists the names under headings', async () => {
  expect(await lineage({ 'a.sql': LOAD }, 'a.sql')).toEqual({
    status: 0,
    stdout: 'reads    src.a\n         src.b\nwrites   stg.société\ncalls    etl.finish\n',
    stderr: '',
  });
});

test.each([
  ['UTF-16 with CRLF', { 'é 1.x.SQL': Buffer.from(`\ufeff${LOAD.replaceAll('\n', '\r\n')}`, 'utf16le') }],
  ["the manifest's encoding", { 'é 1.x.SQL': Buffer.from(LOAD, 'latin1'), 'sqldag.yml': 'encoding: windows-1252\n' }],
])('prints JSON for a file in %s', async (_, files) => {
  const { status, stdout } = await lineage(files, 'é 1.x.SQL', '--json');
  expect([status, JSON.parse(stdout)]).toEqual([0, LINEAGE]);
});

test('says where dynamic SQL is left out', async () => {
  const { status, stdout, stderr } = await lineage({ 'a.sql': 'PRINT 1\n  EXEC (@sql)' }, 'a.sql');
  expect([status, stdout]).toEqual([0, 'It names no table, view, function or procedure.\n']);
  expect(stderr).toMatch(/^a\.sql:2:3: note: .*unknown until it runs/);
});

test('shows the control characters of a name rather than sending them', async () => {
  expect((await lineage({ 'a.sql': 'DELETE [a\u001b\nb]' }, 'a.sql')).stdout).toBe('writes   a\\x1b\\nb\n');
});

test.each([
  ['a.sql', 1, "'encoding'"],
  ['missing.sql', 2, 'no file or folder missing.sql'],
  ['.', 2, 'is a folder'],
])('refuses %s', async (target, status, words) => {
  const result = await lineage({ 'a.sql': Buffer.from(LOAD, 'latin1') }, target, '--json');
  expect(result).toEqual({ status, stdout: '', stderr: expect.stringContaining(words) });
});
