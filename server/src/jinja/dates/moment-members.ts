import { type Definitions, Members } from '../values/members';
import type { Moment } from './moment';
import { PENDULUM_DATE, PENDULUM_DATETIME, PENDULUM_FORMAT } from './pendulum-members';
import { DATE, DATETIME, TIME } from './python-members';

const COMMON = 'fromisoformat max min resolution';
const OF_DATE = `${COMMON} fromisocalendar fromordinal fromtimestamp today`;
const OF_DATETIME = `${OF_DATE} combine fold now strptime timetz utcfromtimestamp utcnow utctimetuple`;
const OF_PENDULUM = 'age average closest farthest is_anniversary is_birthday is_future is_past';

const tables = new Map<string, Members<Moment>>();

export function membersOf({ typeName }: Moment): Members<Moment> {
  const table = tables.get(typeName) ?? build(typeName);
  tables.set(typeName, table);
  return table;
}

function build(typeName: string): Members<Moment> {
  const datetime = { ...DATE, ...TIME, ...DATETIME };
  const table = (definitions: Definitions<Moment>, unsupported: string) => new Members(definitions, unsupported);
  switch (typeName) {
    case 'date':
      return table(DATE, OF_DATE);
    case 'time':
      return table(TIME, `${COMMON} fold`);
    case 'datetime':
      return table(datetime, OF_DATETIME);
    case 'Date':
      return table({ ...DATE, ...PENDULUM_FORMAT, ...PENDULUM_DATE }, `${OF_DATE} ${OF_PENDULUM}`);
    case 'Time':
      return table(
        { ...TIME, ...PENDULUM_FORMAT },
        `${COMMON} fold add add_timedelta closest diff diff_for_humans farthest instance subtract subtract_timedelta`,
      );
    default:
      return table(
        { ...datetime, ...PENDULUM_FORMAT, ...PENDULUM_DATE, ...PENDULUM_DATETIME },
        `${OF_DATETIME} ${OF_PENDULUM} EPOCH create instance is_local`,
      );
  }
}
