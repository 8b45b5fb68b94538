import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { loadPipeline } from '../../server/src/analysis/load';
import { openPipeline } from '../../server/src/disk/open';
import { folderWith } from '../support/cli';

test('a file of over 32 MB is refused by its size, and the other tasks stay', () => {
  const root = folderWith({ 'huge.sql': '', 'large.sql': `-- ${'x'.repeat(100_000)}\nSELECT 1` });
  // More than Node can read, and it takes no room.
  fs.truncateSync(path.join(root, 'huge.sql'), 3e9);
  const { pipeline } = openPipeline(root);
  expect(checkPipeline(pipeline)).toMatchObject([
    { file: 'huge.sql', code: 'unreadable-file', message: expect.stringContaining('over 32 MB') },
  ]);
  expect(pipeline.text('large.sql')).toMatch(/x\nSELECT 1$/);
});

test('over 50,000 files are refused before one is read, and before the rest is listed', () => {
  const [listed, read] = [[], []];
  const entries = (count: number, suffix: string) =>
    Array.from({ length: count }, (_, index) => ({ name: `t${index}${suffix}`, isFolder: !suffix }));
  const files = {
    list: (folder: string) => listed.push(folder) && (folder ? entries(10_000, '.sql') : entries(100, '')),
    read: (file: string) => void read.push(file),
  };
  expect(checkPipeline(loadPipeline(files, { name: 'demo' })).map(({ code }) => code)).toEqual(['too-many-tasks']);
  expect([listed.length, read.sort()]).toEqual([7, ['README.md', 'sqldag.catalog.json', 'sqldag.yml']]);
});
