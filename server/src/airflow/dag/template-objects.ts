// The objects `dag` and `task` of house templates, and the manifest's settings as their plain fields.

import { memoized } from '../../base';
import type { AssetCondition, Param, TimeSchedule } from '../../config';
import { type Data, type Definitions, Dict, Facade, Members, type Value } from '../../jinja';
import { kindOf, type Pipeline, type Task } from '../../project';
import { ReferenceValue } from './template-functions';
import { dataCode } from './values';

/** A field that is undefined reads as None. */
type TemplateFields<Self> = Record<string, (self: Self) => Value | undefined>;

export const DAG_SETTINGS: TemplateFields<Pipeline> = {
  id: ({ dagId }) => dagId,
  description: ({ settings }) => settings.description,
  schedule: ({ settings }) => scheduleText(settings.schedule?.time),
  timetable: ({ settings }) => timetableName(settings.schedule?.time),
  assets: ({ settings }) => settings.schedule?.assets && assetValue(settings.schedule.assets),
  timezone: ({ settings }) => settings.timezone,
  start_date: ({ settings }) => settings.startDate,
  end_date: ({ settings }) => settings.endDate,
  args: ({ settings }) => valueFrom(settings.dagArgs),
  catchup: ({ settings }) => settings.catchup,
  max_active_runs: ({ settings }) => integer(settings.maxActiveRuns),
  tags: ({ settings }) => valueFrom(settings.tags),
  params: ({ params }) => defaultsOf(params),
};

export const TASK_SETTINGS: TemplateFields<Task> = {
  id: ({ id }) => id,
  name: ({ name }) => name,
  group: ({ group }) => group,
  kind: kindOf,
  params: ({ params }) => defaultsOf(params),
  check: ({ check }) => valueFrom(check),
  branch: ({ branch }) => valueFrom(branch && { param: branch.param, cases: branch.cases }),
  args: ({ args }) => valueFrom(args ?? {}),
  inlets: ({ assets }) => assets?.inlets.map(({ asset }) => assetValue(asset)) ?? [],
  conn_id: ({ settings }) => read(settings.references?.conn_id) ?? settings.connId,
  database: ({ settings }) => settings.database,
  transaction: ({ settings }) => settings.transaction ?? false,
  xcom: ({ settings }) => settings.xcom ?? 'dicts',
  dateformat: ({ settings }) => settings.dateFormat,
  trigger_rule: ({ settings }) => settings.triggerRule,
  retries: ({ settings }) => read(settings.references?.retries) ?? integer(settings.retries),
  retry_delay: ({ settings }) => integer(settings.retryDelay),
  execution_timeout: ({ settings }) => integer(settings.executionTimeout),
  failure_threshold: ({ settings }) => integer(settings.failureThreshold),
  owner: ({ settings }) => read(settings.references?.owner) ?? settings.owner,
  email: ({ settings }) => read(settings.references?.email) ?? valueFrom(settings.email ?? []),
  doc: ({ settings }) => settings.doc,
};

/** Makes objects for templates, each field of which is worked out when it is first read. */
export function objectOf<Self>(typeName: string, fields: TemplateFields<Self>): (self: Self) => Value {
  const definitions: Definitions<(name: string) => Value> = {};
  for (const name of Object.keys(fields)) definitions[name] = ['', (read) => read(name)];
  const members = new Members(definitions);
  const reader = (self: Self) => memoized((name: string) => fields[name]?.(self) ?? null);
  return (self) => new Facade(typeName, members, reader(self));
}

/** A copy, since a template may change it. */
export function valueFrom(data: object | string | bigint | number | boolean | null | undefined): Value {
  if (typeof data !== 'object' || data === null) return data ?? null;
  if (Array.isArray(data)) return data.map(valueFrom);
  const entries = data instanceof Map ? [...data] : Object.entries(data);
  return new Dict(entries.map(([key, item]) => [key, valueFrom(item)]));
}

function scheduleText(time: TimeSchedule | undefined): Value | undefined {
  if (time?.kind === 'cron') return time.cron;
  if (time?.kind === 'interval') return time.text;
  if (time?.kind === 'reference') return read(time.value);
  return time && time.kind !== 'custom' ? `@${time.kind}` : undefined;
}

function timetableName(time: TimeSchedule | undefined): Value | undefined {
  if (time?.kind === 'custom') return valueFrom(time.value);
  return time && 'isTrigger' in time ? (time.isTrigger ? 'trigger' : 'data_interval') : undefined;
}

/** As the manifest would have it, but that a table is its URI. */
export function assetValue(asset: AssetCondition): Value {
  if ('of' in asset) return new Dict([[asset.kind, asset.of.map(assetValue)]]);
  if (asset.kind === 'custom') return valueFrom(asset.value);
  return asset.kind === 'uri' ? asset.uri : valueFrom({ name: asset.name });
}

function defaultsOf(params: Map<string, Param>): Value {
  return new Dict([...params].map(([name, param]) => [name, read(param.reference) ?? valueFrom(param.default)]));
}

function read(reference: Data | undefined): Value | undefined {
  return reference === undefined ? undefined : new ReferenceValue(dataCode(reference));
}

function integer(value: number | undefined): bigint | undefined {
  return value === undefined ? undefined : BigInt(value);
}
