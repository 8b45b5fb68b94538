import { Members } from '../values/members';
import { isTrue } from '../values/protocols';
import { Undefined, type Value } from '../values/value';
import { COLLECTION_FILTERS } from './collection-filters';
import { SQL_FILTERS } from './sql-filters';

export const FILTER_TABLE = new Members<Value>({
  ...SQL_FILTERS,
  "default(default_value='', boolean=False)": [
    'The default if the value is undefined; with true, also if it is false.',
    orDefault,
  ],
  "d(default_value='', boolean=False)": ['The same as default.', orDefault],
  ...COLLECTION_FILTERS,
});

function orDefault(value: Value, fallback: Value, alsoIfFalse: Value): Value {
  return value instanceof Undefined || (isTrue(alsoIfFalse) && !isTrue(value)) ? fallback : value;
}
