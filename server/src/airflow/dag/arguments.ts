// The manifest's settings as arguments of DAG and of its operators.

import { type DataCheck, type Param, rulesOf, type TaskSettings } from '../../config';
import type { Data } from '../../jinja';
import { type Group, type Pipeline, sendsSql, type Task } from '../../project';
import type { Imports } from './imports';
import { macroArguments, parameterArguments } from './macros';
import { call, type Entries, flat, literal, longString, optionalDict, type PythonCode, string } from './python';
import { assetArguments, scheduleArguments } from './schedule';
import type { Scripts } from './scripts';
import { dataCode, timedelta, valueCode } from './values';

export function dagArguments({ dagId, settings, params }: Pipeline, imports: Imports): Entries {
  return [
    ['dag_id', string(dagId)],
    ['description', optional(settings.description, string)],
    ...scheduleArguments(settings, imports),
    ['catchup', literal(settings.catchup)],
    ['max_active_runs', optional(settings.maxActiveRuns, String)],
    ['tags', settings.tags.length > 0 ? literal(settings.tags) : undefined],
    ['params', paramsDict(params)],
    ...macroArguments(settings, imports),
    ...[...settings.dagArgs].map(([name, value]): Entries[number] => [name, valueCode(value, imports)]),
    ['default_args', optionalDict(differences(settings.defaults, { triggerRule: 'all_success' }))],
  ];
}

/** `pulled`: another task pulls this one's XCom. `taskNamed` gives the variable of a task that an `$output` names. */
export function taskCall(
  pipeline: Pipeline,
  task: Task,
  scripts: Scripts,
  pulled: boolean,
  imports: Imports,
  taskNamed: (name: string) => string,
) {
  const [operator, own] = operatorOf(task, imports);
  const { failureThreshold } = task.settings;
  const { expansion } = task;
  const isForSql = ([name]: Entries[number]): boolean =>
    ['conn_id', 'database', 'transaction', 'xcom', 'dateformat'].includes(name);
  const script = sendsSql(task) ? scriptArguments(task, scripts) : [];
  const keywords: Entries = [
    ['task_id', string(task.name)],
    ...(scripts.inline ? [] : script),
    ...own,
    ...differences(task.settings, pipeline.settings.defaults).filter((entry) => sendsSql(task) || !isForSql(entry)),
    ['failure_threshold', failureThreshold ? String(failureThreshold) : undefined],
    ['params', paramsDict(task.params)],
    ...parameterArguments(pipeline, task),
    ...assetArguments(pipeline, task, imports),
    ['whole_xcom', pulled && sendsSql(task) ? 'True' : undefined],
    ...[...(task.args ?? [])].map(([name, value]): Entries[number] => [name, valueCode(value, imports, taskNamed)]),
    ...(expansion ? [[expansion.method, valueCode(expansion.over, imports, taskNamed)] as Entries[number]] : []),
    // After the SQL, a setting would be overlooked.
    ...(scripts.inline ? script : []),
  ];
  return { operator: expansion ? `mapped(${operator})` : operator, keywords };
}

export function groupCall({ tooltip, prefix, args }: Group, imports: Imports) {
  const keywords: Entries = [
    ['tooltip', tooltip ? string(tooltip) : undefined],
    ['prefix_group_id', prefix ? undefined : 'False'],
    ...[...(args ?? [])].map(([name, value]): Entries[number] => [name, valueCode(value, imports)]),
  ];
  return { operator: 'TaskGroup', keywords };
}

function scriptArguments(task: Task, { inline, texts, shared, loadedBy, nameOf }: Scripts): Entries {
  const script = nameOf(task);
  if (!inline) return [['file', string(script)]];
  const textOf = (path: string): PythonCode => {
    const text = texts.get(path) ?? '';
    return text.includes('\n') ? longString(text) : string(text);
  };
  const { own, usesShared } = loadedBy(task);
  const ownDict = optionalDict(own.map((path) => [path, textOf(path)]));
  const withShared =
    typeof ownDict === 'object' ? { open: '{', items: ['**INCLUDES', ...ownDict.items], close: '}' } : 'INCLUDES';
  return [
    ['includes', usesShared ? withShared : ownDict],
    ['sql', shared.has(script) ? `INCLUDES[${string(script)}]` : textOf(script)],
  ];
}

function operatorOf({ operator, check, branch, args, settings }: Task, imports: Imports): [string, Entries] {
  if (operator) {
    // Airflow 3 warns when an operator is made with `email`, so ours set it afterwards.
    const isExtended =
      settings.failureThreshold || settings.email || settings.references?.email || (args && hasVariable(args));
    return [isExtended ? `extended(${imports.nameOf(operator)})` : imports.nameOf(operator), []];
  }
  if (check) return ['SqlCheckOperator', [['check', checkDict(check)]]];
  if (!branch) return ['SqlOperator', []];
  const { param, cases } = branch;
  if (param === undefined)
    return ['SqlBranchOperator', [...cases].map(([value, ids]) => [`if_${value}`, literal(ids)])];
  return [
    'ParamBranchOperator',
    [
      ['param', string(param)],
      ['cases', literal(cases)],
    ],
  ];
}

function checkDict(check: DataCheck): PythonCode | undefined {
  const write = (value: Data | { column: number }): PythonCode =>
    typeof value === 'object' && value && 'column' in value ? `{"column": ${value.column}}` : literal(value);
  return optionalDict(Object.entries(check).map(([key, value]) => [key, optional(value, write)]));
}

function hasVariable(value: Data): boolean {
  if (value instanceof Map) return value.has('$variable') || [...value.values()].some(hasVariable);
  return Array.isArray(value) && value.some(hasVariable);
}

function differences(settings: TaskSettings, inherited: Partial<TaskSettings>): Entries {
  const before = new Map(settingEntries(inherited).map(([name, value]) => [name, flat(value ?? 'None')]));
  return settingEntries(settings)
    .map(([name, value]): [string, PythonCode] => [name, value ?? 'None'])
    .filter(([name, value]) => flat(value) !== before.get(name));
}

function settingEntries(settings: Partial<TaskSettings>): Entries {
  const { conn_id, retries, owner, email } = settings.references ?? {};
  return [
    ['conn_id', optional(conn_id, dataCode) ?? optional(settings.connId, string)],
    ['database', optional(settings.database, string)],
    ['transaction', optional(settings.transaction, literal)],
    ['xcom', optional(settings.xcom, string)],
    ['dateformat', optional(settings.dateFormat, string)],
    ['trigger_rule', optional(settings.triggerRule, string)],
    ['retries', optional(retries, dataCode) ?? optional(settings.retries, String)],
    ['retry_delay', optional(settings.retryDelay, timedelta)],
    ['execution_timeout', optional(settings.executionTimeout, timedelta)],
    ['owner', optional(owner, dataCode) ?? optional(settings.owner, string)],
    ['email', optional(email ?? settings.email, dataCode)],
    ['email_on_failure', optional(settings.emailOnFailure, literal)],
    ['email_on_retry', optional(settings.emailOnRetry, literal)],
    ['depends_on_past', optional(settings.dependsOnPast, literal)],
    ['doc_md', optional(settings.doc, string)],
  ];
}

function paramsDict(params: Map<string, Param>): PythonCode | undefined {
  return optionalDict([...params.values()].map((param) => [param.name, paramValue(param)]));
}

/** Always a `Param`: Airflow would check a task's plain value by the rules of the DAG's param of that name. */
function paramValue(param: Param): PythonCode {
  const value = optional(param.reference, dataCode) ?? optional(param.default, literal);
  const keywords: Entries = [...rulesOf(param)].map(([name, keyword]) => [name, literal(keyword)]);
  return call('Param', value ? [value] : [], keywords);
}

function optional<Value>(value: Value | undefined, write: (value: Value) => PythonCode): PythonCode | undefined {
  return value === undefined ? undefined : write(value);
}
