import { fail, unfaithful } from '../problem';
import type { BinaryOperator } from '../tree';
import { Members, PyClass } from '../values/members';
import { abs, divide, divisionByZero, floorDivide, modulo, ratio, roundDivide } from '../values/numbers';
import { wrongType } from '../values/protocols';
import { asNumber, PyObject, type Value } from '../values/value';
import { DAY, HOUR, MINUTE, pad, SECOND, WEEK } from './calendar';

const MOST_DAYS = 999_999_999n;

export class TimeDelta extends PyObject {
  readonly typeName: string = 'timedelta';

  constructor(readonly microseconds: bigint) {
    super();
    if (abs(this.days) > MOST_DAYS) fail('runtime', 'A timedelta holds up to 999,999,999 days.');
  }

  get days(): bigint {
    return floorDivide(this.microseconds, DAY);
  }

  get totalSeconds(): number {
    return divide(this.microseconds, SECOND);
  }

  override members(): Members<never> {
    return TIMEDELTA_MEMBERS;
  }

  override str(): string {
    const { days } = this;
    const rest = modulo(this.microseconds, DAY);
    const fraction = rest % SECOND ? `.${pad(rest % SECOND, 6)}` : '';
    const time = `${rest / HOUR}:${pad((rest / MINUTE) % 60n)}:${pad((rest / SECOND) % 60n)}${fraction}`;
    return days ? `${days} day${abs(days) === 1n ? '' : 's'}, ${time}` : time;
  }

  override repr(): string {
    const rest = modulo(this.microseconds, DAY);
    const parts = Object.entries({ days: this.days, seconds: rest / SECOND, microseconds: rest % SECOND });
    return `datetime.timedelta(${parts.flatMap(([name, count]) => (count ? `${name}=${count}` : [])).join(', ') || 0})`;
  }

  override isTrue(): boolean {
    return this.microseconds !== 0n;
  }

  override equals(other: Value): boolean {
    return this.compare(other) === 0;
  }

  override compare(other: Value): number | undefined {
    return other instanceof TimeDelta ? Number(this.microseconds - other.microseconds) : undefined;
  }

  override hashKey(): string {
    return `timedelta ${this.microseconds}`;
  }

  override signed(operator: '+' | '-' | 'abs'): Value {
    const { microseconds } = this;
    return new TimeDelta(operator === 'abs' ? abs(microseconds) : operator === '-' ? -microseconds : microseconds);
  }

  override operate(operator: BinaryOperator, other: Value, reflected: boolean): Value | undefined {
    if (other instanceof TimeDelta) return this.combine(operator, other);
    const factor = asNumber(other);
    if (factor === undefined || (reflected && operator !== '*')) return undefined;
    if (typeof factor === 'number' && !Number.isFinite(factor)) unfaithful('A timedelta with infinity or NaN');
    const [numerator, denominator] = ratio(factor);
    if (operator === '*') return this.like(roundDivide(this.microseconds * numerator, denominator));
    if (operator !== '/' && !(operator === '//' && typeof factor === 'bigint')) return undefined;
    if (numerator === 0n) divisionByZero();
    if (operator === '//') return this.like(floorDivide(this.microseconds, numerator));
    return this.like(roundDivide(this.microseconds * denominator * (numerator < 0n ? -1n : 1n), abs(numerator)));
  }

  /** The result of arithmetic on this type. */
  protected like(microseconds: bigint): TimeDelta {
    return new TimeDelta(microseconds);
  }

  protected combine(operator: BinaryOperator, other: TimeDelta): Value | undefined {
    const [left, right] = [this.microseconds, other.microseconds];
    // A subclass that defines the reflected operator goes first, and pendulum's do only for addition.
    if (operator === '+') return (this.typeName === 'timedelta' ? other : this).like(left + right);
    if (operator === '-') return this.like(left - right);
    if (operator !== '/' && operator !== '//' && operator !== '%') return undefined;
    if (right === 0n) divisionByZero();
    if (operator === '%') return this.like(modulo(left, right));
    return operator === '/' ? divide(left, right) : floorDivide(left, right);
  }
}

const LIMITS = 'max min resolution';

const TIMEDELTA_MEMBERS = new Members<TimeDelta>(
  {
    days: ['The whole days, rounded down.', (self) => self.days],
    seconds: ['The seconds beyond the whole days.', (self) => modulo(self.microseconds, DAY) / SECOND],
    microseconds: ['The microseconds beyond the whole seconds.', (self) => modulo(self.microseconds, SECOND)],
    'total_seconds()': ['The length in seconds, as a float.', (self) => self.totalSeconds],
  },
  LIMITS,
);

export const TIMEDELTA_CLASS = new PyClass(
  'timedelta',
  {
    'new(days=0, seconds=0, microseconds=0, milliseconds=0, minutes=0, hours=0, weeks=0)': [
      'A length of time, to add to a date or subtract from it.',
      (_, days, seconds, microseconds, milliseconds, minutes, hours, weeks) =>
        new TimeDelta(totalMicroseconds({ microseconds, milliseconds, seconds, minutes, hours, days, weeks })),
    ],
  },
  `${LIMITS} days seconds microseconds total_seconds`,
);

const UNITS = {
  microseconds: 1n,
  milliseconds: 1000n,
  seconds: SECOND,
  minutes: MINUTE,
  hours: HOUR,
  days: DAY,
  weeks: WEEK,
};
const UNIT_NAMES = Object.keys(UNITS) as (keyof typeof UNITS)[];

/** Python keeps the fractions of a microsecond in a float, and rounds their sum once, to an even total. */
export function totalMicroseconds(amounts: Partial<Record<keyof typeof UNITS, Value>>): bigint {
  let total = 0n;
  let leftover = 0;
  for (const name of UNIT_NAMES) {
    const value = amounts[name];
    if (value === undefined) continue;
    const unit = UNITS[name];
    const amount = asNumber(value) ?? wrongType(value, `the number of ${name}`, 'a number');
    if (typeof amount === 'bigint') {
      total += amount * unit;
      continue;
    }
    if (!Number.isFinite(amount)) fail('value', `The number of ${name} must be finite.`);
    const fraction = (amount % 1) * Number(unit);
    total += BigInt(Math.trunc(amount)) * unit + BigInt(Math.trunc(fraction));
    leftover += fraction % 1;
  }
  if (leftover === 0) return total;
  const [numerator, denominator] = ratio(leftover);
  return roundDivide(total * denominator + numerator, denominator);
}
