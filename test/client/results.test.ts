import { describe, expect, test } from 'vitest';
import { copyOf, exportOf } from '../../client/src/run/extract';
import { cellsIn, shownTable, toggleSort, windowOf } from '../../client/src/run/result';
import { toClipboard, toCsv, toJson } from '../../client/src/run/table-text';
import { createTranscript, PANEL_LIMITS } from '../../client/src/run/transcript';

const table = (types, ...rows) => ({
  columns: types.map((each) => ({ name: each.slice(0, each.lastIndexOf(' ')), type: each.split(' ').at(-1) })),
  rows,
});
const BIG = '9'.repeat(36);

describe('sorting', () => {
  test.each([
    ['int', [null, '-10', '-9', '0', '9', '10']],
    ['bigint', ['9007199254740992', '9007199254740993']],
    ['decimal', ['-1.10', '-0.50', '0.05', '0.50', `${BIG}.01`, `${BIG}.02`]],
    ['float', ['-1e+21', '-2', '1e-7', '0.5', '3', '1e+21']],
    ['datetime2', ['0001-01-01 00:00:00.0000000', '2024-02-29 12:34:56.1234566', '2024-02-29 12:34:56.1234567']],
    [
      'datetimeoffset',
      [
        '0001-01-01 00:00:00.0000000 +00:00',
        '2025-01-01 09:00:00.0000001 +09:00',
        '2025-01-01 00:00:00.0000002 +00:00',
        '2024-12-31 23:30:00.0000000 -08:00',
      ],
    ],
    ['varbinary', ['0x', '0x09', '0x0900', '0x0A']],
    ['nvarchar', [null, '', '10', '9', 'apple', 'Éclair', 'NULL', `${'z'.repeat(400)}a`, `${'z'.repeat(400)}b`]],
  ])('%s goes up, then down, then back to the order of the server', (type, ascending) => {
    const arrived = [...ascending.slice(1).reverse(), ascending[0]];
    const result = table([`c ${type}`], ...arrived.map((value) => [value]));
    const afterClick = () => {
      toggleSort(result, 0);
      return shownTable(result).rows.flat();
    };
    expect([afterClick(), afterClick(), afterClick()]).toEqual([ascending, ascending.toReversed(), arrived]);
  });

  test('takes in a row that arrives later, and a block is cut from the order on screen', () => {
    const result = table(['n int', 's varchar'], ['3', 'c'], ['1', 'a']);
    toggleSort(result, 0);
    expect(windowOf(result, 0, 1)).toEqual([['1', 'a']]);
    result.rows.push(['2', 'b']);
    expect(cellsIn(result, { top: 1, bottom: 2, left: 1, right: 1 })).toEqual(table(['s varchar'], ['b'], ['c']));
  });
});

test('the page is sent long cells cut between characters, while the whole text stays here', () => {
  const text = `x${'😀'.repeat(500)}`;
  const result = table(['a int', 'b nvarchar'], [null, text]);
  expect(windowOf(result, 0, 9)).toEqual([[null, `x${'😀'.repeat(149)}…`]]);
  expect(toClipboard(cellsIn(result, { top: 0, bottom: 0, left: 1, right: 1 }), false).text).toBe(text);
});

describe('a result as text', () => {
  const odd = table(
    ['=name nvarchar', 'n decimal'],
    ['=1+1', '-1.10'],
    ['-5', `${BIG}.01`],
    ['@a,"b"\nc', null],
    ['NULL', '0'],
    ['', '0'],
    [null, '0'],
  );

  test('in CSV, text is never a formula, a number keeps its sign and digits, and NULL is apart', () => {
    expect(toCsv(odd).text.split('\r\n')).toEqual([
      `\uFEFF"'=name","n"`,
      `"'=1+1",-1.10`,
      `"'-5",${BIG}.01`,
      `"'@a,""b""\nc",`,
      '"NULL",0',
      '"",0',
      ',0',
      '',
    ]);
  });

  test('so it is on the clipboard', () => {
    expect(toClipboard(odd, false).text).toBe(`'=1+1\t-1.10\n'-5\t${BIG}.01\n"'@a,""b""\nc"\t\nNULL\t0\n""\t0\n\t0`);
    expect(toClipboard(table(['a int'], ['1']), true).text).toBe('a\n1');
  });

  test('in JSON, no column is lost or moved, and no number can be rounded', () => {
    const types = ['a int', 'a bigint', ' bit', 'column_2 float', '7 money', '__proto__ nvarchar'];
    expect(toJson(table(types, ['-1', '9007199254740993', '1', '1e-7', null, '="x"'])).text).toBe(
      '[\n  {"a": -1, "column_2_": "9007199254740993", "column_3": true, "column_2": 1e-7, "7": null, "__proto__": "=\\"x\\""}\n]\n',
    );
    expect(JSON.parse(toJson(table(types)).text)).toEqual([]);
  });
});

describe('what a copy or an export says', () => {
  const columns = { kind: 'columns', columns: table(['n int', 's nvarchar']).columns };
  const row = (n, text, masked = undefined) => ({ kind: 'row', values: [`${n}`, text], masked });
  const ended = (rows) => ({ kind: 'count', rows });
  const block = (top, bottom, left = 0, right = 1) => ({ top, bottom, left, right });
  function resultOf(...outputs) {
    const transcript = createTranscript({ ...PANEL_LIMITS, rowsPerResult: 3 });
    for (const output of outputs) transcript.add(output);
    return { transcript, result: transcript.results[0] };
  }
  const STILL_RUNNING = 'The task is still running, so more rows may follow.';

  test('nothing of a whole result, though its text looks masked or guarded', () => {
    const { result } = resultOf(columns, row(-1, '***'), row(2, "'=1"), ended(2));
    expect([exportOf(result, 'csv').caveats, copyOf(result, block(0, 1), true).caveats]).toEqual([[], []]);
  });

  test('that rows may follow, and how many it lacks, from the first row to the last', () => {
    const { result, transcript } = resultOf(columns, row(1, 'a'), row(2, 'b'), row(3, 'c'), {
      kind: 'message',
      text: '',
    });
    const said = () => exportOf(result, 'json').caveats;
    expect(said()).toEqual([STILL_RUNNING]);
    transcript.add({ kind: 'rowsOmitted', rows: 2000 });
    expect(said()).toEqual([expect.stringContaining('the first 3 of 2,003 rows so far;'), STILL_RUNNING]);
    expect(copyOf(result, block(0, 2), true).caveats).toEqual(said());
    transcript.add(ended(2003));
    expect(said()).toEqual([expect.stringContaining('the first 3 of 2,003 rows;')]);
    expect(copyOf(result, block(1, 2), true)).toMatchObject({ rows: 2, caveats: [] });
  });

  test.each([
    ['the next result', (transcript) => transcript.add(columns), []],
    ["the task's end", (transcript) => transcript.end(), []],
    ['a crash', (transcript) => transcript.cutOff(), ['The result was cut off, so it is incomplete.']],
  ])('that a result with no count has ended, after %s', (_, end, caveats) => {
    const { result, transcript } = resultOf(columns, row(1, 'a'));
    end(transcript);
    expect(exportOf(result, 'csv').caveats).toEqual(caveats);
  });

  test('how many of the cells that it took were masked, in the order on screen', () => {
    const heading = { kind: 'columns', columns: [{ name: '***', type: 'int', masked: true }, columns.columns[1]] };
    const { result } = resultOf(heading, row(2, 'key ***', [1]), row(1, 'plain'), ended(2));
    toggleSort(result, 0);
    expect(exportOf(result, 'json').caveats).toEqual(['In 2 cells, a secret is masked as ***.']);
    const said = (...corners) => copyOf(result, block(...corners), false).caveats;
    expect([said(0, 0), said(0, 1, 0, 0)]).toEqual([[], []]);
    expect(said(1, 1, 1, 1)).toEqual(['In 1 cell, a secret is masked as ***.']);
  });

  test('how many cells it guarded, where it guards any', () => {
    const { result } = resultOf(columns, row(-1, '+44 20'), row(2, '＝1'), row(3, '-"a"\tb'), ended(3));
    const guarded = (cells) => [expect.stringMatching(new RegExp(`^${cells} got a ' in front`))];
    expect(exportOf(result, 'csv').caveats).toEqual(guarded('3 cells'));
    expect(copyOf(result, block(0, 0), false).caveats).toEqual(guarded('1 cell'));
    expect([exportOf(result, 'json').caveats, copyOf(result, block(0, 0, 1, 1), false).caveats]).toEqual([[], []]);
  });
});
