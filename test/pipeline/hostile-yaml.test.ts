// The built command, with little memory, on manifests and headers that are made to exhaust it.
import { describe, expect, test } from 'vitest';
import { folderWith, sqldag } from '../support/cli';

async function check(files: Record<string, string>): Promise<string[]> {
  const env = { NODE_OPTIONS: '--max-old-space-size=512' };
  const { status, stdout, stderr } = await sqldag(['check', '--json', folderWith({ 'a.sql': '', ...files })], { env });
  expect([status, stderr]).toEqual([1, '']);
  expect(stdout.length).toBeLessThan(10_000);
  return JSON.parse(stdout).diagnostics.map(({ file, message }: Record<string, string>) => `${file}: ${message}`);
}

const levels = (count: number, line: (level: number) => string): string =>
  Array.from({ length: count }, (_, level) => line(level + 1)).join('\n');

describe('past a limit comes one clear refusal', { timeout: 120_000 }, () => {
  test.for([
    [
      'aliases of aliases',
      `params:\n  a0: &a0 [x]\n${levels(30, (n) => `  a${n}: &a${n} [${`*a${n - 1}, `.repeat(9)}]`)}`,
      'with its aliases written out, it has more than 1,000,000 values',
    ],
    [
      'merges of merges',
      `params:\n  a0: &a0 {k: x}\n${levels(30, (n) => `  a${n}: &a${n} {<<: [${`*a${n - 1}, `.repeat(9)}]}`)}`,
      'with its aliases written out, it has more than 1,000,000 values',
    ],
    [
      'aliases of a long text',
      `params:\n  a: &a ${'x'.repeat(900_000)}\n  b: [${'*a, '.repeat(5000)}]`,
      'with its aliases written out, it has more than 16,000,000 characters',
    ],
    ['nested brackets', `params: ${'['.repeat(2_000_000)}`, 'it is nested more than 100 levels deep'],
    ['a 5 MB value', `doc: ${'9'.repeat(5_000_000)}`, 'this value has more than 1,000,000 characters'],
  ])('%s, in the manifest and in a header', async ([, yaml, why]) => {
    expect(await check({ 'sqldag.yml': yaml, 'b.sql': `/* sqldag\n${yaml}\n*/` })).toEqual([
      `b.sql: Can't read this YAML: ${why}.`,
      `sqldag.yml: Can't read this YAML: ${why}.`,
    ]);
  });

  test.for([
    [
      'a 5 MB line of flow',
      `flow:\n  - ${'a >> '.repeat(1_000_000)}a`,
      'this value has more than 1,000,000 characters',
    ],
    ['nested lists', `tags:\n${'- '.repeat(100_000)}x`, 'nested more than 100 levels deep'],
    [
      'nested aliases',
      `params:\n  a0: &a0 x\n${levels(500, (n) => `  a${n}: &a${n} [*a${n - 1}]`)}`,
      '100 levels deep',
    ],
    ['an alias inside its anchor', 'params: &p { a: *p }', '&p contains itself'],
    ['a flood of commas', `tags: [${','.repeat(3_000_000)}]`, 'more than 1,500,000 words and marks'],
    ['a flood of mistakes', `tags: [${','.repeat(1_000_000)}]`, 'This is not valid YAML'],
    ['a flood of closing brackets', ']'.repeat(1_000_000), 'This is not valid YAML'],
    ['a very long key', `? ${'k'.repeat(900_000)}\n: 1`, "Unknown key 'kkk"],
    [
      'a pattern that backtracks',
      `allow: unused-param\nparams: { p: { pattern: "^(a+)+$", default: ${'a'.repeat(60)}! } }`,
      "The default of 'p' takes too long to match against ^(a+)+$",
    ],
  ])('%s', async ([, yaml, why]) => {
    expect(await check({ 'sqldag.yml': yaml })).toEqual([expect.stringContaining(why)]);
  });

  test('a glob that backtracks', async () => {
    const files = { 'sqldag.yml': `exclude: ["${'*?'.repeat(30)}x"]`, [`${'a'.repeat(100)}.sql`]: '' };
    expect(await check(files)).toContainEqual(expect.stringContaining("The patterns of 'exclude' take too long"));
  });
});
