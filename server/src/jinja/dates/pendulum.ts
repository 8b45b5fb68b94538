// How pendulum moves a date. Unlike Python, it never lands on a time that the clocks skip.
import { fail, unfaithful } from '../problem';
import { floorDivide } from '../values/numbers';
import { wrongType } from '../values/protocols';
import { asNumber, asText, type Value } from '../values/value';
import { addMonths, DAY, daysInMonth, type Fields, MIDNIGHT, quarter, SECOND, toWall, weekday } from './calendar';
import type { Moment } from './moment';
import { fixedZone, type Pendulum, pendulumZone, utc, Zone } from './zones';

export interface Shift {
  months: number;
  microseconds: bigint;
  /** Days and longer units follow the clock, so a day may be 23 hours. Shorter ones alone are time that passes. */
  followsClock: boolean;
}

export const LAST_MOMENT = { hour: 23, minute: 59, second: 59, microsecond: 999_999 };
const CLOCK_UNITS = ['day', 'hour', 'minute', 'second'];
const DATE_UNITS = ['day', 'week', 'month', 'year', 'decade', 'century'];
const SPANS = ['month', 'quarter', 'year'];

/** What `in_timezone` takes: a name, hours or a tzinfo. */
export function toPendulumZone(pendulum: Pendulum, value: Value, at?: Moment): Zone {
  if (value instanceof Zone) {
    if (value.isPendulum) return value;
    if (value.name === 'UTC' && (pendulum === 3 || !at)) return utc(pendulum);
    const offset = value.fixed ?? at?.offset ?? unfaithful("A dateutil zone in pendulum's methods", 'pass its name');
    return value.name ? fixedZone(pendulum, offset) : unfaithful('This time zone', "it depends on the worker's own");
  }
  const hours = asNumber(value);
  if (hours !== undefined) {
    if (!(Math.abs(Number(hours)) < 24)) unfaithful('An offset of a day or more');
    return fixedZone(pendulum, BigInt(Math.trunc(Number(hours) * 60 * 60)) * SECOND);
  }
  const name = value === null ? 'local' : (asText(value) ?? wrongType(value, 'the time zone', 'a name'));
  return pendulumZone(pendulum, name);
}

/** `pendulum.instance`, but a datetime with no zone stays so. */
export function asPendulum(moment: Moment, pendulum: Pendulum): Moment {
  if (moment.pendulum) return moment;
  if (moment.isAtChange())
    unfaithful("Passing a time that the clocks skip or repeat from Python's datetime to pendulum");
  return moment.with({ pendulum, zone: moment.zone && toPendulumZone(pendulum, moment.zone, moment) });
}

/** With `isLate`, a skipped time moves forward and a repeated one is the second. */
export function place(like: Moment, wall: bigint, zone: Zone | undefined, isLate: boolean): Moment {
  const [before = 0n, after = 0n] = zone?.offsetsOn(wall) ?? [];
  if (after > before) return like.with({ wall: wall + (isLate ? after - before : before - after), zone, fold: false });
  return like.with({ wall, zone, fold: isLate && (zone?.fixed === undefined || zone.name === 'UTC') });
}

export function set(self: Moment, fields: Partial<Fields>, zone = self.zone): Moment {
  if (self.kind === 'date') return self.withFields(fields);
  return place(self, toWall({ ...self.fields, ...fields }), zone, self.pendulum === 2 || self.fold);
}

export function replace(
  self: Moment,
  fields: Partial<Fields>,
  tzinfo: Value = self.zone ?? null,
  fold?: boolean,
): Moment {
  if (self.kind === 'date') return self.withFields(fields);
  const zone = tzinfo === null ? undefined : toPendulumZone(self.pendulum ?? 3, tzinfo);
  const wall = toWall({ ...self.fields, ...fields });
  // pendulum 2 sets `fold` by rules of its own, which only this method reads.
  if (self.pendulum === 2 && fold === undefined && self.with({ wall, zone }).isAtChange()) {
    unfaithful('replace() to a time that the clocks skip or repeat, in pendulum 2,', 'use set()');
  }
  return place(self, wall, zone, fold ?? self.fold);
}

export function inTimezone(self: Moment, value: Value): Moment {
  const zone = toPendulumZone(self.pendulum ?? 3, value);
  if (!self.zone || (self.pendulum === 2 && zone.isSame(self.zone))) return place(self, self.wall, zone, true);
  return self.inZone(zone);
}

export function add(self: Moment, { months, microseconds, followsClock }: Shift): Moment {
  const wall = toWall(addMonths(self.fields, months));
  if (self.kind === 'date') return self.with({ wall: wall + floorDivide(microseconds, DAY) * DAY });
  if (followsClock || !self.zone) return place(self, wall + microseconds, self.zone, true);
  return self.with({ wall: self.instant + microseconds, zone: utc(self.pendulum ?? 3), fold: false }).inZone(self.zone);
}

export function edgeOf(self: Moment, unit: string, isEnd: boolean): Moment {
  const units = self.kind === 'date' ? DATE_UNITS : [...new Set([...CLOCK_UNITS.toReversed(), ...DATE_UNITS])];
  if (!units.includes(unit)) {
    const advice = unit === 'quarter' ? ` Use ${isEnd ? 'last' : 'first'}_of('quarter').` : '';
    fail('value', `The unit must be one of ${units.join(', ')}.${advice}`);
  }
  if (unit === 'week') {
    const target = isEnd ? 6 : 0;
    return edgeOf(weekday(self.fields) === target ? self : walkTo(self, target, isEnd ? 1n : -1n), 'day', isEnd);
  }
  const clock = Object.entries(isEnd ? LAST_MOMENT : MIDNIGHT).slice(Math.max(0, CLOCK_UNITS.indexOf(unit)));
  const time = self.kind === 'date' ? {} : Object.fromEntries(clock);
  return set(self, { ...time, ...edgeDay(self.fields, unit, isEnd) });
}

/** The next or previous day with this weekday, from 0 on Monday. */
export function walkTo(self: Moment, target: number, direction: 1n | -1n, keepsTime = false): Moment {
  let moment = keepsTime ? self : edgeOf(self, 'day', false);
  for (let steps = 0; steps < 14; steps++) {
    moment = add(moment, { months: 0, microseconds: direction * DAY, followsClock: true });
    if (weekday(moment.fields) === target) return moment;
  }
  return unfaithful('Stepping over a day that the clocks skip');
}

export function outerDayOf(self: Moment, unit: string, isLast: boolean, target: number | undefined): Moment {
  if (!SPANS.includes(unit)) fail('value', `The unit must be one of ${SPANS.join(', ')}.`);
  const inQuarter = { month: quarter(self.fields) * 3 - (isLast ? 0 : 2), day: 1 };
  const inMonth = unit === 'month' ? self : set(self, unit === 'year' ? { month: isLast ? 12 : 1 } : inQuarter);
  const start = edgeOf(inMonth, 'day', false);
  const edge = isLast ? daysInMonth(start.fields) : 1;
  const ahead = target === undefined ? 0 : (target - weekday({ ...start.fields, day: edge }) + 7) % 7;
  return set(start, { day: isLast ? edge - ((7 - ahead) % 7) : edge + ahead });
}

export function nthOf(self: Moment, unit: string, nth: number, target: number): Moment {
  if (nth < 1 || nth > 60) unfaithful(`nth_of() with ${nth}`);
  const first = outerDayOf(self, unit, false, target);
  if (nth === 1) return first;
  const { year, month, day } = first.with({ wall: first.wall + BigInt(nth - 1) * 7n * DAY }).fields;
  const last = outerDayOf(self, unit, true, undefined).fields;
  if (year > last.year || month > last.month) fail('runtime', `This ${unit} has no ${nth} of that weekday.`);
  return edgeOf(set(self, { month, day }), 'day', false);
}

function edgeDay(fields: Fields, unit: string, isEnd: boolean): Partial<Fields> {
  if (CLOCK_UNITS.includes(unit)) return {};
  if (unit === 'month') return { day: isEnd ? daysInMonth(fields) : 1 };
  const { year } = fields;
  const length = unit === 'century' ? 100 : unit === 'decade' ? 10 : 1;
  const first = year - ((unit === 'century' ? year - 1 : year) % length);
  return isEnd ? { year: first + length - 1, month: 12, day: 31 } : { year: first, month: 1, day: 1 };
}
