import type { Value } from '../values/value';
import { weekday } from './calendar';
import type { Moment } from './moment';

export function dayOfWeek({ fields, pendulum }: Moment): Value {
  return BigInt(pendulum === 2 ? (weekday(fields) + 1) % 7 : weekday(fields));
}
