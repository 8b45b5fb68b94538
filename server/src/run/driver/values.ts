// Cells as exact text. The driver rounds decimals and money to doubles, cuts times to milliseconds and drops offsets,
// with no option to stop it. So we decode those types in its place.
import { TYPE } from 'tedious/lib/data-type.js';
import type { Metadata } from 'tedious/lib/metadata-parser.js';
import valueParser from 'tedious/lib/value-parser.js';
import { DECODERS, type Decoder, FIXED_SIZES } from './decoders';

/** A cell of a row that the driver has read. */
export function cellText(value: unknown): string | null {
  if (value === null || typeof value === 'string') return value;
  if (typeof value === 'boolean') return value ? '1' : '0';
  if (Buffer.isBuffer(value)) return `0x${value.toString('hex').toUpperCase()}`;
  return Object.is(value, -0) ? '-0' : String(value);
}

/** The name of a column's type in T-SQL. */
export function typeName({ type, dataLength = 0, udtInfo }: Metadata): string {
  return udtInfo?.typeName ?? NAMES_BY_SIZE[type.name]?.[dataLength] ?? NAMES[type.name] ?? type.name.toLowerCase();
}

const NAMES: Record<string, string> = { BitN: 'bit', NumericN: 'numeric', DecimalN: 'decimal', Variant: 'sql_variant' };

const NAMES_BY_SIZE: Record<string, Record<number, string>> = {
  IntN: { 1: 'tinyint', 2: 'smallint', 4: 'int', 8: 'bigint' },
  FloatN: { 4: 'real', 8: 'float' },
  MoneyN: { 4: 'smallmoney', 8: 'money' },
  DateTimeN: { 4: 'smalldatetime', 8: 'datetime' },
};

const { readValue } = valueParser;
valueParser.readValue = (buffer, start, metadata, options) => {
  const { name } = metadata.type;
  const decode: Decoder | undefined = DECODERS.get(name);
  if (decode) {
    const fixed = FIXED_SIZES.get(name);
    const from = fixed ? start : start + 1;
    const size = fixed ?? buffer[start];
    // NULL has no bytes, and the driver knows how to wait for those that are yet to come.
    if (size && from + size <= buffer.length) {
      return { value: decode(buffer, from, size, metadata.scale ?? 0), offset: from + size };
    }
  }
  const result = readValue(buffer, start, metadata, options);
  if (name === 'Variant' && result.value !== null) result.value = variant(buffer, start, result.offset) ?? result.value;
  return result;
};

/** Four bytes of length, the base type, the size of its properties, and those; the scale is the last of them. */
function variant(buffer: Buffer, start: number, end: number): ReturnType<Decoder> | undefined {
  const from = start + 6 + buffer.readUInt8(start + 5);
  const decode = DECODERS.get(TYPE[buffer.readUInt8(start + 4)]?.name ?? '');
  return decode?.(buffer, from, end - from, buffer.readUInt8(from - 1));
}
