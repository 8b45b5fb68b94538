// Values from their bytes, against other ways to the same text.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exactValue } from '../../server/src/sqlserver/driver/exact-values';
import { openSession } from '../../server/src/sqlserver/open';
import { scripted } from '../run/support';
import { folderWith, sqldag } from '../support/cli';
import { CAPTURES } from '../support/tds-server';
import * as wire from '../support/tds-wire';

const SEEDED = { seed: 7, numRuns: 2000 };
const YEAR_ONE = Date.parse('0001-01-01T00:00:00Z');

const littleEndian = (value: bigint | number, size: number) =>
  Array.from({ length: size }, (_, at) => Number(BigInt.asUintN(8, BigInt(value) >> BigInt(8 * at))));
const [DECIMAL, DATETIME, DATETIMEOFFSET] = [0x6a, 0x6f, 0x2b];
const decoded = (type: number, bytes: number[], scale = 0) =>
  exactValue(Buffer.from([0xee, bytes.length, ...bytes, 0xee]), 1, type, scale)?.value;

test('a decimal keeps every digit, on both sides of 2^53', () => {
  const units = fc.oneof(fc.bigInt(1n, 10n ** 38n - 1n), fc.bigInt(2n ** 53n - 5n, 2n ** 53n + 5n), fc.bigInt(1n, 99n));
  fc.assert(
    fc.property(units, fc.boolean(), fc.nat(38), (value, isPositive, scale) => {
      const text = String(decoded(DECIMAL, [Number(isPositive), ...littleEndian(value, 16)], scale));
      expect(BigInt(text.replace('.', ''))).toBe(isPositive ? value : -value);
      expect(text).toMatch(new RegExp(`^-?(0|[1-9]\\d*)${scale ? `\\.\\d{${scale}}` : ''}$`));
    }),
    SEEDED,
  );
  expect(decoded(DECIMAL, [0, 0, 0, 0, 0], 2)).toBe('0.00');
});

test('an offset carries a time into the day before or after', () => {
  const moments = fc.tuple(fc.integer({ min: 1, max: 3_652_057 }), fc.nat(86_399), fc.nat(9_999_999));
  fc.assert(
    fc.property(moments, fc.integer({ min: -840, max: 840 }), ([days, seconds, ticks], minutes) => {
      const bytes = [...littleEndian(seconds * 1e7 + ticks, 5), ...littleEndian(days, 3), ...littleEndian(minutes, 2)];
      const [date, time, offset] = String(decoded(DATETIMEOFFSET, bytes, 7)).split(' ');
      expect(Date.parse(`${date}T${time?.slice(0, 8)}${offset}`)).toBe(YEAR_ONE + (days * 86_400 + seconds) * 1000);
      expect(Number(time?.slice(9))).toBe(ticks);
    }),
    SEEDED,
  );
});

test.for([
  [-53_690, 0, '1753-01-01 00:00:00.000'],
  [0, 1, '1900-01-01 00:00:00.003'],
  [0, 2, '1900-01-01 00:00:00.007'],
  [2_958_463, 25_919_999, '9999-12-31 23:59:59.997'],
] as const)('datetime: day %i and tick %i are %s', ([days, ticks, text]) => {
  expect(decoded(DATETIME, [...littleEndian(days, 4), ...littleEndian(ticks, 4)])).toBe(text);
});

test.for([1, 7, 23, 64, 4000])(
  'rows with and without a bitmap of NULLs, in packets of %i bytes',
  async (packetSize) => {
    const columns = [...'abcdefghij'];
    const rows = Array.from({ length: 40 }, (_, row) =>
      columns.map((_, at) => ((row * 37) & (1 << at) ? null : row + at)),
    );
    const token = (row: (number | null)[], index: number) => {
      const bitmap = row.reduce((bits: number, value, at) => (value === null ? bits | (1 << at) : bits), 0);
      const cells = row.flatMap((value) => (value === null ? (index % 3 ? [] : [0]) : [4, ...littleEndian(value, 4)]));
      return index % 3 ? [0xd2, ...littleEndian(bitmap, 2), ...cells] : [0xd1, ...cells];
    };
    const done = wire.doneToken(wire.DONE.count, wire.COMMAND.select, rows.length);
    const reply = wire.join(wire.resultTokens(columns, rows.slice(0, 1)), ...rows.slice(1).map(token), done);
    CAPTURES.bitmaps = { reply_hex: wire.packets(reply).toString('hex') };
    const server = await scripted({ packetSize });
    server.on('SELECT *', { capture: 'bitmaps' });
    const { session } = await openSession(server.connection, new AbortController().signal);
    const found = [];
    await session.execute('SELECT *', (event) => void (event.event === 'row' && found.push(event.values)));
    expect(found).toEqual(rows.map((row) => row.map((value) => (value === null ? null : String(value)))));
  },
);

test('any text in a row is one line of JSON, with no control character', async () => {
  const texts = [
    '',
    ...Array.from({ length: 256 }, (_, code) => `a${String.fromCharCode(code)}`),
    '\u2028\u202e😀',
    null,
  ];
  const server = await scripted();
  server.on('SELECT', { columns: ['a', 'b'], rows: texts.map((text) => [text, text]) });
  const root = folderWith({ 'größe.sql': 'SELECT a, b' });
  const env = { AIRFLOW_CONN_MSSQL_DEFAULT: `${server.uri}?encrypt=false`, XDG_STATE_HOME: folderWith({}) };
  const lines = (await sqldag(['run', root, '--json'], { env })).stdout.trimEnd().split('\n');
  expect(lines.join('')).not.toMatch(/[\p{Cc}\u2028\u202e]/u);
  expect(lines.map((line) => JSON.parse(line)).filter(({ event }) => event === 'row')).toEqual(
    texts.map((text) => ({ event: 'row', task: 'größe', values: [text, text] })),
  );
});
