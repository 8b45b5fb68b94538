import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitBatches } from '../../server/src/tsql/syntax/batches';
import { eachRegion } from '../../server/src/tsql/syntax/regions';
import cases from '../cases/batches.json';

test.each(cases)('GO: $name', ({ sql, batches }) => {
  expect(splitBatches(sql).map(({ start, ...batch }) => batch)).toEqual(batches);
});

test('a batch stands at its offset and line', () => {
  const parts = fc.constantFrom('\nGO\n', 'go 2', '\n', '\r\n', "'", '[', ']', '"', '--', '/*', '*/', 'x', '😀', ' ');
  fc.assert(
    fc.property(fc.string({ unit: parts, maxLength: 30 }), (sql) => {
      for (const { text, start, line } of splitBatches(sql)) {
        expect(sql.slice(start, start + text.length)).toBe(text);
        expect(sql.slice(0, start).split('\n')).toHaveLength(line);
      }
    }),
  );
});

test('splits megabytes of batches, quotes, nesting and blanks', () => {
  const many = 200_000;
  const long = `PRINT '${"''".repeat(many)}' ${'/*'.repeat(many)} ${'*/ '.repeat(many)}\nGO${' '.repeat(many)}x`;
  expect(splitBatches("PRINT 'a' -- b\nGO\n".repeat(many) + long)).toHaveLength(many + 1);
});

test('finds each kind of region, closed or not', () => {
  const sql = `SELECT N'a''b', [c]]d], "e" -- f\r\n/* g /* h */ */ 'i`;
  expect([...eachRegion(sql)].map(({ kind, start, end, closed }) => [kind, sql.slice(start, end), closed])).toEqual([
    ['string', "'a''b'", true],
    ['bracket', '[c]]d]', true],
    ['quoted', '"e"', true],
    ['lineComment', '-- f', true],
    ['blockComment', '/* g /* h */ */', true],
    ['string', "'i", false],
  ]);
});
