// The JSON that `--context` takes.

import { closestName } from '../base';
import { parseLogicalDate } from '../config';
import { type Data, dataToJson, parseData, type TemplateContext } from '../jinja';
import type { ContextFile, RunContext } from './run-context';

type Mapping = Map<string, Data>;

const DATE_KEYS = ['data_interval_start', 'data_interval_end', 'start_date'];
const KEYS = [
  ...['about', 'dag_id', 'task_id', 'owner', 'run_id', 'run_type', 'try_number', 'logical_date', ...DATE_KEYS],
  ...['prev_success', 'params', 'conf', 'variables', 'xcoms'],
];

/** Throws an Error that names what is wrong. `base` gives the run id if the file has none. */
export function parseContextFile(json: string, base: RunContext): ContextFile {
  const file = mapping(parseData(json), 'The context', KEYS);
  const previous = mapping(file.get('prev_success'), "'prev_success'", [...DATE_KEYS, 'end_date']);
  const tryNumber = file.get('try_number') ?? 1n;
  if (typeof tryNumber !== 'bigint') throw new Error("'try_number' must be a whole number");
  const entries = (key: string): [string, Data][] => [...mapping(file.get(key), `'${key}'`)];
  const given: Partial<TemplateContext> = {
    dagId: text(file, 'dag_id'),
    taskId: text(file, 'task_id'),
    owner: text(file, 'owner'),
    runType: text(file, 'run_type'),
    tryNumber: Number(tryNumber),
    logicalDate: date(file, 'logical_date'),
    ...interval(file),
    prevSuccess: { ...interval(previous), endDate: date(previous, 'end_date') },
    params: new Map(entries('params')),
    conf: new Map(entries('conf')),
    variables: new Map(
      entries('variables').map(([name, value]) => [name, typeof value === 'string' ? value : dataToJson(value)]),
    ),
    xcoms: new Map(entries('xcoms').map(([task, values]) => [task, mapping(values, `The XComs of '${task}'`)])),
  };
  return {
    environment: base.environment,
    runId: text(file, 'run_id') ?? base.runId,
    logicalDate: given.logicalDate ?? '',
    params: {},
    variables: {},
    xcoms: {},
    given: Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
  };
}

function interval(from: Mapping): Pick<TemplateContext, 'dataIntervalStart' | 'dataIntervalEnd' | 'startDate'> {
  const [dataIntervalStart, dataIntervalEnd, startDate] = DATE_KEYS.map((key) => date(from, key));
  return { dataIntervalStart, dataIntervalEnd, startDate };
}

function mapping(value: Data | undefined, subject: string, keys?: string[]): Mapping {
  if (value === undefined || value === null) return new Map();
  if (!(value instanceof Map)) throw new Error(`${subject} must be a JSON object`);
  const unknown = keys && [...value.keys()].find((key) => !keys.includes(key));
  if (!keys || unknown === undefined) return value;
  const nearest = closestName(unknown, keys);
  throw new Error(
    `Unknown key '${unknown}'; ${nearest ? `the nearest is '${nearest}'` : `the keys are ${keys.join(', ')}`}`,
  );
}

function text(from: Mapping, key: string): string | undefined {
  const value = from.get(key) ?? undefined;
  if (value === undefined || typeof value === 'string') return value;
  throw new Error(`'${key}' must be text`);
}

function date(from: Mapping, key: string): string | undefined {
  const written = text(from, key);
  const value = written && parseLogicalDate(written);
  if (written !== undefined && !value) throw new Error(`'${key}' must be a date such as 2025-01-31T06:00:00+00:00`);
  return value;
}
