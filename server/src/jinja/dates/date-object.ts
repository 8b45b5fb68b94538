import { unfaithful } from '../problem';
import type { BinaryOperator } from '../tree';
import { Members } from '../values/members';
import { abs } from '../values/numbers';
import type { Value } from '../values/value';
import { DAY, SECOND } from './calendar';
import { Duration, Interval } from './interval';
import { dateOf, Moment, type MomentParts } from './moment';
import { add, asPendulum } from './pendulum';
import { formatTokens } from './pendulum-format';
import { PENDULUM_DATE, PENDULUM_DATETIME, PENDULUM_FORMAT } from './pendulum-members';
import { DATE, DATETIME, TIME } from './python-members';
import { strftime } from './strftime';
import { TimeDelta } from './timedelta';

const COMMON = 'fromisoformat max min resolution';
const OF_DATE = `${COMMON} fromisocalendar fromordinal fromtimestamp today`;
const OF_DATETIME = `${OF_DATE} combine fold now strptime timetz utcfromtimestamp utcnow utctimetuple`;
const OF_PENDULUM = 'age average closest farthest is_anniversary is_birthday is_future is_past';
const OF_PENDULUM_TIME = 'add add_timedelta closest diff diff_for_humans farthest instance subtract subtract_timedelta';

const PYTHON_TABLES = {
  date: new Members(DATE, OF_DATE),
  time: new Members(TIME, `${COMMON} fold`),
  datetime: new Members({ ...DATE, ...TIME, ...DATETIME }, OF_DATETIME),
};
const PENDULUM_TABLES = {
  date: new Members({ ...DATE, ...PENDULUM_FORMAT, ...PENDULUM_DATE }, `${OF_DATE} ${OF_PENDULUM}`),
  time: new Members({ ...TIME, ...PENDULUM_FORMAT }, `${COMMON} fold ${OF_PENDULUM_TIME}`),
  datetime: new Members(
    { ...DATE, ...TIME, ...DATETIME, ...PENDULUM_FORMAT, ...PENDULUM_DATE, ...PENDULUM_DATETIME },
    `${OF_DATETIME} ${OF_PENDULUM} EPOCH create instance is_local`,
  ),
};

/** A Moment as a template has it: with its methods, its formats and its arithmetic, which are written against Moment. */
export class DateObject extends Moment {
  with(parts: Partial<MomentParts>): Moment {
    const { kind, wall, zone, fold, pendulum } = this;
    return new DateObject({ kind, wall, zone, fold, pendulum, ...parts });
  }

  plus(delta: TimeDelta, sign: 1n | -1n = 1n): Moment {
    if (this.pendulum) return addDelta(this, delta, sign);
    const step = this.kind === 'date' ? delta.days * DAY : delta.microseconds;
    return this.with({ wall: this.wall + sign * step, fold: false });
  }

  override members(): Members<Moment> {
    return this.pendulum ? PENDULUM_TABLES[this.kind] : PYTHON_TABLES[this.kind];
  }

  override format(spec: string): string {
    if (!spec) return this.str();
    return this.pendulum && !spec.includes('%') ? formatTokens(this, spec) : strftime(this, spec);
  }

  override operate(operator: BinaryOperator, other: Value, reflected: boolean): Value | undefined {
    if (operator !== '+' && (operator !== '-' || reflected)) return undefined;
    if (this.kind === 'time') {
      const isPendulum = this.pendulum || (other instanceof Moment && other.pendulum);
      return isPendulum ? unfaithful("Arithmetic on pendulum's Time") : undefined;
    }
    if (other instanceof TimeDelta) {
      // pendulum's Date leaves this to Python's date.
      const isPlain = reflected && this.kind === 'date';
      if (isPlain) return this.with({ wall: this.wall + other.days * DAY });
      return this.plus(other, operator === '+' ? 1n : -1n);
    }
    return operator === '-' && other instanceof Moment ? this.minus(other) : undefined;
  }

  private minus(other: Moment): Value | undefined {
    if (this.kind === 'date' && this.pendulum && other.kind !== 'time') return new Interval(dateOf(other, this), this);
    if (other.kind !== this.kind) return undefined;
    const pendulum = this.kind === 'datetime' ? (this.pendulum ?? other.pendulum) : undefined;
    if (!pendulum) return new TimeDelta(this.since(other));
    return new Interval(asPendulum(other, pendulum), asPendulum(this, pendulum));
  }
}

function addDelta(self: Moment, delta: TimeDelta, sign: 1n | -1n): Moment {
  const isDate = self.kind === 'date';
  if (delta instanceof Interval && (sign > 0n || isDate)) {
    const { months, days, time } = delta.parts;
    const microseconds = sign * (BigInt(days) * DAY + (isDate ? 0n : time));
    return add(self, { months: Number(sign) * months, microseconds, followsClock: months !== 0 || days !== 0 });
  }
  if (abs(delta.microseconds) >= 2n ** 52n && delta.microseconds % SECOND)
    unfaithful('A timedelta this long and exact');
  const days = delta instanceof Duration ? delta.microseconds / DAY : delta.days;
  // An interval's months are subtracted on top of its whole length.
  const months = delta instanceof Interval ? -delta.parts.months : 0;
  const microseconds = sign * (isDate ? days * DAY : delta.microseconds);
  return add(self, { months, microseconds, followsClock: months !== 0 });
}
