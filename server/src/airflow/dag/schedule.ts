// The schedule, its dates and the tasks' assets as arguments of DAG and of its operators.
import {
  type Asset,
  type AssetCondition,
  type DagSettings,
  offsetSeconds,
  parseStatedTime,
  type Schedule,
  type TimeSchedule,
} from '../../config';
import { outletsOf } from '../../graph';
import type { Pipeline, Task } from '../../project';
import type { Imports } from './imports';
import { call, type Entries, flat, list, literal, type PythonCode, string } from './python';
import { timedelta, valueCode } from './values';

/** Airflow 2 wants a start date even with no schedule, and runs no task for a logical date before it. */
const NO_START_DATE = '1970-01-01T00:00:00';

export function scheduleArguments(settings: DagSettings, imports: Imports): Entries {
  const { schedule, timezone, startDate = schedule?.time ? undefined : NO_START_DATE, endDate } = settings;
  return [
    ['schedule', scheduleCode(schedule ?? {}, timezone, imports)],
    ['start_date', startDate && dateCode(startDate, timezone)],
    ['end_date', endDate && dateCode(endDate, timezone)],
  ];
}

export function assetArguments(pipeline: Pipeline, task: Task, imports: Imports): Entries {
  if (!task.assets) return [];
  const listed = (assets: Asset[]) => (assets.length ? list(assets.map((one) => assetCode(one, imports))) : undefined);
  // A reference only finds an asset, and an outlet has to make it.
  const made = (asset: Asset): Asset => (asset.kind === 'name' ? { kind: 'uri', uri: asset.name } : asset);
  return [
    ['inlets', listed(task.assets.inlets.map(({ asset }) => asset))],
    ['outlets', listed(outletsOf(pipeline, task).map(made))],
  ];
}

function scheduleCode({ time, assets }: Schedule, timezone: string, imports: Imports): PythonCode {
  if (!assets) return time ? timeCode(time, timezone, imports) : 'None';
  // Airflow 2 takes no condition inside a list.
  const isList = 'of' in assets && assets.kind === 'all' && !assets.of.some((one) => 'of' in one);
  const condition = isList ? list(assets.of.map((one) => assetCode(one, imports))) : assetCode(assets, imports);
  if (!time) return condition;
  const keywords: Entries = [
    ['timetable', timeCode(time, timezone, imports)],
    ['assets', condition],
  ];
  return call('AssetOrTimeSchedule', [], keywords);
}

/** Always a timetable's class: what Airflow makes of bare text or a bare timedelta depends on its version. */
function timeCode(time: TimeSchedule, timezone: string, imports: Imports): PythonCode {
  if (time.kind === 'once' || time.kind === 'continuous') return string(`@${time.kind}`);
  if (time.kind === 'custom') return valueCode(time.value, imports);
  const zone: Entries = [['timezone', zoneCode(timezone)]];
  if (time.kind === 'reference')
    return call('timetable_of', [valueCode(time.value, imports)], [...zone, ['trigger', literal(time.isTrigger)]]);
  const timetable = time.isTrigger ? 'TriggerTimetable' : 'DataIntervalTimetable';
  if (time.kind === 'cron') return call(`Cron${timetable}`, [string(time.cron)], zone);
  const { months, seconds } = time;
  if (!months) return call(`Delta${timetable}`, [timedelta(seconds)]);
  const parts = Object.entries({ months, days: Math.floor(seconds / 86_400), seconds: seconds % 86_400 });
  const keywords: Entries = parts.map(([unit, count]) => [unit, count ? String(count) : undefined]);
  return call(`Delta${timetable}`, [call(imports.nameOf('dateutil.relativedelta.relativedelta'), [], keywords)]);
}

function assetCode(asset: AssetCondition, imports: Imports): PythonCode {
  if ('of' in asset) {
    const items = asset.of.map((one) => assetCode(one, imports));
    return call(asset.kind === 'all' ? 'AssetAll' : 'AssetAny', items);
  }
  if (asset.kind === 'custom') return valueCode(asset.value, imports);
  if (asset.kind === 'name') return call('AssetNameRef', [string(asset.name)]);
  const { uri, name = uri, group, extra } = asset;
  const keywords: Entries = [
    ['uri', name === uri ? undefined : string(uri)],
    ['group', group && string(group)],
    ['extra', extra === undefined ? undefined : valueCode(extra, imports)],
  ];
  return call('Asset', [string(name)], keywords);
}

function zoneCode(timezone: string): PythonCode {
  const seconds = offsetSeconds(timezone);
  return seconds === undefined ? string(timezone) : call('pendulum.timezone', [String(seconds)]);
}

function dateCode(stated: string, timezone: string): PythonCode {
  const { local = stated, offset } = parseStatedTime(stated) ?? {};
  if (offset) return `pendulum.parse(${string(stated)}).in_tz(${flat(zoneCode(timezone))})`;
  const parts = local.split(/\D/).map(Number);
  while (parts.length > 3 && parts.at(-1) === 0) parts.pop();
  return call('pendulum.datetime', parts.map(String), [['tz', zoneCode(timezone)]]);
}
