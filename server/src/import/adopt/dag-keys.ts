// The manifest's keys for the DAG itself.
import type { Data } from '../../jinja';
import { type Arguments, isTagged, type Timetable, type Value } from '../written';
import type { Context } from './context';
import type { Subject } from './findings';
import { type Keys, keysOf, unlessEmpty } from './keys';
import { argumentsOf, assetOf, dataOf, durationOrData, itemsIn, localPartOf, type Place, pathOf } from './values';

/** Each has a key of its own, and the rest are `dag_args`. */
const OWN_KEYS = ['description', 'tags', 'max_active_runs', 'doc_md'];

export function dagKeys({ dag, exported, findings }: Context): Keys {
  const subject = findings.dag;
  const arg = (name: string, value = dag.args[name]) => (value == null ? undefined : dataOf(value, { name, subject }));
  const catchup = arg('catchup', dag.catchup);
  const { timetable, timezone } = dag;
  const hasTime = ['cron', 'interval', 'other', 'once'].includes(timetable.kind);
  return keysOf([
    ['dag_id', dag.id],
    ['description', arg('description')],
    ['tags', arg('tags', itemsIn(dag.args.tags) ?? dag.args.tags)],
    ['airflow', exported.airflow.split('.').slice(0, 2).join('.')],
    ...scheduleKeys(timetable, timezone, subject),
    ['start_date', dateOf(dag.startDate, timezone, catchup === true && hasTime, { name: 'start_date', subject })],
    ['end_date', dateOf(dag.endDate, timezone, true, { name: 'end_date', subject })],
    ['timezone', timezone === 'UTC' ? undefined : timezone],
    ['catchup', catchup === false ? undefined : catchup],
    ['max_active_runs', arg('max_active_runs')],
  ]);
}

/** `searches`: another operator needs Airflow's search path to find a file. */
export function dagArgs({ dag, findings }: Context, searches: boolean): Keys {
  const others = Object.entries(dag.args).filter(([name]) => !OWN_KEYS.includes(name));
  const folders = searches ? dag.searchPath.map(({ written }) => written) : [];
  const args = { ...Object.fromEntries(others), ...(folders.length > 0 && { template_searchpath: folders }) };
  return argumentsOf(args, findings.dag);
}

/** The line break tells the text from a file's name. */
export function docOf(value: Value | undefined, subject: Subject): Data | undefined {
  const doc = value == null || value === '' ? undefined : dataOf(value, { name: 'doc_md', subject });
  return typeof doc === 'string' ? `${doc.replace(/^\s*\n/, '').trimEnd()}\n` : doc;
}

export function macrosOf(kind: 'macros' | 'filters', macros: Arguments, subject: Subject): Keys {
  const entryOf = (name: string, value: Value): Keys => {
    const place = { name: `${kind}.${name}`, subject };
    const isCode = isTagged(value) && (value.type === 'import' || value.type === 'local');
    return keysOf(isCode ? { import: pathOf(value, place) } : { value: dataOf(value, place) ?? null });
  };
  return keysOf(Object.entries(macros).map(([name, value]) => [name, entryOf(name, value)]));
}

/** Those that a template names. */
export function pluginMacros({ dag, exported }: Context): Keys {
  const texts = JSON.stringify([dag.files, dag.tasks.map(({ sql }) => sql)]);
  const names = Object.keys(exported.pluginMacros).map((name) => `macros.${name}`);
  return keysOf(names.filter((name) => texts.includes(name)).map((name) => [name, new Map()]));
}

export function leaveSteeringReads({ exported, findings }: Context): void {
  for (const { source, name, line, steers } of exported.reads) {
    if (!steers) continue;
    const what = { variable: 'variable', connection: 'connection', env: 'environment variable' }[source];
    findings.dag.leave(
      `The ${what} ${name}${line ? `, read at ${exported.file}:${line},` : ''} may decide what the DAG is made of, and ` +
        'this manifest is for the value that it has here. See that it fits wherever you deploy it.',
    );
  }
}

function scheduleKeys(timetable: Timetable, timezone: string, subject: Subject): Keys {
  const place = { name: 'schedule', subject };
  switch (timetable.kind) {
    case 'none':
      return new Map();
    case 'once':
    case 'continuous':
      return keysOf({ schedule: `@${timetable.kind}` });
    case 'assets': {
      const assets = assetOf(timetable.assets, place);
      const isCondition = assets instanceof Map && (assets.has('all') || assets.has('any'));
      const all = assets instanceof Map ? assets.get('all') : undefined;
      return keysOf({ schedule: all ?? (isCondition || assets === undefined ? assets : [assets]) });
    }
    case 'other':
      return keysOf({ timetable: dataOf(timetable.timetable, place) });
    case 'cron':
      if (timetable.zone !== timezone) return keysOf({ timetable: cronTimetable(timetable, subject) });
      return timed(dataOf(timetable.cron, place), timetable.runs);
    case 'interval':
      return timed(calendarInterval(timetable.every) ?? durationOrData(timetable.every, place), timetable.runs);
  }
}

function timed(schedule: Data | undefined, runs: string): Keys {
  return keysOf({ schedule, timetable: schedule !== undefined && runs === 'trigger' ? runs : undefined });
}

/** In another zone than the DAG's dates are. */
function cronTimetable({ cron, zone, runs }: Timetable & { kind: 'cron' }, subject: Subject): Keys {
  const name = runs === 'trigger' ? 'trigger.CronTriggerTimetable' : 'interval.CronDataIntervalTimetable';
  const args = [dataOf(cron, { name: 'schedule', subject }) ?? null];
  return keysOf({ $object: `airflow.timetables.${name}`, $args: args, timezone: zone });
}

const CALENDAR_UNITS = new Map(
  Object.entries({ years: 'y', months: 'mo', weeks: 'w', days: 'd', hours: 'h', minutes: 'm', seconds: 's' }),
);

/** A relativedelta of whole units, such as `1mo`. */
function calendarInterval(every: Value): string | undefined {
  if (!isTagged(every) || every.type !== 'object' || every.positional.length) return undefined;
  const parts = Object.entries(every.args).map(
    ([unit, count]) => CALENDAR_UNITS.has(unit) && Number.isInteger(count) && `${count}${CALENDAR_UNITS.get(unit)}`,
  );
  return parts.every(Boolean) ? unlessEmpty(parts)?.join(' ') : undefined;
}

/** `matters`: a date that stands still would give other runs than one that moves. */
function dateOf(value: Value, timezone: string, matters: boolean, { name, subject }: Place): Data | undefined {
  if (value === null) return undefined;
  if (!isTagged(value) || value.type !== 'datetime') return dataOf(value, { name, subject });
  const local = value.moving ? value.iso.slice(0, 10) : value.zone === timezone ? localPartOf(value.iso) : value.iso;
  if (value.moving) {
    const text = `${name} comes from the clock, and the manifest has the day that it gives now.`;
    if (matters) subject.leave(`${text} Write the date that you mean, since Airflow makes the runs between the dates.`);
    else subject.note(text);
  }
  return local.replace(/T00:00:00$|(?<=T\d\d:\d\d):00$/, '');
}
