import { describe, expect, test } from 'vitest';
import { blockOf, shownTable, toggleSort, windowOf } from '../../client/src/run/result';
import { toClipboard, toCsv, toJson } from '../../client/src/run/table-text';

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
    expect(blockOf(result, { top: 1, bottom: 2, left: 1, right: 1 })).toEqual(table(['s varchar'], ['b'], ['c']));
  });
});

test('the page is sent long cells cut between characters, while the whole text stays here', () => {
  const text = `x${'😀'.repeat(500)}`;
  const result = table(['a int', 'b nvarchar'], [null, text]);
  expect(windowOf(result, 0, 9)).toEqual([[null, `x${'😀'.repeat(149)}…`]]);
  expect(toClipboard(blockOf(result, { top: 0, bottom: 0, left: 1, right: 1 }), false)).toBe(text);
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
    expect(toCsv(odd).split('\r\n')).toEqual([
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
    expect(toClipboard(odd, false)).toBe(`'=1+1\t-1.10\n'-5\t${BIG}.01\n"'@a,""b""\nc"\t\nNULL\t0\n""\t0\n\t0`);
    expect(toClipboard(table(['a int'], ['1']), true)).toBe('a\n1');
  });

  test('in JSON, no column is lost or moved, and no number can be rounded', () => {
    const types = ['a int', 'a bigint', ' bit', 'column_2 float', '7 money', '__proto__ nvarchar'];
    expect(toJson(table(types, ['-1', '9007199254740993', '1', '1e-7', null, '="x"']))).toBe(
      '[\n  {"a": -1, "column_2_": "9007199254740993", "column_3": true, "column_2": 1e-7, "7": null, "__proto__": "=\\"x\\""}\n]\n',
    );
    expect(JSON.parse(toJson(table(types)))).toEqual([]);
  });
});
