// A TDS server on 127.0.0.1 that has its one large reply ready, so that the client's time is all that counts.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { BENCH } from './processes.mjs';

const LOGIN = JSON.parse(readFileSync(path.join(BENCH, '../test/cases/tds/login_ok.json'), 'utf8'));
const [PRELOGIN, LOGIN7] = [0x12, 0x10];
const [HEADER, PACKET] = [8, 4096];
const LATIN1 = [0x09, 0x04, 0xd0, 0x00, 0x34];

/** Each column's type on the wire, and its value in a row. @type {Record<string, [number[], (id: number) => number[]]>} */
const COLUMNS = {
  int: [[0x26, 4], (id) => [4, ...integer(id, 4)]],
  nvarchar: [[0xe7, 100, 0, ...LATIN1], (id) => counted(`Customer ${id % 50_000}`)],
  bit: [[0x68, 1], (id) => [1, id % 2]],
  decimal: [[0x6a, 9, 18, 2], (id) => [9, 1, ...integer((id * 7919) % 10_000_000, 8)]],
  datetime2: [[0x2a, 7], (id) => [8, ...integer((id * 7_919_993) % 864e9, 5), ...integer(739_000 + (id % 730), 3)]],
};

/**
 * @param {number} count the rows that any batch with `FROM Sales` gets
 * @param {string[]} types of its columns
 */
export async function startRowServer(count, types) {
  const columns = Object.entries(COLUMNS).filter(([name]) => types.includes(name));
  const described = columns.flatMap(([name, [type]]) => [0, 0, 0, 0, 1, 0, ...type, name.length, ...utf16(name)]);
  const tokens = Array.from({ length: count }, (_, id) =>
    Buffer.from([0xd1, ...columns.flatMap(([, [, cell]]) => cell(id))]),
  );
  const rows = packets(Buffer.concat([Buffer.from([0x81, columns.length, 0, ...described]), ...tokens, done(count)]));
  const server = net.createServer({ noDelay: true }, (socket) => {
    // Each request here fits one packet, and the client waits for its reply.
    socket.on('data', (request) => {
      if (request[0] === PRELOGIN) socket.write(Buffer.from(LOGIN.prelogin_reply_hex, 'hex'));
      else if (request[0] === LOGIN7) socket.write(Buffer.from(LOGIN.reply_hex, 'hex'));
      else socket.write(request.includes('FROM Sales', 0, 'utf16le') ? rows : packets(done(0)));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: /** @type {net.AddressInfo} */ (server.address()).port, close: () => server.close() };
}

/** @type {(text: string) => number[]} */
const utf16 = (text) => [...Buffer.from(text, 'utf16le')];

/** @type {(text: string) => number[]} */
const counted = (text) => [...integer(text.length * 2, 2), ...utf16(text)];

/** @param {number} count */
function done(count) {
  return Buffer.from([0xfd, count > 0 ? 0x10 : 0, 0, 193, 0, ...integer(count, 8)]);
}

/** @type {(value: number, size: number) => number[]} */
const integer = (value, size) => Array.from({ length: size }, (_, at) => Math.floor(value / 256 ** at) % 256);

/** @param {Buffer} payload */
function packets(payload) {
  const parts = [];
  for (let at = 0; at < payload.length; at += PACKET - HEADER) {
    const part = payload.subarray(at, at + PACKET - HEADER);
    const isLast = at + part.length === payload.length;
    parts.push(Buffer.from([4, Number(isLast), ...integer(HEADER + part.length, 2).reverse(), 0, 0, 0, 0]), part);
  }
  return Buffer.concat(parts);
}
