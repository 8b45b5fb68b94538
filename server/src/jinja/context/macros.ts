import { DATETIME_CLASS, DATEUTIL_MODULE } from '../dates/modules';
import { Moment } from '../dates/moment';
import { strptime } from '../dates/parse';
import { asPendulum } from '../dates/pendulum';
import { diffForHumans } from '../dates/pendulum-members';
import { strftime } from '../dates/strftime';
import { TIMEDELTA_CLASS, TimeDelta, totalMicroseconds } from '../dates/timedelta';
import { utc } from '../dates/zones';
import { unfaithful } from '../problem';
import { Facade, Members } from '../values/members';
import { isTrue, str, wrongType } from '../values/protocols';
import { defined, type Value } from '../values/value';
import { JSON_MODULE } from './json';
import type { RunState } from './state';

const DS = '%Y-%m-%d';

const MACROS = new Members<RunState>(
  {
    'ds_add(ds, days)': [
      'A YYYY-MM-DD text this many days later, or earlier if negative.',
      (_, ds, days) => (isTrue(days) ? addDays(str(ds), days) : str(ds)),
    ],
    'ds_format(ds, input_format: str, output_format: str)': [
      "A date's text in another format, such as ds_format(ds, '%Y-%m-%d', '%d.%m.%Y').",
      (_, ds, from: string, to: string) => strftime(strptime(str(ds), from), to),
    ],
    'datetime_diff_for_humans(dt, since=None)': ["The distance from 'since', as '3 days before'.", distance],
    datetime: ["Python's datetime class.", () => DATETIME_CLASS],
    timedelta: ["Python's timedelta class, as in timedelta(days=1).", () => TIMEDELTA_CLASS],
    dateutil: ['relativedelta, parser and tz.', () => DATEUTIL_MODULE],
    json: ['dumps and loads.', () => JSON_MODULE],
  },
  'random time uuid yaml ds_format_locale hive DateTime Any TYPE_CHECKING annotations add_deprecated_classes',
);

export function macros(run: RunState): Value {
  return new Facade('macros', MACROS, run);
}

function addDays(ds: string, days: Value): string {
  return strftime(strptime(ds, DS).plus(new TimeDelta(totalMicroseconds({ days }))), DS);
}

function distance({ pendulum }: RunState, value: Value, since: Value): string {
  const moment = defined(value);
  if (!(moment instanceof Moment)) return wrongType(moment, "'dt'", 'a datetime');
  if (moment.kind !== 'datetime') unfaithful('datetime_diff_for_humans() of a date or a time');
  const aware = moment.zone || moment.pendulum ? moment : moment.with({ zone: utc(pendulum) });
  return diffForHumans(asPendulum(aware, pendulum), since);
}
