import { fail, unfaithful } from '../problem';
import { PyObject, type Value } from '../values/value';
import { FIELD_NAMES, type Fields, MIDNIGHT, offsetText, pad, toFields, toWall } from './calendar';
import type { TimeDelta } from './timedelta';
import type { Pendulum, Zone } from './zones';

export interface MomentParts {
  kind: 'datetime' | 'date' | 'time';
  /** A time stands on 1900-01-01, and a date at midnight. */
  wall: bigint;
  zone?: Zone;
  /** True for the second pass through a time that the clocks repeat. */
  fold?: boolean;
  /** Absent for Python's own types. */
  pendulum?: Pendulum;
}

const PENDULUM_NAMES = { datetime: 'DateTime', date: 'Date', time: 'Time' };
const PRECISIONS = ['hours', 'minutes', 'seconds', 'milliseconds', 'microseconds'];

/** Python's datetime, date or time, or pendulum's subclass of one: its state, and how it prints and compares. */
export abstract class Moment extends PyObject {
  readonly typeName: string;
  readonly kind: MomentParts['kind'];
  readonly wall: bigint;
  readonly zone?: Zone;
  readonly fold: boolean;
  readonly pendulum?: Pendulum;
  readonly fields: Fields;

  constructor({ kind, wall, zone, fold = false, pendulum }: MomentParts) {
    super();
    this.typeName = pendulum ? PENDULUM_NAMES[kind] : kind;
    this.kind = kind;
    this.wall = wall;
    this.zone = zone;
    this.fold = fold;
    this.pendulum = pendulum;
    this.fields = toFields(wall);
  }

  get offset(): bigint | undefined {
    const [before, after] = this.zone?.offsetsOn(this.wall) ?? [];
    if (before === undefined || after === undefined || before === after) return before;
    if (after > before && this.zone?.maker !== 3) unfaithful(`A time that the clocks of ${this.zone?.name} skip`);
    return this.fold ? after : before;
  }

  /** Microseconds since the epoch. */
  get instant(): bigint {
    return this.wall - (this.offset ?? unfaithful('A datetime with no time zone, here,', "it takes the worker's own"));
  }

  abstract with(parts: Partial<MomentParts>): Moment;

  abstract plus(delta: TimeDelta, sign?: 1n | -1n): Moment;

  /** Python's `replace`, which knows nothing of changes of the clocks. */
  withFields(fields: Partial<Fields>): Moment {
    return this.with({ wall: toWall({ ...this.fields, ...fields }) });
  }

  /** The same instant on the clocks of another zone. */
  inZone(zone: Zone): Moment {
    if (zone.isSame(this.zone)) return this;
    const { instant } = this;
    const offset = zone.offsetAt(instant);
    const wall = instant + offset;
    return this.with({ wall, zone, fold: zone.offsetsOn(wall)[0] !== offset });
  }

  isoformat(separator = 'T', precision = 'auto'): string {
    const { year, month, day, hour, minute, second, microsecond } = this.fields;
    const date = `${pad(year, 4)}-${pad(month)}-${pad(day)}`;
    if (this.kind === 'date') return date;
    const chosen = precision === 'auto' ? (microsecond ? 'microseconds' : 'seconds') : precision;
    const length = [2, 5, 8, 12, 15][PRECISIONS.indexOf(chosen)];
    if (!length) fail('value', `The timespec must be auto or one of ${PRECISIONS.join(', ')}.`);
    const time = `${pad(hour)}:${pad(minute)}:${pad(second)}.${pad(microsecond, 6)}`.slice(0, length);
    const { offset } = this;
    return `${this.kind === 'time' ? '' : date + separator}${time}${offset === undefined ? '' : offsetText(offset)}`;
  }

  override str(): string {
    return this.isoformat(this.pendulum === 2 ? 'T' : ' ');
  }

  override repr(): string {
    const numbers = FIELD_NAMES.map((name) => this.fields[name]);
    if (numbers.at(-1) === 0) numbers.pop();
    if (numbers.length === 6 && numbers.at(-1) === 0 && !this.pendulum) numbers.pop();
    const shown = numbers.slice(this.kind === 'time' ? 3 : 0, this.kind === 'date' ? 3 : undefined);
    if (this.fold && !this.pendulum) unfaithful('Printing a repeated time inside a collection');
    const zone = this.zone ? `, tzinfo=${this.zone.repr()}` : '';
    return `${this.pendulum ? '' : 'datetime.'}${this.typeName}(${shown.join(', ')}${zone})`;
  }

  override equals(other: Value): boolean {
    this.refuseDateAgainstDatetime(other);
    if (!(other instanceof Moment) || other.kind !== this.kind || !this.zone !== !other.zone) return false;
    // Python holds that a skipped or repeated time equals none in another zone.
    const isApart = this.zone && !this.zone.isSame(other.zone) && (this.isAtChange() || other.isAtChange());
    return !isApart && this.compare(other) === 0;
  }

  override compare(other: Value): number | undefined {
    this.refuseDateAgainstDatetime(other);
    return other instanceof Moment && other.kind === this.kind ? Number(this.since(other)) : undefined;
  }

  override hashKey(): string {
    if (this.isAtChange()) unfaithful('A time that the clocks skip or repeat as a key');
    return `${this.kind} ${this.zone ? `${this.instant}Z` : this.wall}`;
  }

  isAtChange(): boolean {
    const [before, after] = this.zone?.offsetsOn(this.wall) ?? [];
    return before !== after;
  }

  /** Within one zone, Python goes by the clock. */
  protected since(other: Moment): bigint {
    if (!this.zone !== !other.zone)
      fail('type', "Python can't mix a datetime that has a time zone with one that has none.");
    return !this.zone || this.zone.isSame(other.zone) ? this.wall - other.wall : this.instant - other.instant;
  }

  private refuseDateAgainstDatetime(other: Value): void {
    if (this.typeName === 'Date' && other instanceof Moment && other.typeName === 'datetime') {
      unfaithful('Comparing a Date with a datetime', 'it depends on the version of Python');
    }
  }
}

/** The day of a datetime, of the same library as `like`. */
export function dateOf(moment: Moment, like = moment): Moment {
  const wall = toWall({ ...moment.fields, ...MIDNIGHT });
  return like.with({ kind: 'date', wall, zone: undefined, fold: false });
}

export function timeOf(moment: Moment): Moment {
  const wall = toWall({ ...moment.fields, year: 1900, month: 1, day: 1 });
  return moment.with({ kind: 'time', wall, zone: undefined, fold: false });
}
