// Compares when the two run.
import { type AssetCondition, cronFields, type DagSettings, type TimeSchedule } from '../../config';
import { type Arguments, isTagged, type Timetable, type Value, type WrittenDag } from '../written';
import type { Report } from './report';
import { asValue, lastName, listOf, timedelta } from './values';
import { judge } from './verdict';

/** What `generate` gives a DAG that has no start date and needs none. */
const NO_START_DATE = '1970-01-01T00:00:00';
const UNIT_SECONDS = { weeks: 604_800, days: 86_400, hours: 3600, minutes: 60, seconds: 1 };

export function compareSchedule(settings: DagSettings, dag: WrittenDag, report: Report): void {
  const { time, assets } = settings.schedule ?? {};
  const ours: Arguments = {
    ...(time && ofTime(time, settings.timezone)),
    ...(assets && { assets: assetValue(assets) }),
  };
  const theirs = ofTimetable(dag.timetable);
  // Without both schedules, their kind and zone would only repeat that.
  const shared = ({ schedule, assets, ...rest }: Arguments): Arguments => ({
    schedule: schedule ?? null,
    assets: assets ?? null,
    ...('timetable' in ours && 'timetable' in theirs && rest),
  });
  const [a, b] = [shared(ours), shared(theirs)];
  if (a.zone === zoneName(settings.timezone) && b.zone === zoneName(dag.timezone)) a.zone = b.zone;
  report.values('', a, b);

  report.value('timezone', zoneName(settings.timezone), zoneName(dag.timezone));
  if (ours.schedule && theirs.schedule) report.value('catchup', settings.catchup, dag.catchup);
  const dateOf = (iso: string | undefined): Value => (iso ? { type: 'datetime', iso, zone: settings.timezone } : null);
  const isGenerated = !settings.startDate && !time && judge(dateOf(NO_START_DATE), dag.startDate) === true;
  if (!isGenerated) report.value('start_date', dateOf(settings.startDate), dag.startDate);
  report.value('end_date', dateOf(settings.endDate), dag.endDate);
}

export function assetValue(asset: AssetCondition): Value {
  if ('of' in asset) return condition(asset.kind, asset.of.map(assetValue));
  if (asset.kind === 'custom') return asValue(asset.value);
  if (asset.kind === 'name')
    return {
      type: 'object',
      class: { type: 'import', path: 'airflow.sdk.AssetNameRef' },
      positional: [],
      args: { name: asset.name },
    };
  const { uri, name, group, extra } = asset;
  const args = Object.entries({ name, group, extra }).flatMap(([key, it]) =>
    it === undefined ? [] : [[key, asValue(it)]],
  );
  return { type: 'asset', uri: asValue(uri), args: Object.fromEntries(args) };
}

/** Nested conditions of one kind are one. */
function condition(needs: 'all' | 'any', values: Value[]): Value {
  const items = values
    .map((it) => (isTagged(it) && it.type === 'assets' ? condition(it.needs, it.items) : it))
    .flatMap((it) => (isTagged(it) && it.type === 'assets' && it.needs === needs ? it.items : [it]));
  return items.length === 1 ? (items[0] ?? null) : { type: 'assets', needs, items };
}

const zoneName = (zone: string): string =>
  zone.replace(/^(Etc\/UTC|(UTC)?\+00:00)$|^UTC(?=[-+])/, (_, utc) => (utc ? 'UTC' : ''));

function ofTime(time: TimeSchedule, zone: string): Arguments {
  if (time.kind === 'once' || time.kind === 'continuous') return ofTimetable(time);
  if (time.kind === 'custom') return ofObject(asValue(time.value));
  const runs = time.isTrigger ? 'trigger' : 'data_interval';
  if (time.kind === 'interval') return { schedule: interval(time.months, time.seconds), timetable: runs };
  return ofTimetable({ kind: 'cron', cron: time.kind === 'cron' ? time.cron : asValue(time.value), zone, runs });
}

function ofTimetable(table: Timetable): Arguments {
  switch (table.kind) {
    case 'none':
      return {};
    case 'once':
    case 'continuous':
      return { schedule: `@${table.kind}` };
    case 'assets':
      return { assets: condition('all', [table.assets]) };
    case 'cron': {
      const schedule = typeof table.cron === 'string' ? cronFields(table.cron) : table.cron;
      return { schedule, timetable: table.runs, zone: zoneName(table.zone) };
    }
    case 'interval':
      return { schedule: ofDelta(table.every), timetable: table.runs };
    case 'other':
      return ofObject(table.timetable);
  }
}

/** Some of Airflow's timetables are what the manifest has keys for. */
function ofObject(value: Value): Arguments {
  if (!isTagged(value) || value.type !== 'object' || value.class.type !== 'import') return { schedule: value };
  const name = value.class.path.startsWith('airflow.') ? lastName(value.class) : '';
  const { args, positional } = value;
  if (/^(Asset|Dataset)OrTimeSchedule$/.test(name))
    return { ...ofObject(args.timetable ?? null), assets: condition('all', listOf(args.assets ?? args.datasets)) };
  const [, by, kind] = /^(Cron|Delta)(DataInterval|Trigger)Timetable$/.exec(name) ?? [];
  const runs = kind === 'Trigger' ? 'trigger' : 'data_interval';
  const [first = null, zone, ...others] = [...positional, ...Object.values(args)];
  if (by === 'Delta' && zone === undefined) return ofTimetable({ kind: 'interval', every: first, runs });
  if (by !== 'Cron' || others.length || typeof zone !== 'string') return { schedule: value };
  const isSwapped = !positional.length && Object.keys(args)[0] === 'timezone' && typeof first === 'string';
  return ofTimetable({ kind: 'cron', cron: isSwapped ? zone : first, zone: isSwapped ? first : zone, runs });
}

function ofDelta(every: Value): Value {
  if (!isTagged(every) || every.type !== 'object' || lastName(every.class) !== 'relativedelta') return every;
  const { years = 0, months = 0, ...rest } = every.args;
  const parts = Object.entries(rest).map(
    ([unit, count]) => Number(count) * UNIT_SECONDS[unit as keyof typeof UNIT_SECONDS],
  );
  const [allMonths, seconds] = [12 * Number(years) + Number(months), parts.reduce((sum, part) => sum + part, 0)];
  return Number.isNaN(allMonths + seconds) ? every : interval(allMonths, seconds);
}

function interval(months: number, seconds: number): Value {
  if (!months) return timedelta(seconds);
  const path = 'dateutil.relativedelta.relativedelta';
  return {
    type: 'object',
    class: { type: 'import', path },
    positional: [],
    args: { months, ...(seconds && { seconds }) },
  };
}
