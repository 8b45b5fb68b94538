import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lineageOf, nameSiteAt, onlyRunsOthers, outline, scan, soleSelect, sqlcmdUses } from '../../server/src/tsql';
import { LINEAGE_CASES } from './cases';

function spansOf(sql: string, offset: number) {
  const { effects, dynamic, silentCatches, raises } = scan(sql);
  const batches = outline(sql);
  const statements = batches.flatMap((batch) => batch.statements).flatMap((one) => [one, ...one.children]);
  const site = nameSiteAt(sql, offset);
  onlyRunsOthers(sql);
  const located = [
    effects,
    dynamic,
    silentCatches,
    raises,
    batches,
    statements,
    sqlcmdUses(sql),
    soleSelect(sql),
    site ?? [],
  ];
  return { statements, spans: located.flat().flatMap((one) => [one.span, one.statement ?? one.span]) };
}

test('any text is scanned, and every span lies inside it', () => {
  const pieces = LINEAGE_CASES.flatMap(({ sql }) => sql.match(/\w+ ?|\W/g));
  const piece = fc.oneof(
    fc.constantFrom(...pieces),
    fc.constantFrom('\ufffc', '\nGO\n', "EXEC('", '\ud83d', '\0', '\n:r '),
  );
  const cut = fc.tuple(fc.constantFrom(...LINEAGE_CASES), fc.nat(150), fc.nat(12), piece);
  const text = fc.oneof(
    fc.string({ unit: piece, maxLength: 40, size: 'max' }),
    cut.map(([{ sql }, at, length, put]) => sql.slice(0, at) + put + sql.slice(at + length)),
  );
  fc.assert(
    fc.property(text, fc.nat(), (sql, offset) => {
      const { spans, statements } = spansOf(sql, offset % (sql.length + 1));
      expect(spans.filter(({ start, end }) => !(start >= 0 && start <= end && end <= sql.length))).toEqual([]);
      const misplaced = ({ label, span, nameSpan }) =>
        !label.trim() || nameSpan.start < span.start || nameSpan.end > span.end;
      expect(statements.filter(misplaced)).toEqual([]);
    }),
    { seed: 4, numRuns: 2000 },
  );
});

const MANY = 10_000;

test.each([
  ['parentheses', `SELECT ${'('.repeat(MANY)}SELECT 1 FROM a${')'.repeat(MANY)}`],
  ['derived tables', `${'SELECT * FROM ('.repeat(MANY)}SELECT 1 FROM a${') x'.repeat(MANY)}`],
  ['parentheses that stay open', `${'SELECT * FROM ('.repeat(MANY)}a`],
  ['comments', `${'/*'.repeat(MANY)}${'*/'.repeat(MANY)} SELECT 1 FROM a`],
  ['blocks', `${'IF 1 = 1 BEGIN '.repeat(MANY)}SELECT 1 FROM a${' END'.repeat(MANY)}`],
  ['CATCH blocks', `${'BEGIN TRY END TRY BEGIN CATCH '.repeat(MANY)}SELECT 1 FROM a${' END CATCH'.repeat(MANY)}`],
  ['CASEs', `SELECT ${'CASE WHEN 1 = 1 THEN '.repeat(MANY)}1${' END'.repeat(MANY)} FROM a`],
  [
    'CTEs',
    `WITH c0 AS (SELECT 1 x FROM a)${Array.from({ length: MANY }, (_, n) => `, c${n + 1} AS (SELECT x FROM c${n})`).join('')} SELECT x FROM c${MANY}`,
  ],
  ['values on one line', `INSERT #t VALUES ${"(1, N'it''s'), ".repeat(MANY)}(2, '') SELECT 1 FROM a`],
  ['joined literals', `EXEC(${"' ' + ".repeat(MANY)}'SELECT 1 FROM a')`],
])('takes ten thousand %s', (_, sql) => {
  expect(lineageOf(scan(sql)).reads).toEqual(['a']);
  expect(spansOf(sql, sql.length).statements.length).toBeGreaterThan(0);
});
