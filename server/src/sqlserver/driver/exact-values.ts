// From the bytes of a number or a time on the wire to its exact value.

/** The value is the `size` bytes from `at`. */
type Decoder = (buffer: Buffer, at: number, size: number, scale: number) => string | number;

/** By the type's id in TDS. A type with a size has no length before its values. */
const TYPES = new Map<number, [decode: Decoder, size?: number]>([
  [0x6c, [decimal]], // numeric
  [0x6a, [decimal]],
  [0x6e, [money]],
  [0x3c, [money, 8]],
  [0x7a, [money, 4]],
  [0x6d, [float]],
  [0x3b, [float, 4]],
  [0x6f, [datetime]],
  [0x3d, [datetime, 8]],
  [0x3a, [datetime, 4]],
  [0x28, [(buffer, at) => dateText(buffer.readUIntLE(at, 3))]], // date
  [0x29, [(buffer, at, size, scale) => timeText(buffer.readUIntLE(at, size), scale)]], // time
  [0x2a, [(buffer, at, size, scale) => moment(buffer, at, size, scale, 0)]], // datetime2
  [0x2b, [datetimeOffset]],
]);
const VARIANT = 0x62;

/** Undefined for what the driver reads well: other types, NULL, and a value whose bytes are yet to come. */
export function exactValue(buffer: Buffer, start: number, type: number, scale = 0) {
  if (type === VARIANT) return variant(buffer, start);
  const [decode, fixed] = TYPES.get(type) ?? [];
  const from = fixed ? start : start + 1;
  const size = fixed ?? buffer[start];
  if (!decode || !size || from + size > buffer.length) return undefined;
  return { value: decode(buffer, from, size, scale), offset: from + size };
}

/** Four bytes of length, the base type, the size of its properties, and those; the scale is the last of them. */
function variant(buffer: Buffer, start: number) {
  const size = start + 4 > buffer.length ? 0 : buffer.readUInt32LE(start);
  const end = start + 4 + size;
  if (!size || end > buffer.length) return undefined;
  const [decode] = TYPES.get(buffer.readUInt8(start + 4)) ?? [];
  const from = start + 6 + buffer.readUInt8(start + 5);
  return decode && { value: decode(buffer, from, end - from, buffer.readUInt8(from - 1)), offset: end };
}

const DAY = 86_400;
const YEAR_ONE = Date.parse('0001-01-01T00:00:00Z');
const DAYS_TO_1900 = 693_595;
const TWO_DIGITS = Array.from({ length: 60 }, (_, number) => String(number).padStart(2, '0'));

function decimal(buffer: Buffer, at: number, size: number, scale: number): string {
  let units: bigint | number = 0;
  for (let word = at + size - 4; word > at; word -= 4) {
    const low = buffer.readUInt32LE(word);
    // A double is exact below 2^53, and much quicker.
    units = typeof units === 'number' && units < 2 ** 21 ? units * 2 ** 32 + low : (BigInt(units) << 32n) | BigInt(low);
  }
  return scaled(buffer[at] !== 1 && units > 0, String(units), scale);
}

function money(buffer: Buffer, at: number, size: number): string {
  const high = BigInt(buffer.readInt32LE(at));
  const units = size === 4 ? high : (high << 32n) + BigInt(buffer.readUInt32LE(at + 4));
  return scaled(units < 0n, String(units < 0n ? -units : units), 4);
}

function scaled(isNegative: boolean, digits: string, scale: number): string {
  const padded = digits.padStart(scale + 1, '0');
  return (isNegative ? '-' : '') + (scale === 0 ? padded : `${padded.slice(0, -scale)}.${padded.slice(-scale)}`);
}

/** A real is the number with the fewest digits that is the same 32-bit float. */
function float(buffer: Buffer, at: number, size: number): number {
  if (size === 8) return buffer.readDoubleLE(at);
  const value = buffer.readFloatLE(at);
  for (let digits = 1; digits <= 9; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (Object.is(Math.fround(candidate), value)) return candidate;
  }
  return value;
}

/** Days since 1900, then minutes for a smalldatetime, or else three-hundredths of a second. */
function datetime(buffer: Buffer, at: number, size: number): string {
  return size === 4
    ? `${dateText(DAYS_TO_1900 + buffer.readUInt16LE(at))} ${timeText(buffer.readUInt16LE(at + 2) * 60, 0)}`
    : `${dateText(DAYS_TO_1900 + buffer.readInt32LE(at))} ${timeText(Math.round(buffer.readInt32LE(at + 4) / 0.3), 3)}`;
}

function datetimeOffset(buffer: Buffer, at: number, size: number, scale: number): string {
  const minutes = buffer.readInt16LE(at + size - 2);
  const offset = timeText(Math.abs(minutes) * 60, 0).slice(0, 5);
  return `${moment(buffer, at, size - 2, scale, minutes)} ${minutes < 0 ? '-' : '+'}${offset}`;
}

/** A time of day in units of 10^-scale seconds, then three bytes of days since the year 1. */
function moment(buffer: Buffer, at: number, size: number, scale: number, offsetMinutes: number): string {
  const perSecond = 10 ** scale;
  const units = buffer.readUIntLE(at, size - 3) + offsetMinutes * 60 * perSecond;
  const carried = Math.floor(units / (DAY * perSecond));
  const days = buffer.readUIntLE(at + size - 3, 3) + carried;
  return `${dateText(days)} ${timeText(units - carried * DAY * perSecond, scale)}`;
}

function timeText(units: number, scale: number): string {
  const perSecond = 10 ** scale;
  const seconds = Math.floor(units / perSecond);
  const whole = `${TWO_DIGITS[(seconds / 3600) | 0]}:${TWO_DIGITS[((seconds / 60) | 0) % 60]}:${TWO_DIGITS[seconds % 60]}`;
  return scale === 0 ? whole : `${whole}.${String(units - seconds * perSecond).padStart(scale, '0')}`;
}

/** The rows of a result share few days. */
const dateTexts = new Map<number, string>();
const DATES_KEPT = 50_000;

function dateText(days: number): string {
  const known = dateTexts.get(days);
  if (known) return known;
  if (dateTexts.size >= DATES_KEPT) dateTexts.clear();
  const text = new Date(YEAR_ONE + days * DAY * 1000).toISOString().slice(0, 10);
  dateTexts.set(days, text);
  return text;
}
