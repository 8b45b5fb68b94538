// pendulum's subclasses of timedelta. Their parts are counted toward zero, where Python's are rounded down.
import { spend } from '../budget';
import { fail, unfaithful } from '../problem';
import type { BinaryOperator } from '../tree';
import { type Dict, PyIterator } from '../values/collections';
import { type Definitions, Members } from '../values/members';
import { abs } from '../values/numbers';
import { compare } from '../values/protocols';
import type { Value } from '../values/value';
import { addMonths, DAY, dayNumber, daysInMonth, HOUR, MINUTE, SECOND, WEEK } from './calendar';
import type { Moment } from './moment';
import { add } from './pendulum';
import { TimeDelta } from './timedelta';

/** A length as the calendar counts it. All three have the same sign. */
interface Parts {
  months: number;
  days: number;
  time: bigint;
}

const STEPS_PER_DATE = 200;
const STEPS: Partial<Record<string, [months: number, microseconds: bigint]>> = {
  years: [12, 0n],
  months: [1, 0n],
  weeks: [0, WEEK],
  days: [0, DAY],
  hours: [0, HOUR],
  minutes: [0, MINUTE],
  seconds: [0, SECOND],
};

export class Duration extends TimeDelta {
  override readonly typeName: string = 'Duration';

  constructor(microseconds: bigint) {
    super(microseconds);
    // pendulum keeps the length in a float.
    if (abs(microseconds) >= 2n ** 50n && microseconds % SECOND) unfaithful('A difference this long and exact');
  }

  get parts(): Parts {
    return { months: 0, days: Number(this.microseconds / DAY), time: this.microseconds % DAY };
  }

  get counts() {
    const { months, days, time } = this.parts;
    return {
      year: BigInt(months) / 12n,
      month: BigInt(months) % 12n,
      week: BigInt(days) / 7n,
      day: BigInt(days) % 7n,
      hour: time / HOUR,
      minute: (time / MINUTE) % 60n,
      second: (this.microseconds / SECOND) % 60n,
    };
  }

  inWords(): string {
    const words = Object.entries(this.counts).flatMap(([unit, count]) => (count ? counted(count, unit) : []));
    return words.join(' ') || (this.microseconds ? unfaithful('Less than a second in words') : '0 microseconds');
  }

  override members(): Members<never> {
    return DURATION_MEMBERS;
  }

  override str(): string {
    return this.inWords();
  }

  override repr(): string {
    return unfaithful('Printing a Duration inside a collection');
  }

  override signed(operator: '+' | '-' | 'abs'): Value {
    return unfaithful(`'${operator}' before a ${this.typeName}`);
  }

  protected override like(microseconds: bigint): TimeDelta {
    return new Duration(microseconds);
  }

  protected override combine(operator: BinaryOperator, other: TimeDelta): Value | undefined {
    if (['/', '//', '%'].includes(operator) && !(other instanceof Duration)) {
      fail('runtime', `pendulum can't divide its ${this.typeName} by a timedelta. Use total_seconds() or in_hours().`);
    }
    return super.combine(operator, other);
  }
}

/** The difference of two of pendulum's dates. */
export class Interval extends Duration {
  override readonly typeName: string;
  readonly start: Moment;
  readonly end: Moment;
  readonly isInverted: boolean;

  constructor(
    from: Moment,
    to: Moment,
    readonly isAbsolute = false,
  ) {
    const isInverted = compare(from, to) > 0;
    const [start, end] = isAbsolute && isInverted ? [to, from] : [from, to];
    super(start.zone ? end.instant - start.instant : end.wall - start.wall);
    this.typeName = from.pendulum === 2 ? 'Period' : 'Interval';
    this.start = start;
    this.end = end;
    this.isInverted = isInverted;
  }

  /** The midnights between the two, each on its own clock. */
  get calendarDays(): bigint {
    this.requireOneClock();
    return BigInt(dayNumber(this.end.fields) - dayNumber(this.start.fields));
  }

  override get parts(): Parts {
    this.requireOneClock();
    const sign = this.microseconds < 0n ? -1 : 1;
    const [first, last] = sign < 0 ? [this.end, this.start] : [this.start, this.end];
    const [from, to] = [first.fields, last.fields];
    if (first.offset && dayNumber(from) === dayNumber(to)) return { months: 0, days: 0, time: this.microseconds };
    // pendulum loses the sign of a day that is shorter than 24 hours.
    if (sign < 0 && -this.microseconds < DAY && last.wall - first.wall >= DAY) {
      unfaithful('Counting back over a day that the clocks shorten', 'use total_seconds()');
    }
    const time = (last.wall - first.wall) % DAY;
    const isShortOfDay = last.with({ wall: last.wall - time }).fields.day !== to.day;
    let months = (to.year - from.year) * 12 + to.month - from.month;
    let days = to.day - from.day - Number(isShortOfDay);
    if (days < 0) {
      const borrowed = daysInMonth(addMonths(to, -1));
      // A shortfall that is just the difference between the lengths of two months counts as a whole month.
      const isWhole = days === daysInMonth(to) - borrowed;
      const isClipped = days < daysInMonth(to) - borrowed;
      days = isWhole ? 0 : days + (isClipped ? Math.max(borrowed, from.day) : borrowed);
      months -= Number(!isWhole);
    }
    return { months: sign * months, days: sign * days, time: BigInt(sign) * time };
  }

  *range(unit: string, amount: number): Iterable<Moment> {
    const [months, length] = STEPS[unit] ?? unfaithful(`A range of '${unit}'`);
    if (this.start.kind === 'date' && length % DAY) fail('type', `A Date has no ${unit}.`);
    const followsClock = length % DAY === 0n;
    const sign = this.isInverted && !this.isAbsolute ? -1 : 1;
    for (let moment = this.start, step = sign * amount; sign * compare(moment, this.end) <= 0; step += sign * amount) {
      spend(STEPS_PER_DATE);
      yield moment;
      moment = add(this.start, { months: months * step, microseconds: length * BigInt(step), followsClock });
    }
  }

  /** As `diff_for_humans` words it, for a date that is not now. */
  forHumans(isAbsolute: boolean): string {
    const { year, month, week, day, hour, minute, second } = this.counts;
    const days = week * 7n + day;
    const rounded: [boolean, bigint, string][] = [
      [year > 0n, year + BigInt(month > 6n), 'year'],
      [month === 11n && days > 15n, 1n, 'year'],
      [month > 0n, month + BigInt(days >= 27n), 'month'],
      [week > 0n, week + BigInt(day > 3n), 'week'],
      [day > 0n, day + BigInt(hour >= 22n), 'day'],
      [hour > 0n, hour, 'hour'],
      [minute > 0n, minute, 'minute'],
      [second > 10n, second, 'second'],
    ];
    const [, count, unit] = rounded.find(([applies]) => applies) ?? [];
    const length = count && unit ? counted(count, unit) : 'a few seconds';
    return isAbsolute ? length : `${length} ${this.isInverted ? 'after' : 'before'}`;
  }

  override members(): Members<never> {
    return INTERVAL_MEMBERS;
  }

  override iterate(): Iterable<Value> {
    return this.range('days', 1);
  }

  override contains(item: Value): boolean {
    return compare(this.start, item) <= 0 && compare(item, this.end) <= 0;
  }

  override str(): string {
    return this.repr();
  }

  override repr(): string {
    return `<${this.typeName} [${this.start.str()} -> ${this.end.str()}]>`;
  }

  override equals(other: Value): boolean {
    return other instanceof Interval
      ? unfaithful('Comparing two differences of dates', 'compare their total_seconds()')
      : super.equals(other);
  }

  override hashKey(): string {
    return unfaithful('A difference of dates as a key');
  }

  override signed(operator: '+' | '-' | 'abs'): Value {
    if (operator === '+') return super.signed(operator);
    return operator === '-'
      ? new Interval(this.end, this.start, this.isAbsolute)
      : new Interval(this.start, this.end, true);
  }

  /** Across zones, pendulum's native code and its Python code count differently. */
  private requireOneClock(): void {
    const { start, end } = this;
    const isOneZone = start.zone?.name === end.zone?.name || (!start.offset && !end.offset);
    if (isOneZone && !start.isAtChange() && !end.isAtChange()) return;
    unfaithful('Counting days or months between two time zones, or at a change of the clocks,', 'use total_seconds()');
  }
}

const total = (unit: number) => (self: Duration) => self.totalSeconds / unit;
const whole = (unit: bigint) => (self: Duration) => self.microseconds / unit;

const OF_DURATION: Definitions<Duration> = {
  years: ['The whole years.', (self) => self.counts.year],
  months: ['The months beyond the whole years.', (self) => self.counts.month],
  weeks: ['The weeks beyond the whole months.', (self) => self.counts.week],
  remaining_days: ['The days beyond the whole weeks.', (self) => self.counts.day],
  hours: ['The hours beyond the whole days.', (self) => self.counts.hour],
  minutes: ['The minutes beyond the whole hours.', (self) => self.counts.minute],
  remaining_seconds: ['The seconds beyond the whole minutes.', (self) => (self.microseconds / SECOND) % 60n],
  days: ['The whole days.', (self) => (self instanceof Interval ? self.microseconds / DAY : self.days)],
  seconds: ['The seconds beyond the whole days.', (self) => (self.microseconds % DAY) / SECOND],
  microseconds: ['The microseconds beyond the whole seconds.', (self) => self.microseconds % SECOND],
  'total_seconds()': ['The length in seconds, as a float.', total(1)],
  'total_minutes()': ['The length in minutes, as a float.', total(60)],
  'total_hours()': ['The length in hours, as a float.', total(3600)],
  'total_days()': ['The length in days, as a float.', total(86_400)],
  'total_weeks()': ['The length in weeks, as a float.', (self) => total(86_400)(self) / 7],
  'in_seconds()': ['The length in whole seconds.', whole(SECOND)],
  'in_minutes()': ['The length in whole minutes.', whole(MINUTE)],
  'in_hours()': ['The length in whole hours.', whole(HOUR)],
  'in_days()': ['The length in whole days.', whole(DAY)],
  'in_weeks()': ['The length in whole weeks.', whole(WEEK)],
  'in_words(*args, **kwargs)': [
    "As '1 week 2 days'.",
    (self, args: Value[], keywords: Dict) =>
      args.length + keywords.size() > 0 ? unfaithful('in_words() with arguments') : self.inWords(),
  ],
  'as_timedelta()': ["As Python's timedelta.", (self) => new TimeDelta(self.microseconds)],
};

const UNSUPPORTED = 'invert max min resolution';
const DURATION_MEMBERS = new Members(OF_DURATION, UNSUPPORTED);
const INTERVAL_MEMBERS = new Members<Interval>(
  {
    ...OF_DURATION,
    start: ['The date that it starts at.', (self) => self.start],
    end: ['The date that it ends at.', (self) => self.end],
    'in_days()': ['The number of midnights between the two dates.', (self) => self.calendarDays],
    'in_weeks()': ['in_days() in whole weeks.', (self) => self.calendarDays / 7n],
    'in_months()': ['The length in whole months.', (self) => BigInt(self.parts.months)],
    'in_years()': ['The length in whole years.', (self) => self.counts.year],
    'range(unit: str, amount: int=1)': [
      "The dates from start through end, a step of 'days', 'months' or another unit apart.",
      (self, unit: string, amount: number) => new PyIterator(self.range(unit, amount)),
    ],
  },
  `${UNSUPPORTED} as_duration as_interval`,
);

function counted(count: bigint, unit: string): string {
  return `${count} ${unit}${abs(count) === 1n ? '' : 's'}`;
}
