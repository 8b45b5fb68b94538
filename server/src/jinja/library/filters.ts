import { DATE_FILTERS } from '../dates/filters';
import { tryAttribute } from '../values/lookup';
import { Members } from '../values/members';
import { isTrue } from '../values/protocols';
import { aType, defined, Undefined, type Value } from '../values/value';
import { COLLECTION_FILTERS } from './collection-filters';
import { NUMBER_FILTERS } from './number-filters';
import { SQL_FILTERS } from './sql-filters';
import { TEXT_FILTERS } from './text-filters';
import { WEB_FILTERS } from './web-filters';

export const FILTER_TABLE = new Members<Value>({
  ...SQL_FILTERS,
  ...DATE_FILTERS,
  "default(default_value='', boolean=False)": [
    'The default if the value is undefined; with true, also if it is false.',
    orDefault,
  ],
  "d(default_value='', boolean=False)": ['The same as default.', orDefault],
  'attr(name: str)': ['The attribute of that name, and never a key.', attribute],
  ...TEXT_FILTERS,
  ...NUMBER_FILTERS,
  ...COLLECTION_FILTERS,
  ...WEB_FILTERS,
});

function attribute(value: Value, name: string): Value {
  const found = tryAttribute(defined(value), name);
  return found === undefined ? new Undefined(`There is no attribute '${name}' of ${aType(value)}.`) : found;
}

function orDefault(value: Value, fallback: Value, alsoIfFalse: Value): Value {
  return value instanceof Undefined || (isTrue(alsoIfFalse) && !isTrue(value)) ? fallback : value;
}
