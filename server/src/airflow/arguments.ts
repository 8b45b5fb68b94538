// The manifest's settings as arguments of DAG and of its operators.
import type { Param, Pipeline, Task, TaskSettings } from '../pipeline';
import { type Code, call, type Entries, flat, list, literal, optionalDict, string } from './python';

/** Airflow 2 wants a start date even with no schedule, and runs no task for a logical date before it. */
const NO_START_DATE = '1970-01-01T00:00:00';

export function dagArguments({ dagId, settings, params }: Pipeline): Entries {
  const timezone = string(settings.timezone);
  const start = (settings.startDate ?? NO_START_DATE).split(/\D/).map(Number);
  while (start.length > 3 && start.at(-1) === 0) start.pop();
  const timetable = (cron: string) => call('CronDataIntervalTimetable', [string(cron)], [['timezone', timezone]]);
  return [
    ['dag_id', string(dagId)],
    ['description', optional(settings.description, string)],
    ['schedule', optional(settings.schedule, timetable) ?? 'None'],
    ['start_date', call('pendulum.datetime', start.map(String), [['tz', timezone]])],
    ['catchup', literal(settings.catchup)],
    ['max_active_runs', optional(settings.maxActiveRuns, String)],
    ['tags', settings.tags.length > 0 ? literal(settings.tags) : undefined],
    ['params', paramsDict(params)],
    ['default_args', optionalDict(differences(settings.defaults, { triggerRule: 'all_success' }))],
  ];
}

/** `pulled`: another task pulls this one's XCom. */
export function taskArguments(pipeline: Pipeline, task: Task, pulled: boolean): Entries {
  return [
    ['task_id', string(task.name)],
    ['file', string(task.scriptPath)],
    ...differences(task.settings, pipeline.settings.defaults),
    ['params', paramsDict(task.params)],
    ['whole_xcom', pulled ? 'True' : undefined],
  ];
}

function differences(settings: TaskSettings, inherited: Partial<TaskSettings>): Entries {
  const before = new Map(settingEntries(inherited).map(([name, value]) => [name, flat(value ?? 'None')]));
  return settingEntries(settings)
    .map(([name, value]): [string, Code] => [name, value ?? 'None'])
    .filter(([name, value]) => flat(value) !== before.get(name));
}

function settingEntries(settings: Partial<TaskSettings>): Entries {
  return [
    ['conn_id', optional(settings.connId, string)],
    ['database', optional(settings.database, string)],
    ['trigger_rule', optional(settings.triggerRule, string)],
    ['retries', optional(settings.retries, String)],
    ['retry_delay', optional(settings.retryDelay, timedelta)],
    ['execution_timeout', optional(settings.executionTimeout, timedelta)],
    ['owner', optional(settings.owner, string)],
    ['email', optional(settings.email, (addresses) => list(addresses.map(string)))],
    ['email_on_failure', optional(settings.emailOnFailure, literal)],
    ['email_on_retry', optional(settings.emailOnRetry, literal)],
    ['depends_on_past', optional(settings.dependsOnPast, literal)],
    ['doc_md', optional(settings.doc, string)],
  ];
}

function paramsDict(params: Map<string, Param>): Code | undefined {
  return optionalDict([...params.values()].map((param) => [param.name, paramValue(param)]));
}

function paramValue(param: Param): Code {
  const value = optional(param.default, literal);
  if (value && param.keywords.size === 0) return value;
  const keywords: Entries = [...param.keywords].map(([name, keyword]) => [name, literal(keyword)]);
  return call('Param', value ? [value] : [], keywords);
}

function timedelta(seconds: number): Code {
  const units = Object.entries({ days: 86_400, hours: 3600, minutes: 60 });
  const [unit, size] = units.find(([, size]) => seconds >= size && seconds % size === 0) ?? ['seconds', 1];
  return call('timedelta', [], [[unit, String(seconds / size)]]);
}

function optional<Value>(value: Value | undefined, write: (value: Value) => Code): Code | undefined {
  return value === undefined ? undefined : write(value);
}
