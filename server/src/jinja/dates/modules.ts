// `macros.datetime` and `macros.dateutil`.

import { fail, unfaithful } from '../problem';
import type { Dict } from '../values/collections';
import { type Definitions, PyClass, PyModule } from '../values/members';
import { toText, wrongType } from '../values/protocols';
import { textRepr } from '../values/text';
import { asInteger, asNumber, defined, type Value } from '../values/value';
import { DAY, type Fields, givenFields, MIDNIGHT, MINUTE, SECOND, toWall } from './calendar';
import { DateObject } from './date-object';
import { Moment } from './moment';
import { parseIso, strptime } from './parse';
import { LAST_MOMENT } from './pendulum';
import { asTimezone, EPOCH_ORDINAL, toFold, toZone } from './python-members';
import { RELATIVEDELTA_MODULE } from './relativedelta';
import { strftime } from './strftime';
import { TimeDelta, totalMicroseconds } from './timedelta';
import { namedZone, utc, Zone } from './zones';

/** What `fromisoformat` reads on every Python that Airflow runs on, and what it reads from 3.11 on. */
const ISO_EVERYWHERE = /^\d{4}-\d\d-\d\d(.\d\d:\d\d(:\d\d(\.\d{3}|\.\d{6})?)?([+-]\d\d:\d\d)?)?$/;

const clock = (name: string) => () =>
  unfaithful(`datetime.${name}()`, 'it depends on the clock; use logical_date or data_interval_end');

export const DATETIME_CLASS = new PyClass(
  'datetime',
  {
    'new(year: int, month: int, day: int, hour: int=0, minute: int=0, second: int=0, microsecond: int=0, tzinfo=None, *, fold: int=0)':
      [
        'A date and time.',
        (_, ...values) => {
          const wall = toWall(givenFields(values) as Fields);
          return new DateObject({ kind: 'datetime', wall, zone: toZone(values[7] ?? null), fold: toFold(values[8]) });
        },
      ],
    'strptime(text: str, format: str, /)': [
      "Reads a datetime by codes such as '%Y-%m-%d'.",
      (_, text: string, format: string) => strptime(text, format),
    ],
    'strftime(date, /, format: str)': [
      'The same as date.strftime(format).',
      (_, date, format: string) => strftime(toMoment(date, 'date', 'datetime'), format),
    ],
    'fromisoformat(text: str, /)': [
      'Reads a datetime such as 2024-03-31T00:30:00+00:00.',
      (_, text: string) =>
        (ISO_EVERYWHERE.test(text) ? parseIso(text) : undefined) ??
        unfaithful(`fromisoformat(${textRepr(text)})`, 'the forms that it reads depend on the version of Python'),
    ],
    'fromtimestamp(timestamp, tz=None)': [
      'The datetime at these seconds since 1970, in a zone.',
      (_, seconds, zone) => asTimezone(fromTimestamp(seconds).with({ zone: utc('datetime') }), zone),
    ],
    'utcfromtimestamp(timestamp, /)': [
      'The time in UTC at these seconds since 1970, with no zone.',
      (_, seconds) => fromTimestamp(seconds),
    ],
    'fromordinal(ordinal: int, /)': [
      'Midnight on the day with this number, from 1 on 0001-01-01.',
      (_, ordinal: number) => new DateObject({ kind: 'datetime', wall: BigInt(ordinal - EPOCH_ORDINAL) * DAY }),
    ],
    'combine(date, time, tzinfo=None)': [
      'A datetime from a date and a time.',
      (_, date, time, zone) => {
        const { year, month, day } = toMoment(date, 'date', 'datetime').fields;
        const wall = toWall({ ...toMoment(time, 'time').fields, year, month, day });
        return new DateObject({ kind: 'datetime', wall, zone: toZone(zone) });
      },
    ],
    min: ['The first datetime, in the year 1.', () => at({ year: 1, month: 1, day: 1, ...MIDNIGHT })],
    max: ['The last datetime, in 9999.', () => at({ year: 9999, month: 12, day: 31, ...LAST_MOMENT })],
    'now(tz=None)': ["The worker's clock. It can't be previewed.", clock('now')],
    'utcnow()': ["The worker's clock in UTC. It can't be previewed.", clock('utcnow')],
    'today()': ["The worker's clock. It can't be previewed.", clock('today')],
  },
  `astimezone ctime date day dst fold fromisocalendar hour isocalendar isoformat isoweekday microsecond minute month
     replace resolution second time timestamp timetuple timetz toordinal tzinfo tzname utcoffset utctimetuple weekday year`,
);

/** A module of which we know a part. */
class PartialModule extends PyModule {
  override attribute(name: string): Value {
    return super.attribute(name) ?? unfaithful(`${this.typeName}.${name}`);
  }
}

const PARSER: Definitions<null> = {
  'parse(timestr, *args, **kwargs)': [
    'Reads a datetime. Only ISO 8601 can be previewed.',
    (_, text, args: Value[], options: Dict) =>
      args.length + options.size() > 0 ? unfaithful('parse() with options') : parse(text, 'parse'),
  ],
  'isoparse(dt_str)': ['Reads a datetime in ISO 8601.', (_, text) => parse(text, 'isoparse')],
};

const TZ: Definitions<null> = {
  'gettz(name: str=None)': [
    "The zone with a name such as 'Europe/Berlin'.",
    (_, name: string | null) =>
      name === 'UTC'
        ? utc('dateutil')
        : (name && namedZone('dateutil', name)) || unfaithful(`gettz(${textRepr(name ?? '')})`),
  ],
  UTC: ['UTC.', () => utc('dateutil')],
  'tzutc()': ['UTC.', () => utc('dateutil')],
  'tzoffset(name, offset)': [
    'A zone at a fixed offset, given in seconds.',
    (_, name, value) => {
      const offset = value instanceof TimeDelta ? value.microseconds : (asInteger(value) ?? 1n) * SECOND;
      if (offset % MINUTE) unfaithful('An offset that is not whole minutes');
      return new Zone('dateutil', name === null ? '' : toText(name, 'the name of a zone'), offset);
    },
  ],
};

export const DATEUTIL_MODULE = new PyModule(
  'dateutil',
  {
    relativedelta: ['Steps of months and years.', () => RELATIVEDELTA_MODULE],
    parser: ['Reads dates from text.', () => new PartialModule('dateutil.parser', PARSER)],
    tz: ['Time zones.', () => new PartialModule('dateutil.tz', TZ)],
  },
  'easter rrule utils zoneinfo',
);

function parse(value: Value, name: string): Moment {
  const text = toText(value, `the text of ${name}()`);
  if (text === '') fail('value', 'There is no date in an empty string.');
  // With a month over 12 or a small year, `parse` tries the fields in other orders.
  const isYearFirst = /^[1-9]\d{3}-?(0[1-9]|1[0-2])/.test(text);
  // Its zone for an offset of zero is the worker's own, if that is UTC.
  const moment = isYearFirst ? parseIso(text, (offset) => new Zone('dateutil', '', offset)) : undefined;
  return moment ?? unfaithful(`${name}(${textRepr(text)})`, 'only ISO 8601 can be; use macros.datetime.strptime');
}

function fromTimestamp(value: Value): Moment {
  const seconds = asNumber(value) ?? wrongType(value, 'the timestamp', 'a number');
  return new DateObject({ kind: 'datetime', wall: totalMicroseconds({ seconds }) });
}

function at(fields: Fields): Moment {
  return new DateObject({ kind: 'datetime', wall: toWall(fields) });
}

function toMoment(value: Value, ...kinds: Moment['kind'][]): Moment {
  const moment = defined(value);
  if (moment !== value) unfaithful('Passing a prev_*_success date to a function of datetime');
  return moment instanceof Moment && kinds.includes(moment.kind)
    ? moment
    : wrongType(moment, 'the argument', `a ${kinds[0]}`);
}
