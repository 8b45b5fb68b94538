// The server with Windows' paths and URIs, over a folder that stands for the drive C: and ignores case.
import { expect, onTestFinished, test, vi } from 'vitest';
import { startServer } from '../support/language-client';

const drive = vi.hoisted(() => {
  // vscode-uri looks at it once, as it loads.
  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'win32' });
  return { folder: '', platform };
});
Object.defineProperty(process, 'platform', { value: drive.platform });

vi.mock('node:path', async (original) => {
  const { win32 } = await original();
  return { ...win32, default: win32 };
});
vi.mock('node:fs', async (original) => {
  const real = await original();
  const local = (file) => String(file).toLowerCase().replaceAll('\\', '/').replace(/^c:/, drive.folder);
  const mapped = ['existsSync', 'lstatSync', 'openSync', 'readdirSync', 'readFileSync', 'statSync'].map((name) => [
    name,
    (file, ...rest) => real[name](local(file), ...rest),
  ]);
  const fs = { ...real, ...Object.fromEntries(mapped), realpathSync: (file) => file.replace(/^c:/, 'C:') };
  return { ...fs, default: fs };
});

test.each([
  ['file:///c%3A/work', 'file:///c%3A/work'],
  ['file:///C:/work', 'file:///c%3A/work'],
  ['file:///c%3A/Work', 'file:///C:/work'],
])('the folder %s and a file under %s are one pipeline with C:\\work', async (folder, base) => {
  const fs = await vi.importActual('node:fs');
  drive.folder = fs.mkdtempSync(`${process.env.TMPDIR ?? '/tmp'}/sqldag-`);
  onTestFinished(() => fs.rmSync(drive.folder, { recursive: true }));
  fs.mkdirSync(`${drive.folder}/work/load`, { recursive: true });
  fs.writeFileSync(`${drive.folder}/work/sqldag.yml`, '');
  fs.writeFileSync(`${drive.folder}/work/load/a.sql`, 'SELECT 1');

  const { serve } = await import('../support/serve');
  const { connection, type, report, views, troubled } = await startServer('C:\\work', {
    serve,
    uri: (file) => `${base}/${file}`,
    initialize: { workspaceFolders: [{ uri: folder, name: 'work' }] },
  });
  await type('load/a.sql', 'SELECT {{ nope }}');
  const path = await connection.sendRequest('sqldag/open', { path: 'C:\\work\\' });
  expect([...views.keys()]).toEqual([path]);
  expect(path).toMatch(/^c:\\work$/i);
  expect(path[0]).toBe('c');
  expect(troubled()).toEqual([`${base}/load/a.sql`]);

  await type('load/a.sql', 'SELECT {{ 6 * 7 }}');
  fs.writeFileSync(`${drive.folder}/work/load/b.sql`, '');
  await report(['load/b.sql'], 1);
  await connection.sendRequest('sqldag/open', { path: 'C:\\work\\sqldag.yml' });
  expect(troubled()).toEqual([]);
  expect(views.get(path).tasks.map(({ location }) => location.file)).toEqual(['load/a.sql', 'load/b.sql']);
  const preview = await connection.sendRequest('sqldag/preview', { path: 'C:\\WORK', task: 'load.a' });
  expect(preview.sql).toBe('SELECT 42');
});
