// Reads `schedule` and `timetable`.
import { type Diagnostic, diagnostic, misspelling, replacement } from '../../base';
import { formOf, valueProblems } from '../forms';
import { isReference } from '../references';
import type { DagSettings } from '../settings';
import type { KeyPath, YamlText } from '../yaml/text';
import { type AssetReading, itemPaths, readAsset } from './assets';
import { cronFields, isCron } from './cron';
import { meantSchedule, parseInterval } from './interval';
import type { AssetCondition, Schedule, TimeSchedule } from './types';

const LISTS = ['assets', 'datasets', 'tables', 'all', 'any'];
const KEYS = [...LISTS, 'time'];
const TIMETABLES = ['data_interval', 'trigger'];
/** Airflow adds an interval to today as it imports the DAG, and Python's calendar ends in 9999. */
const MOST_YEARS = 1000;

export function readSchedule(reading: AssetReading): Schedule | undefined {
  const { yaml, errors } = reading;
  const value = yaml.dataAt(['schedule']);
  const hasAssets = Array.isArray(value) || (value instanceof Map && !isReference(value));
  const assets = hasAssets ? topCondition(reading) : undefined;
  const time = withTimetable(yaml, timePathOf(yaml), errors);
  return time || assets ? { time, assets } : undefined;
}

/** Where the manifest has a cron expression or the like, if it has one. */
export function timePathOf(yaml: YamlText): KeyPath | undefined {
  const value = yaml.dataAt(['schedule']) ?? null;
  if (value === null || Array.isArray(value)) return undefined;
  if (!(value instanceof Map) || isReference(value)) return ['schedule'];
  return value.get('time') == null ? undefined : ['schedule', 'time'];
}

/** The default version is only a guess, and Airflow 2 wouldn't import the DAG, so Airflow 3 has to be named. */
export function lacksStartDate({ schedule, airflow, catchup }: DagSettings, yaml: YamlText): boolean {
  if (!schedule?.time || yaml.dataAt(['start_date']) != null) return false;
  return airflow.major < 3 || yaml.dataAt(['airflow']) == null || catchup || schedule.time.kind === 'continuous';
}

function withTimetable(yaml: YamlText, path: KeyPath | undefined, errors: Diagnostic[]): TimeSchedule | undefined {
  const value = yaml.dataAt(['timetable']) ?? undefined;
  const at = yaml.valueAt(['timetable']);
  if (value instanceof Map && (value.has('$object') || value.has('$import'))) {
    errors.push(...valueProblems(yaml, ['timetable'], 'dag'));
    const message = "A class under 'timetable' has its own times. Give these to it as an argument, or remove them.";
    if (path) errors.push(diagnostic('invalid-value', yaml.valueAt(path), message));
    return { kind: 'custom', value };
  }
  const before = errors.length;
  const time = path && timeAt(yaml, path, value === 'trigger', errors);
  if (value === undefined) return time;
  if (typeof value !== 'string' || !TIMETABLES.includes(value)) {
    const advice = 'Use data_interval, trigger, or a class as { $object: company.timetables.Workdays }.';
    const name = typeof value === 'string' ? value : '';
    errors.push(
      misspelling('invalid-value', { name, ...at }, TIMETABLES, "This is no choice for 'timetable'.", advice),
    );
  } else if (errors.length === before && !(time && 'isTrigger' in time)) {
    const message = "'timetable' does nothing unless 'schedule' has a cron expression or an interval.";
    errors.push(diagnostic('ignored-setting', yaml.keyAt(['timetable']), message));
  }
  return time;
}

function timeAt(yaml: YamlText, path: KeyPath, isTrigger: boolean, errors: Diagnostic[]): TimeSchedule | undefined {
  const value = yaml.dataAt(path) ?? null;
  if (isReference(value)) {
    errors.push(...valueProblems(yaml, path, 'dag'));
    return { kind: 'reference', value, isTrigger };
  }
  const text = typeof value === 'string' ? value.trim() : '';
  if (text === '@once') return { kind: 'once' };
  if (text === '@continuous') return { kind: 'continuous' };
  const interval = parseInterval(text);
  if (!interval && isCron(text)) return { kind: 'cron', cron: cronFields(text), isTrigger };
  const years = interval && interval.months / 12 + interval.seconds / (365 * 86_400);
  if (interval && years && years <= MOST_YEARS) return { kind: 'interval', text, ...interval, isTrigger };

  const at = yaml.valueAt(path);
  const key = `'${String(path.at(-1))}'`;
  const meant = interval ? undefined : meantSchedule(text);
  const written = meant?.startsWith('@') && yaml.bareTextAt(path) !== undefined ? `"${meant}"` : meant;
  const advice = /^(none|manual)$/i.test(text)
    ? ' For manual runs only, remove the key.'
    : /:\/\//.test(text)
      ? ' An asset goes in a list.'
      : meant && ` Did you mean '${meant}'?`;
  const message = interval
    ? `${key} must be longer than zero, and at most ${MOST_YEARS} years.`
    : `${key} must be a five-field cron expression such as "0 6 * * *", a preset such as "@daily", or an interval such as 6h.${advice ?? ''}`;
  errors.push(diagnostic('invalid-value', at, message, written ? [replacement(`Use ${written}`, at, written)] : []));
  return undefined;
}

function topCondition(reading: AssetReading): AssetCondition | undefined {
  const { yaml, errors } = reading;
  const value = yaml.dataAt(['schedule']);
  if (!(value instanceof Map)) return listAt(reading, ['schedule'], 'all');
  if (formOf(value)) {
    const message =
      "A timetable's class goes under 'timetable', an asset's in a list, and an interval is written as 6h.";
    errors.push(diagnostic('invalid-value', yaml.valueAt(['schedule']), message));
    return undefined;
  }
  if (['table', 'uri', 'name'].some((key) => value.has(key)) && !KEYS.some((key) => value.has(key))) {
    return listAt(reading, ['schedule'], 'all');
  }
  return mappingAt(reading, ['schedule'], [...value.keys()], KEYS);
}

function mappingAt(reading: AssetReading, path: KeyPath, keys: string[], known: string[]): AssetCondition | undefined {
  const { yaml, errors } = reading;
  for (const name of keys.filter((key) => !known.includes(key))) {
    const at = { name, ...yaml.keyAt([...path, name]) };
    errors.push(
      misspelling('unknown-key', at, known, `Unknown key '${name}'.`, `The keys here are ${known.join(', ')}.`),
    );
  }
  const [key, second] = keys.filter((one) => LISTS.includes(one));
  if (second) {
    const message = `'${second}' can't stand beside '${key}'. Put one in the other's list.`;
    errors.push(diagnostic('invalid-value', yaml.keyAt([...path, second]), message));
  }
  return key === undefined ? undefined : listAt(reading, [...path, key], key === 'any' ? 'any' : 'all');
}

function listAt(reading: AssetReading, path: KeyPath, kind: 'all' | 'any'): AssetCondition | undefined {
  const { yaml, errors } = reading;
  const paths = itemPaths(yaml, path);
  if (!paths.length) errors.push(diagnostic('invalid-value', yaml.keyAt(path), 'This list needs at least one asset.'));
  const of = paths.flatMap((one) => {
    const item = yaml.dataAt(one);
    if (item instanceof Map && !formOf(item) && LISTS.some((key) => item.has(key))) {
      return mappingAt(reading, one, [...item.keys()], LISTS) ?? [];
    }
    return readAsset(reading, one, path.at(-1) === 'tables' && typeof item === 'string') ?? [];
  });
  // Airflow 2.7 takes only a plain list, so nothing is nested that needn't be.
  const flat = of.flatMap((one) => ('of' in one && (one.kind === kind || one.of.length === 1) ? one.of : [one]));
  const [only] = flat;
  if (flat.length > 1) return { kind, of: flat };
  return only && ('of' in only ? only : { kind: 'all', of: flat });
}
