// The driver spends several promises on each row. This makes one token of all the rows that have arrived whole.
import StreamParser from 'tedious/lib/token/stream-parser.js';
import { type RowToken, Token, TYPE } from 'tedious/lib/token/token.js';
import valueParser from 'tedious/lib/value-parser.js';
import { cellText } from './values';

type Row = (string | null)[];

export class RowsToken extends Token {
  constructor(readonly rows: Row[]) {
    super('ROW', 'onRow');
  }
}

/** Those of a token named ROW or NBCROW. */
export function rowsOf(token: Token): Row[] {
  if (token instanceof RowsToken) return token.rows;
  const cells: { value: unknown }[] = (token as RowToken).columns;
  return [cells.map(({ value }) => cellText(value))];
}

const { readToken } = StreamParser.prototype;
StreamParser.prototype.readToken = function (type) {
  // A value of a `max` type comes in parts, and is left to the driver, as is a row that a packet's end cuts.
  const rows = isRow(type) && !this.colMetadata.some(valueParser.isPLPStream) ? wholeRows(this) : [];
  return rows.length > 0 ? new RowsToken(rows) : readToken.call(this, type);
};

function isRow(type: number | undefined): boolean {
  return type === TYPE.ROW || type === TYPE.NBCROW;
}

/** The parser stands after the first row's type, and is moved only past rows that were read. */
function wholeRows(parser: StreamParser): Row[] {
  const { buffer, colMetadata, options } = parser;
  const rows: Row[] = [];
  try {
    for (let at = parser.position - 1; isRow(buffer[at]); parser.position = at) {
      const nulls = buffer[at++] === TYPE.NBCROW ? at : undefined;
      if (nulls !== undefined) at += Math.ceil(colMetadata.length / 8);
      if (at > buffer.length) break;
      const row = colMetadata.map((column, index) => {
        if (nulls !== undefined && buffer.readUInt8(nulls + (index >> 3)) & (1 << (index & 7))) return null;
        const { value, offset } = valueParser.readValue(buffer, at, column, options);
        at = offset;
        return cellText(value);
      });
      rows.push(row);
    }
  } catch {
    // The driver comes to this row next: it waits for the rest of it, or reports what is wrong.
  }
  return rows;
}
