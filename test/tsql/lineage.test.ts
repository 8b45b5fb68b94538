import { describe, expect, test } from 'vitest';
import { objectNamesIn } from '../../server/src/tsql';
import { effectsIn, LINEAGE_CASES } from './cases';

test.each(LINEAGE_CASES)('$id', ({ sql, lineage }) => {
  expect(objectNamesIn(effectsIn(sql))).toEqual(lineage);
});

describe('every case gives the same', () => {
  const check = (change: (sql: string) => string) => {
    for (const { id, sql, lineage } of LINEAGE_CASES)
      expect(objectNamesIn(effectsIn(change(sql))), id).toEqual(lineage);
  };
  test('in lower case', () => check((sql) => sql.toLowerCase()));
  test('with CRLF and a byte order mark', () => check((sql) => `\ufeff${sql.replaceAll('\n', '\r\n')}`));
  test('after other batches', () =>
    check((sql) => `WITH a AS (SELECT 1 x) SELECT (\nGO 2\nIF 1 = 1 BEGIN\ngo\n${sql}`));
});

test('names that are not known are left out', () => {
  expect(objectNamesIn(effectsIn('INSERT dw.\ufffc SELECT * FROM stg.A_\ufffc, stg.B'))).toEqual({
    reads: ['stg.b'],
    writes: [],
    creates: [],
    calls: [],
  });
});
