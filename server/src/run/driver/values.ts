// Cells as exact text. The driver rounds decimals and money to doubles, cuts times to milliseconds and drops offsets,
// with no option to stop it. So it finds each value's bytes, and we decode those again.
import { TYPE } from 'tedious/lib/data-type.js';
import type { Metadata } from 'tedious/lib/metadata-parser.js';
import valueParser from 'tedious/lib/value-parser.js';

/** A cell of a row that the driver has read. */
export function cellText(value: unknown): string | null {
  if (value === null) return null;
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

/** `value` is the driver's own reading of `bytes`. */
type Decoder = (bytes: Buffer, scale: number, value: unknown) => unknown;

const decimal: Decoder = (bytes, scale) => scaled((bytes[0] === 1 ? 1n : -1n) * unsigned(bytes.subarray(1)), scale);

const money: Decoder = (bytes) => {
  const high = BigInt(bytes.readInt32LE(0));
  return scaled(bytes.length === 4 ? high : (high << 32n) + BigInt(bytes.readUInt32LE(4)), 4);
};

const float: Decoder = (bytes, _, value) => (bytes.length === 4 ? shortestReal(value as number) : value);

const datetime: Decoder = (bytes, _, value) => isoText(value as Date).slice(0, bytes.length === 4 ? 19 : 23);

/** Types whose values always have the same size, and so no length before them. */
const FIXED: Record<string, Decoder> = {
  Money: money,
  SmallMoney: money,
  Real: float,
  DateTime: datetime,
  SmallDateTime: datetime,
};

const DECODERS: Record<string, Decoder> = {
  ...FIXED,
  NumericN: decimal,
  DecimalN: decimal,
  MoneyN: money,
  FloatN: float,
  DateTimeN: datetime,
  Date: (bytes) => moment(bytes, 0).slice(0, 10),
  Time: (bytes, scale) => moment(Buffer.concat([bytes, Buffer.alloc(3)]), scale).slice(11),
  DateTime2: (bytes, scale) => moment(bytes, scale),
  DateTimeOffset: (bytes, scale) => {
    const minutes = bytes.readInt16LE(bytes.length - 2);
    const offset = isoText(new Date(Math.abs(minutes) * 60_000)).slice(11, 16);
    return `${moment(bytes.subarray(0, -2), scale, minutes)} ${minutes < 0 ? '-' : '+'}${offset}`;
  },
};

const { readValue } = valueParser;
valueParser.readValue = (buffer, start, metadata, options) => {
  const result = readValue(buffer, start, metadata, options);
  if (result.value === null) return result;
  const { type, scale, header } = layoutOf(buffer, start, metadata);
  const decode = DECODERS[type];
  if (decode) result.value = decode(buffer.subarray(start + header, result.offset), scale, result.value);
  return result;
};

function layoutOf(buffer: Buffer, start: number, { type, scale = 0 }: Metadata) {
  if (type.name !== 'Variant') return { type: type.name, scale, header: type.name in FIXED ? 0 : 1 };
  // Four bytes of length, the base type, the size of its properties, and those; the scale is the last of them.
  const header = 6 + buffer.readUInt8(start + 5);
  const baseType = TYPE[buffer.readUInt8(start + 4)]?.name ?? '';
  return { type: baseType, scale: buffer.readUInt8(start + header - 1), header };
}

function unsigned(littleEndian: Buffer): bigint {
  let value = 0n;
  for (let at = littleEndian.length - 4; at >= 0; at -= 4) {
    value = (value << 32n) | BigInt(littleEndian.readUInt32LE(at));
  }
  return value;
}

function scaled(units: bigint, scale: number): string {
  if (scale === 0) return String(units);
  const digits = String(units < 0n ? -units : units).padStart(scale + 1, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The number with the fewest digits that is the same 32-bit float. */
function shortestReal(value: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Object.is(Math.fround(candidate), value)) return candidate;
  }
  return value;
}

const YEAR_ONE = Date.parse('0001-01-01T00:00:00Z');

/** From a time of day in units of 10^-scale seconds, if any, and then three bytes of days since the year 1. */
function moment(bytes: Buffer, scale: number, offsetMinutes = 0): string {
  const timeSize = bytes.length - 3;
  const units = timeSize > 0 ? bytes.readUIntLE(0, timeSize) : 0;
  const seconds = bytes.readUIntLE(timeSize, 3) * 86_400 + Math.floor(units / 10 ** scale) + offsetMinutes * 60;
  const fraction = scale > 0 ? `.${String(units % 10 ** scale).padStart(scale, '0')}` : '';
  return isoText(new Date(YEAR_ONE + seconds * 1000)).slice(0, 19) + fraction;
}

function isoText(date: Date): string {
  return date.toISOString().replace('T', ' ');
}
