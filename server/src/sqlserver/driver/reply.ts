import type { ServerError, SessionEvent } from '../session';
import type { ColMetadataToken, DoneToken, ErrorMessageToken, Metadata, RowToken, Token } from './internals';

const SELECT_COMMAND = 193;
const CHANGED_DATABASE = 5701;

/** Turns the tokens of one reply into events, in order. Call `end` however the reply ends. */
export function replyReader(emit: (event: SessionEvent) => void): { read(token: Token): void; end(): void } {
  let inResultSet = false;
  let previous: Token | undefined;
  // Only the token that ends a statement tells whether it ran inside an EXEC, so an error waits for that.
  let held: SessionEvent[] = [];

  function add(event: SessionEvent) {
    if (held.length > 0 || event.event === 'error') held.push(event);
    else emit(event);
  }

  function release(nested: boolean) {
    for (const event of held) emit(event.event === 'error' ? { ...event, nested } : event);
    held = [];
  }

  function endStatement(name: string, { rowCount, curCmd }: DoneToken) {
    release(name !== 'DONE');
    // A variable assignment is counted like a SELECT, but has no columns. The end of an EXEC repeats its last count.
    const isCounted = name !== 'DONEPROC' && (inResultSet || curCmd !== SELECT_COMMAND);
    if (rowCount !== undefined && isCounted) emit({ event: 'count', rows: rowCount });
    inResultSet = false;
  }

  function translate(token: Token) {
    switch (token.name) {
      case 'COLMETADATA': {
        inResultSet = true;
        const columns = (token as ColMetadataToken).columns.map((it) => ({ name: it.colName, type: typeName(it) }));
        return add({ event: 'columns', columns });
      }
      case 'ROW':
      case 'NBCROW':
        return add({ event: 'row', values: (token as RowToken).columns.map(cellText) });
      case 'INFO': {
        const { number, message } = token as ErrorMessageToken;
        // Babelfish gives this notice no number.
        const followsUse = previous?.handlerName === 'onDatabaseChange' && message.startsWith('Changed database');
        return number === CHANGED_DATABASE || followsUse ? undefined : add({ event: 'message', text: message });
      }
      case 'ERROR':
        // An error among the rows ends their statement, so the rest never come.
        if (inResultSet) add({ event: 'incomplete' });
        inResultSet = false;
        return add(serverError(token as ErrorMessageToken));
      case 'DONE':
      case 'DONEINPROC':
      case 'DONEPROC':
        return endStatement(token.name, token as DoneToken);
    }
  }

  return {
    read(token) {
      translate(token);
      previous = token;
    },
    end() {
      release(false);
      if (inResultSet) emit({ event: 'incomplete' });
    },
  };
}

function serverError({ message, number, lineNumber, procName }: ErrorMessageToken): ServerError {
  return { event: 'error', text: message, number, line: lineNumber, procedure: procName, nested: false };
}

function cellText({ value }: { value: unknown }): string | null {
  if (value === null || typeof value === 'string') return value;
  if (typeof value === 'boolean') return value ? '1' : '0';
  if (Buffer.isBuffer(value)) return `0x${value.toString('hex').toUpperCase()}`;
  return Object.is(value, -0) ? '-0' : String(value);
}

/** The name of a column's type in T-SQL. */
function typeName({ type, dataLength = 0, udtInfo }: Metadata): string {
  return udtInfo?.typeName ?? NAMES_BY_SIZE[type.name]?.[dataLength] ?? NAMES[type.name] ?? type.name.toLowerCase();
}

const NAMES: Record<string, string> = { BitN: 'bit', NumericN: 'numeric', DecimalN: 'decimal', Variant: 'sql_variant' };

const NAMES_BY_SIZE: Record<string, Record<number, string>> = {
  IntN: { 1: 'tinyint', 2: 'smallint', 4: 'int', 8: 'bigint' },
  FloatN: { 4: 'real', 8: 'float' },
  MoneyN: { 4: 'smallmoney', 8: 'money' },
  DateTimeN: { 4: 'smalldatetime', 8: 'datetime' },
};
