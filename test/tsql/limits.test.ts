import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { nearMisses, PARSE_LIMITS, parse, readRunner, SCAN_LIMITS, soleSelect } from '../../server/src/tsql';
import { PATIENCE, times } from '../limits/sizes';
import { effectsIn } from './cases';

const { tokens, depth, findings, distinct } = SCAN_LIMITS;
const tooDeep = '('.repeat(PARSE_LIMITS.depth);

describe('past a limit', PATIENCE, () => {
  const first = 'DELETE first;';

  test.for<[string, string, number, number]>([
    ['tokens', `DBCC${','.repeat(tokens)}`, 1, tokens - 1],
    ['open parentheses', `DBCC${'('.repeat(depth + 2)}`, 1, depth + 4],
    ['levels', `${'BEGIN '.repeat(PARSE_LIMITS.depth)}DELETE a`, 1, 6 * PARSE_LIMITS.depth],
    ['names', times(distinct, (n) => `EXEC p${n + distinct};`), distinct, 13 * (distinct - 1) + 5],
    ['dynamic SQL', 'EXEC(@a)'.repeat(distinct + 1), 1, 8 * distinct],
    ['mentions', `DROP TABLE ${'t,'.repeat(findings)}`, findings, 11 + 2 * (findings - 1)],
  ])('on %s, what came before is kept, and the place is given', ([, sql, kept, stop]) => {
    const { effects, unread } = effectsIn(`${first}${sql}\nGO\nDELETE last`);
    expect([effects[0]?.parts, effects.length, unread?.start]).toEqual([['first'], kept, first.length + stop]);
  });

  test('in dynamic SQL, the place is one in its literal', () => {
    const { effects, unread } = effectsIn(`EXEC('DELETE a ${'BEGIN '.repeat(PARSE_LIMITS.depth)}DELETE b') DELETE c`);
    expect([effects.length, unread?.start]).toEqual([1, 15 + 6 * PARSE_LIMITS.depth]);
  });

  test('nothing is held against a model that is cut short', () => {
    expect(soleSelect(parse(`SELECT 1, ${tooDeep}`)).problem).toBeUndefined();
  });

  test('a runner is not split', () => {
    expect(readRunner(`:r a.sql\nSELECT ${tooDeep}`).tie?.why).toMatch(/past the limits/);
  });

  test('only the first near misses are kept', () => {
    expect(nearMisses('?'.repeat(distinct + 1))).toHaveLength(distinct);
  });
});

test('a great many strings fit in a small heap', PATIENCE, async () => {
  const contents = `
    import { codeOnly, dynamicSql, nearMisses, regionFinder, sqlcmdUses } from './server/src/tsql';
    const strings = "'',".repeat(700_000);
    console.log(JSON.stringify([
      codeOnly(strings).length === strings.length,
      regionFinder(strings)(4).start,
      nearMisses(strings + ' ?').length,
      sqlcmdUses(strings + ' $(a)').length,
      dynamicSql(strings + " EXEC('a')").length,
    ]));`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: '.' },
    bundle: true,
    write: false,
    platform: 'node',
  });
  const run = promisify(execFile)(process.execPath, ['--max-old-space-size=48']);
  run.child.stdin?.end(outputFiles[0]?.text);
  expect(JSON.parse((await run).stdout)).toEqual([true, 3, 1, 1, 1]);
});
