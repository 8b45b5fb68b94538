// Tokens that a server may send and that mean nothing to us. The driver would give up the connection at them.
import StreamParser from 'tedious/lib/token/stream-parser.js';
import { Token } from 'tedious/lib/token/token.js';

/** TABNAME and COLINFO, which describe the rows of FOR BROWSE and of a FETCH with no INTO. */
const BROWSE_TYPES = [0xa4, 0xa5];

/** The driver does nothing with the handler of this name. */
class SkippedToken extends Token {
  constructor() {
    super('SKIPPED', 'onOrder');
  }
}

const { readToken } = StreamParser.prototype;
StreamParser.prototype.readToken = function (type) {
  const token = BROWSE_TYPES.includes(type) ? skip(this) : readToken.call(this, type);
  // The driver passes over some changes of state itself, but fails if it had to wait for their bytes.
  return token instanceof Promise ? token.then((read) => read ?? new SkippedToken()) : token;
};

async function skip(parser: StreamParser): Promise<undefined> {
  const lacks = (size: number) => parser.position + size > parser.buffer.length;
  while (lacks(2) || lacks(2 + parser.buffer.readUInt16LE(parser.position))) await parser.waitForChunk();
  parser.position += 2 + parser.buffer.readUInt16LE(parser.position);
}
