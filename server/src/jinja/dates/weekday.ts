import { IntObject, type Value } from '../values/value';
import { WEEKDAYS, weekday } from './calendar';
import type { Moment } from './moment';

export function dayOfWeek({ fields, pendulum }: Moment): Value {
  return pendulum === 2 ? BigInt((weekday(fields) + 1) % 7) : new WeekDay(BigInt(weekday(fields)));
}

/** pendulum 3's enum of the days, from 0 on Monday. */
class WeekDay extends IntObject {
  readonly typeName = 'WeekDay';

  private get name(): string {
    return WEEKDAYS[Number(this.value)]?.toUpperCase() ?? '';
  }

  override attribute(name: string): Value | undefined {
    const day = WEEKDAYS.findIndex((it) => it.toUpperCase() === name);
    if (day >= 0) return new WeekDay(BigInt(day));
    return name === 'name' || name === 'value' ? this[name] : undefined;
  }

  override names(): string[] {
    return ['name', 'value'];
  }

  override repr(): string {
    return `<WeekDay.${this.name}: ${this.value}>`;
  }
}
