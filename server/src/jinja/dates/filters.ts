import { fail } from '../problem';
import type { Definitions } from '../values/members';
import { asText, aType, defined, type Value } from '../values/value';
import { Moment } from './moment';
import { strftime } from './strftime';

/** Each is both a filter and, applied to the logical date, a name of the context. */
export const DATE_TEXTS = {
  ds: (moment: Moment) => strftime(moment, '%Y-%m-%d'),
  ds_nodash: (moment: Moment) => strftime(moment, '%Y%m%d'),
  ts: (moment: Moment) => moment.isoformat(),
  ts_nodash: (moment: Moment) => strftime(moment, '%Y%m%dT%H%M%S'),
  ts_nodash_with_tz: (moment: Moment) => moment.isoformat().replace(/[-:]/g, ''),
};

export const DATE_FILTERS: Definitions<Value> = {
  'ds()': ['A date as YYYY-MM-DD.', filter('ds')],
  'ds_nodash()': ['A date as YYYYMMDD.', filter('ds_nodash')],
  'ts()': ['A date and time as 2024-03-31T00:30:00+00:00.', filter('ts')],
  'ts_nodash()': ['A date and time as 20240331T003000.', filter('ts_nodash')],
  'ts_nodash_with_tz()': ['A date and time as 20240331T003000+0000.', filter('ts_nodash_with_tz')],
};

function filter(name: keyof typeof DATE_TEXTS): (value: Value) => Value {
  return (value) => {
    if (value === null) return null;
    const moment = defined(value);
    if (moment instanceof Moment) return DATE_TEXTS[name](moment);
    const advice = asText(moment) === undefined ? '' : ' To rewrite text, use macros.ds_format.';
    return fail('runtime', `The filter '${name}' needs a date, but got ${aType(moment)}.${advice}`);
  };
}
