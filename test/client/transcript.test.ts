import { describe, expect, test } from 'vitest';
import { recentRuns } from '../../client/src/run/history';
import { PageMessage } from '../../client/src/run/messages';
import { cellAt, createTranscript, LIMITS, pageOf } from '../../client/src/run/transcript';
import { withXcom } from '../../client/src/run/xcom';

const message = (text) => ({ kind: 'message', text });
const count = (rows) => ({ kind: 'count', rows });
const columns = (...names) => ({ kind: 'columns', columns: names.map((name) => ({ name, type: 'int' })) });
const row = (...values) => ({ kind: 'row', values });
const omitted = (rows) => ({ kind: 'rowsOmitted', rows });
const error = (text) => ({ kind: 'error', text, number: 50000, file: 'a.sql', line: 1 });
const notice = (text) => ({ kind: 'notice', text: expect.stringContaining(text) });

function kept(entries, limits = {}) {
  const transcript = createTranscript({ ...LIMITS, ...limits });
  for (const entry of entries) transcript.add(entry);
  transcript.end();
  return transcript.entries;
}

describe('a transcript', () => {
  test('keeps everything in arrival order', () => {
    const entries = [message('a'), count(2), columns('x'), row('1'), message('b'), row(null), error('late')];
    expect(kept(entries)).toEqual(entries);
  });

  test("drops the count that repeats a result's, and keeps an equal one from the next statement", () => {
    expect(kept([columns('x'), row('1'), count(1), count(1)])).toEqual([columns('x'), row('1'), count(1)]);
  });

  test('keeps an equal count that comes after a message, when NOCOUNT hid that of the result', () => {
    const entries = [columns('x'), row('1'), message('a'), count(1)];
    expect(kept(entries)).toEqual(entries);
  });

  test('says how many rows the runner left out, as soon as it knows', () => {
    const transcript = createTranscript();
    for (const entry of [columns('x'), row('1'), omitted(9), count(10)]) transcript.add(entry);
    expect(transcript.entries).toEqual([columns('x'), row('1'), omitted(9)]);
  });

  test('keeps the first messages, and the last before an error and before the end', () => {
    const entries = [...'abcdef'].map(message).concat(error('late'), [...'ghi'].map(message));
    expect(kept(entries, { firstMessages: 1, lastMessages: 2 })).toEqual([
      message('a'),
      notice('the first 1 messages'),
      notice('left out here: 3.'),
      message('e'),
      message('f'),
      error('late'),
      notice('left out here: 1.'),
      message('h'),
      message('i'),
    ]);
  });

  test('gives the rows of a result past the limit to no other result', () => {
    const entries = [columns('x'), row('1'), columns('y'), row('2'), omitted(5), columns('z'), error('late')];
    expect(kept(entries, { results: 1 })).toEqual([
      columns('x'),
      row('1'),
      notice('first 1 result sets'),
      error('late'),
    ]);
  });

  test('counts the rows that are past its size', () => {
    const big = row('x'.repeat(100));
    expect(kept([columns('x'), big, big, big, omitted(4), columns('y'), row('1')], { rowSize: 150 })).toEqual([
      columns('x'),
      big,
      notice('only counted'),
      omitted(6),
      columns('y'),
      omitted(1),
    ]);
  });

  test('stays small under a flood of everything', () => {
    const flood = Array.from({ length: 50_000 }, () => [message('a'), columns('x'), row('1'), error('e')]).flat();
    expect(kept(flood).length).toBeLessThan(2500);
  });
});

describe('what the page is sent', () => {
  test('has long cells cut between characters, while the whole text stays here', () => {
    const text = `x${'😀'.repeat(500)}`;
    const entries = [columns('a', 'b'), row(null, text)];
    expect(pageOf(entries, 1)).toEqual([row(null, `x${'😀'.repeat(149)}…`)]);
    expect(cellAt(entries, 1, 1)).toEqual({ name: 'b', text });
    expect([cellAt(entries, 1, 0), cellAt(entries, 0, 0), cellAt(entries, 9, 0)]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test('comes in pages that add up to the whole', () => {
    const entries = Array.from({ length: 100 }, (_, index) => message(`${index}`.repeat(4000)));
    const pages = [];
    while (pages.flat().length < entries.length) pages.push(pageOf(entries, pages.flat().length));
    expect(pages.length).toBeGreaterThan(2);
    expect(pages.flat()).toEqual(entries);
  });
});

test.each([null, 'ready', { type: 'other' }, { type: 'select' }, { type: 'openError', run: 1, entry: 'length' }])(
  'the page may not say %j',
  (data) => expect(PageMessage.safeParse(data).success).toBe(false),
);

test('earlier runs are bounded by number and by size, but the newest always stays', () => {
  const runs = (...sizes) => sizes.map((size, id) => ({ id, transcript: { size: () => size } }));
  expect(recentRuns(runs(...Array(40).fill(1)))).toHaveLength(30);
  expect(recentRuns(runs(0, 30e6, 30e6, 1)).map((run) => run.id)).toEqual([0, 1]);
  expect(recentRuns(runs(99e6, 1)).map((run) => run.id)).toEqual([0]);
});

test("running a task again replaces its XCom and leaves the others'", () => {
  const xcoms = { a: { return_value: '[1]' }, b: { return_value: '[2]' } };
  expect(withXcom(xcoms, 'a', '[3]')).toEqual({ a: { return_value: '[3]' }, b: xcoms.b });
  expect(withXcom(xcoms, 'a', undefined)).toEqual({ b: xcoms.b });
});
