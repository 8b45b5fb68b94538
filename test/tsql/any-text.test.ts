import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Span } from '../../server/src/base/span';
import {
  nameSiteAt,
  objectNamesIn,
  outline,
  parse,
  readRunner,
  soleSelect,
  splitBatches,
  sqlcmdUses,
} from '../../server/src/tsql';
import { codeOnly } from '../../server/src/tsql/syntax/regions';
import { Tokens } from '../../server/src/tsql/syntax/tokens';
import { exampleTexts, inTurn, mutated, RUNS, SLOW } from '../limits/fuzz';
import { effectsIn, LINEAGE_CASES, textAt } from './cases';
import { validScripts } from './grammar';

function spansOf(sql: string, offset: number) {
  const { effects, dynamic, silentCatches, raises } = effectsIn(sql);
  const batches = outline(sql);
  const statements = batches.flatMap((batch) => batch.statements).flatMap((one) => [one, ...one.children]);
  const site = nameSiteAt(sql, offset);
  readRunner(sql);
  const located = [
    effects,
    dynamic,
    silentCatches,
    raises,
    batches,
    statements,
    sqlcmdUses(sql),
    soleSelect(parse(sql)),
    site ?? [],
  ];
  return { statements, spans: located.flat().flatMap((one) => [one.span, one.statement ?? one.span]) };
}

const PIECES = [
  ...new Set(LINEAGE_CASES.flatMap(({ sql }) => sql.match(/\w+ ?|\W/g) ?? [])),
  ...['\ufffc', '\nGO\n', "EXEC('", '\ud83d', '\0', '\n:r ', '$(a)', '/*', '*/', '--', "'", '(', ')', '\r'],
];
const samples = fc.oneof(
  fc.constantFrom(...LINEAGE_CASES.map(({ sql }) => sql), ...exampleTexts('.sql')),
  validScripts.map(({ sql }) => sql),
);
const anyText = fc.oneof(
  fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 40, size: 'max' }),
  mutated(samples, PIECES),
);

test('any text is read, and every span lies inside it', SLOW, () => {
  const holds = (sql: string, offset: number) => {
    const { spans, statements } = spansOf(sql, offset % (sql.length + 1));
    expect(spans.filter(({ start, end }) => !(start >= 0 && start <= end && end <= sql.length))).toEqual([]);
    const misplaced = ({ label, span, nameSpan }) =>
      !label.trim() || nameSpan.start < span.start || nameSpan.end > span.end;
    expect(statements.filter(misplaced)).toEqual([]);
  };
  fc.assert(fc.property(anyText, fc.nat(), holds), RUNS);
});

test('only blanks and comments lie between tokens', SLOW, () => {
  const holds = (sql: string) => {
    const tokens = new Tokens(sql);
    const indexes = Array.from({ length: tokens.length }, (_, at) => at);
    const spans = [...indexes.map((at) => tokens.span(at, at + 1)), ...tokens.commands];
    spans.sort((a, b) => a.start - b.start);
    expect(spans.filter(({ start, end }, at) => start >= end || start < spans[at - 1]?.end)).toEqual([]);
    expect(between(sql, spans).map(codeOnly).join('')).toMatch(/^[\0- \s\u0085\u200b]*$/);
  };
  fc.assert(fc.property(anyText, holds), RUNS);
});

test('only GO lines lie between batches, and each knows its line', SLOW, () => {
  const holds = (sql: string) => {
    const batches = splitBatches(sql);
    const spans = batches.map(({ start, text }) => ({ start, end: start + text.length }));
    expect(spans.map((span) => textAt(sql, span))).toEqual(batches.map(({ text }) => text));
    expect(batches.map(({ line }) => line)).toEqual(spans.map(({ start }) => sql.slice(0, start).split('\n').length));
    expect(between(sql, spans).map(codeOnly).join('\n')).toMatch(/^\s*(go( +\d+)?\s*)*$/i);
  };
  fc.assert(fc.property(anyText, holds), RUNS);
});

function between(sql: string, spans: Span[]): string[] {
  return [0, ...spans.map(({ end }) => end)].map((start, at) => sql.slice(start, spans[at]?.start));
}

test('a script from the grammar has the lineage that it was made with', SLOW, () => {
  fc.assert(
    fc.property(validScripts, ({ sql, lineage }) => void expect(objectNamesIn(effectsIn(sql))).toEqual(lineage)),
    RUNS,
  );
});

/** All that is found, without its places and its spelling. */
function meaningOf(sql: string): string {
  const found = [effectsIn(sql), outline(sql), soleSelect(parse(sql)), splitBatches(sql).map(({ repeat }) => repeat)];
  const isOfLayout = (key: string) => ['span', 'nameSpan', 'statement', 'label'].includes(key);
  // A synonym is the body of its own target.
  const plain = (key: string, value) => (isOfLayout(key) ? undefined : key === 'body' ? value?.parts : value);
  return JSON.stringify(found, plain, 1).toLowerCase();
}

test('comments, blanks, letter case and CRLF change nothing', SLOW, () => {
  const fillers = inTurn('', ' ', '\t', '\u00a0', " /* FROM x; /* GO */ ' */ ", " -- ' FROM x /*\n", '\n');
  const cases = inTurn<'toUpperCase' | 'toLowerCase'>('toUpperCase', 'toLowerCase');
  const holds = (sql: string, filler: () => string, change: () => 'toUpperCase' | 'toLowerCase') => {
    let respelt = '';
    let done = 0;
    for (const { text, start } of splitBatches(sql)) {
      const tokens = new Tokens(text);
      for (let at = 1; at < tokens.length; at++) {
        const key = tokens.key(at);
        // GO, COPY and sqlcmd's commands mean something at the start of a line, and a word that touches a dot is a name.
        if (/^(GO|COPY|[.:!])$/.test(key) || /^(GO|\.)$/.test(tokens.key(at - 1))) continue;
        respelt += sql.slice(done, start + tokens.start(at)) + filler() + (key && tokens.text(at)[change()]());
        done = start + (key ? tokens.end(at) : tokens.start(at));
      }
    }
    respelt += sql.slice(done);
    expect(meaningOf(respelt), respelt).toBe(meaningOf(sql));
    expect(meaningOf(sql.replace(/\r?\n/g, '\r\n'))).toBe(meaningOf(sql));
  };
  fc.assert(fc.property(samples, fillers, cases, holds), RUNS);
});

const MANY = 10_000;

test.each([
  ['comments', `${'/*'.repeat(MANY)}${'*/'.repeat(MANY)} SELECT 1 FROM a`],
  ['ELSE IFs', `${'IF 1 = 1 PRINT 1 ELSE '.repeat(MANY)}SELECT 1 FROM a`],
  ['joins', `SELECT 1 FROM a${' JOIN #t ON 1 = 1'.repeat(MANY)}`],
  ['UNIONs', `${'SELECT 1 UNION '.repeat(MANY)}SELECT 1 FROM a`],
  [
    'CTEs',
    `WITH c0 AS (SELECT 1 x FROM a)${Array.from({ length: MANY }, (_, n) => `, c${n + 1} AS (SELECT x FROM c${n})`).join('')} SELECT x FROM c${MANY}`,
  ],
  ['values on one line', `INSERT #t VALUES ${"(1, N'it''s'), ".repeat(MANY)}(2, '') SELECT 1 FROM a`],
  ['joined literals', `EXEC(${"' ' + ".repeat(MANY)}'SELECT 1 FROM a')`],
])('takes ten thousand %s', (_, sql) => {
  expect(objectNamesIn(effectsIn(sql)).reads).toEqual(['a']);
  expect(spansOf(sql, sql.length).statements.length).toBeGreaterThan(0);
});

test.each([
  ['parentheses', `SELECT ${'('.repeat(MANY)}SELECT 1 FROM a${')'.repeat(MANY)}`],
  ['derived tables', `${'SELECT * FROM ('.repeat(MANY)}SELECT 1 FROM a${') x'.repeat(MANY)}`],
  ['parentheses that stay open', `${'SELECT * FROM ('.repeat(MANY)}a`],
  ['blocks', `${'IF 1 = 1 BEGIN '.repeat(MANY)}SELECT 1 FROM a${' END'.repeat(MANY)}`],
  ['CATCH blocks', `${'BEGIN TRY END TRY BEGIN CATCH '.repeat(MANY)}SELECT 1 FROM a${' END CATCH'.repeat(MANY)}`],
  ['CASEs', `SELECT ${'CASE WHEN 1 = 1 THEN '.repeat(MANY)}1${' END'.repeat(MANY)} FROM a`],
])('says that it has not read ten thousand levels of %s', (_, nested) => {
  const sql = `DELETE first; ${nested}`;
  const { effects, unread } = effectsIn(sql);
  expect([effects.map(({ parts }) => parts), unread]).toEqual([[['first']], expect.anything()]);
  expect(spansOf(sql, sql.length).statements.length).toBeGreaterThan(0);
});

test('each name keeps its own spelling, past as many as are remembered', () => {
  const names = Array.from({ length: 30_000 }, (_, at) => `${['', '@', 'é'][at % 3]}a_long_name_of_a_column_${at}`);
  const written = [...names, ...names.slice(0, 100), 'x$(db)y$(n)', 'x$', '(', ')', 'n'.repeat(200)];
  const tokens = new Tokens(`${written.slice(0, -3).join(' ')}( ) ${written.at(-1)}`);
  const read = Array.from({ length: tokens.length }, (_, at) => tokens.lexeme(at).spelling || tokens.key(at));
  expect(read).toEqual(written);
});
