import { fail, unfaithful } from '../problem';
import type { BinaryOperator } from '../tree';
import { type Definitions, Members, PyClass, PyModule } from '../values/members';
import { modulo } from '../values/numbers';
import { type Arguments, asInteger, asNumber, defined, PyObject, type Value } from '../values/value';
import { addMonths, DAY, FIELD_NAMES, type Fields, givenFields, SECOND, weekday } from './calendar';
import { DateObject } from './date-object';
import { Moment } from './moment';
import { replace } from './pendulum';
import { TimeDelta, totalMicroseconds } from './timedelta';

const UNITS = ['years', 'months', 'days', 'hours', 'minutes', 'seconds', 'microseconds'] as const;
const CARRIES = [
  ['microseconds', 1_000_000, 'seconds'],
  ['seconds', 60, 'minutes'],
  ['minutes', 60, 'hours'],
  ['hours', 24, 'days'],
  ['months', 12, 'years'],
] as const;
const DAY_NAMES = ['MO', 'TU', 'WE', 'TH', 'FR', 'SA', 'SU'];
/** Beyond this, Python prints an amount with an exponent. */
const LARGEST_PRINTED = 999_999;

type Amounts = Record<(typeof UNITS)[number], number>;

/** dateutil's MO to SU, and MO(-1) for the last Monday. */
class Weekday extends PyObject {
  readonly typeName = 'weekday';

  constructor(
    readonly day: number,
    readonly nth?: number,
  ) {
    super();
  }

  override attribute(name: string): Value | undefined {
    if (name === 'n') return this.nth === undefined ? null : BigInt(this.nth);
    return name === 'weekday' ? BigInt(this.day) : undefined;
  }

  override call({ positional, keywords }: Arguments): Value {
    const [nth, ...more] = [...positional, ...keywords.values()];
    const isPlain = more.length === 0 && (keywords.size === 0 || keywords.has('n'));
    return new Weekday(this.day, toAmount(isPlain ? nth : undefined));
  }

  override repr(): string {
    return `${DAY_NAMES[this.day]}${this.nth ? `(${withSign(this.nth)})` : ''}`;
  }

  override equals(other: Value): boolean {
    return other instanceof Weekday && other.hashKey() === this.hashKey();
  }

  override hashKey(): string {
    return `weekday ${this.day} ${this.nth}`;
  }
}

class RelativeDelta extends PyObject {
  readonly typeName = 'relativedelta';
  readonly amounts: Amounts;

  /** `amounts` are added to a date after `fields` have replaced its own. */
  constructor(
    amountOf: (unit: keyof Amounts) => number,
    readonly fields: Partial<Fields> = {},
    readonly weekday?: Weekday,
  ) {
    super();
    const amounts = Object.fromEntries(UNITS.map((unit) => [unit, amountOf(unit)])) as Amounts;
    if (!Object.values(amounts).every(Number.isSafeInteger)) unfaithful('A relativedelta this large');
    for (const [unit, size, larger] of CARRIES) {
      amounts[larger] += Math.trunc(amounts[unit] / size);
      amounts[unit] %= size;
    }
    this.amounts = amounts;
  }

  addTo(moment: Moment): Moment {
    const { years, months, days, ...time } = this.amounts;
    const { year, month, day, ...clock } = this.fields;
    const hasTime = Object.values(time).some(Boolean) || Object.keys(clock).length > 0;
    const base = hasTime && moment.kind === 'date' ? new DateObject({ kind: 'datetime', wall: moment.wall }) : moment;
    if (month && (month < 1 || month > 12)) unfaithful('A month outside 1 to 12 in a relativedelta');
    const own = base.fields;
    const start = { ...own, ...clock, year: year || own.year, month: month || own.month, day: day || own.day };
    const fields = addMonths(start, years * 12 + months);
    const replaced = base.pendulum ? replace(base, fields) : base.withFields(fields);
    const moved = replaced.plus(new TimeDelta(totalMicroseconds({ days, ...time })));
    if (!this.weekday) return moved;
    const nth = this.weekday.nth || 1;
    const distance = (Math.sign(nth) * (this.weekday.day - weekday(moved.fields)) + 7) % 7;
    return moved.plus(new TimeDelta(BigInt(Math.sign(nth) * ((Math.abs(nth) - 1) * 7 + distance)) * DAY));
  }

  override members(): Members<RelativeDelta> {
    return RELATIVEDELTA_MEMBERS;
  }

  override repr(): string {
    const amounts = UNITS.filter((unit) => this.amounts[unit]);
    if (amounts.some((unit) => Math.abs(this.amounts[unit]) > LARGEST_PRINTED)) return super.repr();
    const fields = FIELD_NAMES.map((name) => (name in this.fields ? `${name}=${this.fields[name]}` : ''));
    fields.splice(3, 0, this.weekday ? `weekday=${this.weekday.repr()}` : '');
    const parts = [...amounts.map((unit) => `${unit}=${withSign(this.amounts[unit])}`), ...fields];
    return `relativedelta(${parts.filter(Boolean).join(', ')})`;
  }

  override isTrue(): boolean {
    return Object.values(this.amounts).some(Boolean) || Object.keys(this.fields).length > 0 || !!this.weekday;
  }

  override equals(other: Value): boolean {
    return other instanceof RelativeDelta && unfaithful('Comparing two relativedeltas');
  }

  override hashKey(): string {
    return unfaithful('A relativedelta as a key');
  }

  override signed(operator: '+' | '-' | 'abs'): RelativeDelta | undefined {
    return operator === '+' ? undefined : this.mapped(operator === '-' ? (amount) => -amount : Math.abs);
  }

  override operate(operator: BinaryOperator, other: Value, reflected: boolean): Value | undefined {
    const factor = asNumber(other);
    if (operator === '*' && factor !== undefined) return this.mapped((amount) => Math.trunc(amount * Number(factor)));
    if (other instanceof Moment && other.kind !== 'time') {
      if (operator === '+') return this.addTo(other);
      return operator === '-' && reflected ? this.signed('-')?.addTo(other) : undefined;
    }
    if (other instanceof RelativeDelta && (operator === '+' || operator === '-')) {
      const [weaker, stronger] = operator === '+' ? [this, other] : [other, this];
      const sum = (unit: keyof Amounts) => this.amounts[unit] + (operator === '+' ? 1 : -1) * other.amounts[unit];
      return new RelativeDelta(sum, { ...weaker.fields, ...stronger.fields }, stronger.weekday ?? weaker.weekday);
    }
    const isKnownToPython = other instanceof TimeDelta || operator === '*' || operator === '/';
    return isKnownToPython ? unfaithful(`This use of '${operator}' on a relativedelta`) : undefined;
  }

  private mapped(convert: (amount: number) => number): RelativeDelta {
    return new RelativeDelta((unit) => convert(this.amounts[unit]), this.fields, this.weekday);
  }
}

const RELATIVEDELTA_MEMBERS = new Members<RelativeDelta>(
  {
    ...Object.fromEntries(
      UNITS.map((unit) => [unit, [`The ${unit} that it adds.`, (self: RelativeDelta) => BigInt(self.amounts[unit])]]),
    ),
    weeks: ['The whole weeks in its days.', (self) => BigInt(self.amounts.days) / 7n],
  },
  `${FIELD_NAMES.join(' ')} weekday leapdays normalized`,
);

const RELATIVEDELTA_CLASS = new PyClass(
  'relativedelta',
  {
    'new(dt1=None, dt2=None, years=0, months=0, days=0, leapdays=0, weeks=0, hours=0, minutes=0, seconds=0, microseconds=0, year=None, month=None, day=None, weekday=None, yearday=None, nlyearday=None, hour=None, minute=None, second=None, microsecond=None)':
      ['A step through the calendar: months=-1 moves a date, and day=1 sets its day.', construct],
  },
  'weeks normalized',
);

const DAYS: Definitions<null> = Object.fromEntries(
  DAY_NAMES.map((name, day) => [
    name,
    [`For weekday=; ${name}(-1) is the last one up to a date.`, () => new Weekday(day)],
  ]),
);

export const RELATIVEDELTA_MODULE = new PyModule(
  'dateutil.relativedelta',
  {
    relativedelta: ['A step through the calendar, such as relativedelta(months=-1, day=1).', () => RELATIVEDELTA_CLASS],
    ...DAYS,
  },
  'calendar copysign datetime integer_types operator warn weekday weekdays',
);

function construct(_: null, to: Value, from: Value, ...values: Value[]): RelativeDelta {
  if (to !== null || from !== null) return between(defined(to), defined(from));
  const [years = 0, months = 0, days = 0, leapDays, weeks = 0, hours = 0, minutes = 0, seconds = 0, microseconds = 0] =
    values.slice(0, 9).map(toAmount);
  const [year, month, day, dayOfWeek = null, yearDay, plainYearDay, ...clock] = values.slice(9);
  if (leapDays || yearDay !== null || plainYearDay !== null) unfaithful("relativedelta's leapdays or yearday");
  const amounts = { years, months, days: days + weeks * 7, hours, minutes, seconds, microseconds };
  const fields = givenFields([year, month, day, ...clock].map((value) => (value === null ? null : toAmount(value))));
  return new RelativeDelta((unit) => amounts[unit], fields, toWeekday(dayOfWeek));
}

function between(to: Value, from: Value): RelativeDelta {
  if (!(to instanceof Moment && from instanceof Moment) || to.kind !== from.kind || to.kind === 'time') {
    return unfaithful('relativedelta() between anything but two dates or two datetimes');
  }
  const stepped = (months: number) => new RelativeDelta((unit) => (unit === 'months' ? months : 0)).addTo(from);
  const direction = Number(to.compare(from)) < 0 ? -1 : 1;
  let months = (to.fields.year - from.fields.year) * 12 + to.fields.month - from.fields.month;
  while (direction * Number(to.compare(stepped(months))) < 0) months -= direction;
  const rest = to.operate?.('-', stepped(months), false) as TimeDelta;
  // Python's timedelta rounds its seconds down, and pendulum's toward zero.
  const fraction = rest.typeName === 'timedelta' ? modulo(rest.microseconds, SECOND) : rest.microseconds % SECOND;
  const seconds = Number((rest.microseconds - fraction) / SECOND);
  const amounts: Partial<Amounts> = { months, seconds, microseconds: Number(fraction) };
  return new RelativeDelta((unit) => amounts[unit] ?? 0);
}

function toWeekday(value: Value): Weekday | undefined {
  if (value === null || value instanceof Weekday) return value ?? undefined;
  const day = toAmount(value);
  return day < -7 || day > 6 ? fail('runtime', 'The weekday must be from 0 to 6.') : new Weekday((day + 7) % 7);
}

function toAmount(value: Value | undefined): number {
  const amount = value === undefined || typeof value === 'boolean' ? undefined : asInteger(defined(value));
  return Number(amount ?? unfaithful('Anything but an int in a relativedelta'));
}

function withSign(number: number): string {
  return number < 0 ? String(number) : `+${number}`;
}
