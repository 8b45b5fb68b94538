// The members of Python's own datetime, date and time, which pendulum's inherit.
import { fail, unfaithful } from '../problem';
import type { Definitions } from '../values/members';
import { divide } from '../values/numbers';
import { wrongType } from '../values/protocols';
import { textLength } from '../values/text';
import { Tuple, type Value } from '../values/value';
import { dayNumber, dayOfYear, FIELD_NAMES, givenFields, isoWeek, SECOND, weekday } from './calendar';
import { dateOf, type Moment, timeOf } from './moment';
import { strftime } from './strftime';
import { TimeDelta } from './timedelta';
import { Zone } from './zones';

/** `date(1970, 1, 1).toordinal()` */
export const EPOCH_ORDINAL = 719_163;

const TIME_TUPLE = 'year mon mday hour min sec wday yday isdst'.split(' ').map((name) => `tm_${name}`);

const STRFTIME: Definitions<Moment> = {
  'strftime(format: str)': ["As text, by codes such as '%Y-%m-%d %H:%M:%S'.", strftime],
};

export const DATE: Definitions<Moment> = {
  year: ['The year.', ({ fields }) => BigInt(fields.year)],
  month: ['The month, from 1 to 12.', ({ fields }) => BigInt(fields.month)],
  day: ['The day of the month.', ({ fields }) => BigInt(fields.day)],
  ...STRFTIME,
  'isoformat()': ['As YYYY-MM-DD.', (self) => self.isoformat()],
  'replace(year: int=..., month: int=..., day: int=...)': [
    'The same, with these fields changed.',
    (self, ...values) => self.withFields(givenFields(values)),
  ],
  'weekday()': ['The day of the week, from 0 on Monday.', ({ fields }) => BigInt(weekday(fields))],
  'isoweekday()': ['The day of the week, from 1 on Monday.', ({ fields }) => BigInt(weekday(fields) + 1)],
  'isocalendar()': ['The ISO year, week and weekday.', isoCalendar],
  'toordinal()': [
    'The number of the day, from 1 on 0001-01-01.',
    ({ fields }) => BigInt(dayNumber(fields) + EPOCH_ORDINAL),
  ],
  'timetuple()': ['The fields as tm_year, tm_yday and so on.', timeTuple],
  'ctime()': ["As 'Sun Mar 31 00:30:00 2024'.", (self) => strftime(self, '%c')],
};

export const TIME: Definitions<Moment> = {
  hour: ['The hour, from 0 to 23.', ({ fields }) => BigInt(fields.hour)],
  minute: ['The minute.', ({ fields }) => BigInt(fields.minute)],
  second: ['The second.', ({ fields }) => BigInt(fields.second)],
  microsecond: ['The microsecond.', ({ fields }) => BigInt(fields.microsecond)],
  tzinfo: ['The time zone, or None.', ({ zone }) => zone ?? null],
  ...STRFTIME,
  "isoformat(timespec: str='auto')": ['As HH:MM:SS.', (self, precision: string) => self.isoformat('', precision)],
  'replace(hour: int=..., minute: int=..., second: int=..., microsecond: int=..., tzinfo=..., *, fold=...)': [
    'The same, with these fields changed.',
    (self, ...values) => {
      if ((values[4] ?? values[5] ?? null) !== null) unfaithful('A time with a zone or a fold');
      return self.withFields(givenFields(values, FIELD_NAMES.slice(3)));
    },
  ],
  'utcoffset()': [
    'The offset from UTC, or None.',
    ({ offset }) => (offset === undefined ? null : new TimeDelta(offset)),
  ],
  'tzname()': ["The zone's abbreviation, or None.", (self) => self.zone?.abbreviationAt(self.instant) ?? null],
  'dst()': ['How far summer time has moved the clocks, or None.', dst],
};

export const DATETIME: Definitions<Moment> = {
  "isoformat(sep: str='T', timespec: str='auto')": [
    'As 2024-03-31T00:30:00+00:00.',
    (self, separator: string, precision: string) =>
      textLength(separator) === 1 ? self.isoformat(separator, precision) : fail('type', "'sep' must be one character."),
  ],
  'replace(year: int=..., month: int=..., day: int=..., hour: int=..., minute: int=..., second: int=..., microsecond: int=..., tzinfo=..., *, fold: int=...)':
    [
      'The same, with these fields changed.',
      (self, ...values) => {
        const [zone, fold] = values.slice(FIELD_NAMES.length);
        return self.withFields(givenFields(values)).with({
          zone: zone === undefined ? self.zone : toZone(zone),
          fold: toFold(fold) ?? self.fold,
        });
      },
    ],
  'date()': ['The date alone.', (self) => dateOf(self)],
  'time()': ['The time alone, without its zone.', timeOf],
  'timestamp()': ['The seconds since 1970 began in UTC, as a float.', (self) => divide(self.instant, SECOND)],
  'astimezone(tz=None)': ['The same instant in another zone, such as dag.timezone.', asTimezone],
};

export function toZone(value: Value): Zone | undefined {
  if (value === null) return undefined;
  return value instanceof Zone ? value : wrongType(value, 'the time zone', 'a tzinfo object');
}

export function toFold(value: Value | undefined): boolean | undefined {
  if (typeof value !== 'number') return undefined;
  return value === 0 || value === 1 ? value === 1 : fail('value', "'fold' must be 0 or 1.");
}

export function dst(self: Moment): TimeDelta | null {
  const { zone } = self;
  if (zone?.fixed !== undefined && (zone.maker === 'datetime' || zone.maker === 'pydantic')) return null;
  return zone ? new TimeDelta(zone.dstAt(self.instant)) : null;
}

export function asTimezone(self: Moment, value: Value): Moment {
  const zone = toZone(value) ?? unfaithful('astimezone() with no zone', "it takes the worker's own");
  if (self.pendulum && !zone.isPendulum) {
    unfaithful("pendulum's astimezone() with another library's zone", 'some versions lose the zone; use in_timezone()');
  }
  const result = self.inZone(zone);
  return zone.maker === 2 && result.isAtChange() ? unfaithful('astimezone() to a time that the clocks repeat') : result;
}

class NamedTuple extends Tuple {
  constructor(
    override readonly typeName: string,
    private readonly labels: string[],
    numbers: number[],
  ) {
    super(numbers.map(BigInt), labels);
  }

  override attribute(name: string): Value | undefined {
    return /^(tm_zone|tm_gmtoff|n_\w+)$/.test(name) ? unfaithful(`${this.typeName}.${name}`) : super.attribute(name);
  }

  override repr(): string {
    return `${this.typeName}(${this.labels.map((label, at) => `${label}=${this.items[at]}`).join(', ')})`;
  }
}

function isoCalendar({ fields }: Moment): Tuple {
  const { year, week } = isoWeek(fields);
  return new NamedTuple('datetime.IsoCalendarDate', ['year', 'week', 'weekday'], [year, week, weekday(fields) + 1]);
}

function timeTuple(self: Moment): Tuple {
  const { fields } = self;
  const summer = dst(self);
  const clock = FIELD_NAMES.slice(0, 6).map((name) => fields[name]);
  const numbers = [...clock, weekday(fields), dayOfYear(fields), summer ? Number(summer.isTrue()) : -1];
  return new NamedTuple('time.struct_time', TIME_TUPLE, numbers);
}
