import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { nearMisses, readRunner, SCAN_LIMITS, scan, soleSelect } from '../../server/src/tsql';
import { PATIENCE, times } from '../limits/sizes';

const { tokens, depth, findings, distinct } = SCAN_LIMITS;

describe('past a limit', PATIENCE, () => {
  const first = 'DELETE first;';

  test.for<[string, string, number, number]>([
    ['tokens', ','.repeat(tokens), 1, tokens - 4],
    ['open parentheses', '('.repeat(depth + 2), 1, depth],
    ['names', times(distinct, (n) => `EXEC p${n + distinct};`), distinct, 13 * (distinct - 1) + 5],
    ['dynamic SQL', 'EXEC(@a)'.repeat(distinct + 1), 1, 8 * distinct],
    ['mentions', `DROP TABLE ${'t,'.repeat(findings)}`, findings, 11 + 2 * (findings - 1)],
    ['temporary tables in one query', `SELECT * FROM ${'#,'.repeat(findings + 1)}`, 1, 13 + 2 * findings],
  ])('on %s, the scan keeps what came before and says where it stopped', ([, sql, kept, stop]) => {
    const { effects, unread } = scan(`${first}${sql}\nGO\nDELETE last`);
    expect([effects[0]?.parts, effects.length, unread?.start]).toEqual([['first'], kept, first.length + stop]);
  });

  test('nothing is held against a model that is cut short', () => {
    expect(soleSelect(`SELECT 1, ${'('.repeat(depth + 2)}`).problem).toBeUndefined();
  });

  test('a runner is not split', () => {
    expect(readRunner(`:r a.sql\n${'END '.repeat(findings + 1)}`).tie?.why).toMatch(/past the limits/);
  });

  test('only the first near misses are kept', () => {
    expect(nearMisses('?'.repeat(distinct + 1))).toHaveLength(distinct);
  });
});

test('a great many statements, batches, strings or levels fit in a small heap', PATIENCE, async () => {
  const contents = String.raw`
    import { codeOnly, dynamicSql, nearMisses, regionFinder, scan, soleSelect, sqlcmdUses } from './server/src/tsql';
    const many = (unit, count = 700_000) => unit.repeat(count) + '\nDELETE last';
    const lastTable = (sql) => scan(sql).effects.at(-1).parts[0];
    const strings = many("'',");
    console.log(JSON.stringify([
      lastTable(many('1;')),
      lastTable(many('1\nGO\n', 500_000)),
      lastTable(many('IF ')),
      soleSelect(many('1;')).span.start,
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
  expect(JSON.parse((await run).stdout)).toEqual(['last', 'last', 'last', 0, true, 3, 1, 1, 1]);
});
