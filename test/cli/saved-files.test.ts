// Files and folders as people really keep them, on a real disk.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, sqldag } from '../support/cli';

const LOAD = "/* sqldag\nretries: 1\n*/\nINSERT stg.Größe VALUES (N'é')\nGO 3\nPRINT '\nGO\n' /*\nGO\n*/\ngo -- done\n";
const READ = 'SELECT * FROM [STG].[größe]\n';
const NAMES = ['1. Load it/dbo.Größe.SQL', 'Café/read me.v2.sql'];

const SAVED: Record<string, (text: string) => Buffer> = {
  'UTF-8 with a mark': (text) => Buffer.from(`\ufeff${text}`),
  'UTF-16 LE with CRLF': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'UTF-16 BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

async function results(save: (text: string) => Buffer) {
  const cwd = folderWith({ 'sqldag.yml': save('tags: [é]\n'), [NAMES[0]]: save(LOAD), [NAMES[1]]: save(READ) });
  const calls = [['graph', '--json'], ['render', NAMES[0]], ['lineage', NAMES[0]], ['generate']];
  const printed = await Promise.all(calls.map((args) => sqldag(args, { cwd })));
  const shipped = ['demo.py', `demo_sql/${NAMES[0]}`].map((file) =>
    fs.readFileSync(path.join(cwd, 'dags', file), 'utf8'),
  );
  return { printed, shipped };
}

test('every way of saving gives the graph, SQL, lineage and DAG of a clean file', async () => {
  const clean = await results((text) => Buffer.from(text));
  expect(JSON.parse(clean.printed[0].stdout).edges).toMatchObject([
    { from: 'Load_it.dbo.Größe', to: 'Café.read_me.v2' },
  ]);
  for (const [name, save] of Object.entries(SAVED)) expect(await results(save), name).toEqual(clean);
});

test.skipIf(process.platform === 'win32')(
  'loops of links and unreadable files are reported, and the rest is read',
  async () => {
    const cwd = folderWith({
      'a.sql': 'SELECT 1',
      'sub/b.sql': 'SELECT 2',
      'ansi.sql': Buffer.from("PRINT 'é'", 'latin1'),
    });
    fs.symlinkSync('..', path.join(cwd, 'sub/up'));
    fs.symlinkSync('self.sql', path.join(cwd, 'self.sql'));
    fs.symlinkSync('nowhere.sql', path.join(cwd, 'dangling.sql'));
    const { diagnostics } = JSON.parse((await sqldag(['check', '--json'], { cwd })).stdout);
    expect(diagnostics.map(({ file, message }) => `${file}: ${message}`)).toEqual([
      expect.stringMatching(/^ansi\.sql: .*'encoding'/),
      expect.stringMatching(/^dangling\.sql: .*symbolic link/),
      expect.stringMatching(/^self\.sql: .*symbolic links/),
      expect.stringMatching(/^sqldag\.yml: .*sub\/up: it is a symbolic link/),
    ]);
    const { tasks } = JSON.parse((await sqldag(['graph', '--json'], { cwd })).stdout);
    expect(tasks.map(({ id }) => id)).toEqual(expect.arrayContaining(['a', 'sub.b']));
  },
);
