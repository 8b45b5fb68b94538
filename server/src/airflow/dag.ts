// Writes the DAG file: gives its templates `dag`, `task` and `py`. docs/house-style.md lists what they hold.
import type { Data, Value } from '../jinja';
import { Dict, fromData } from '../jinja/values/collections';
import { kindOf, type Pipeline, sendsSql, type Task, upstreamIds } from '../pipeline';
import { PYTHON_KEYWORDS } from '../pipeline/kind-schema';
import { pulledTasks } from '../pipeline/pulled';
import { dagArguments, type TaskCall, taskCall } from './arguments';
import { dagDoc, writtenTables } from './doc';
import { freeNames, importStatement, importsFor } from './imports';
import { type Fields, objectOf } from './lazy-object';
import { type Block, type GroupBlock, outline } from './outline';
import { CodeValue, codeDict, PY } from './py';
import { type Code, call, finished, longString, string } from './python';
import type { Scripts } from './scripts';
import type { Style } from './style';
import { edgeStatement, variableNames } from './variables';

export const OPERATOR_MODULE = 'sqldag_airflow_v1';

/** What a DAG may import from that module, in isort's order. */
const OURS = `DAG CronDataIntervalTimetable Param ParamBranchOperator SqlBranchOperator SqlCheckOperator SqlOperator
  TaskGroup extended variable`.split(/\s+/);
/** What else the file uses, and the letters that linters take for digits. */
const RESERVED = 'INCLUDES Path dag float pendulum str sys timedelta upstream I O l'.split(' ');

export function dagSource(pipeline: Pipeline, scripts: Scripts, style: Style): string {
  const { dagId, settings } = pipeline;
  const { top, order } = outline(pipeline);
  const freeName = freeNames([...PYTHON_KEYWORDS, ...OURS, ...RESERVED, ...style.addedWords]);
  const variables = variableNames(pipeline, top, freeName);
  const imports = importsFor(freeName);
  const pulled = pulledTasks(pipeline);
  const calls = new Map(
    order.map((task) => [task, taskCall(pipeline, task, scripts, pulled.has(task.id), imports)] as const),
  );
  const ownArguments = dagArguments(pipeline);
  const callees = calleesOf([{ operator: 'DAG', keywords: ownArguments }, ...calls.values()]);
  if (pipeline.groups.size > 0) callees.add('TaskGroup');
  const tables = writtenTables(pipeline);
  const depthOf = (group?: string): number => (group ? 1 + depthOf(pipeline.groups.get(group)?.parent) : 1);
  // Between two large groups this is large too, so only a template that asks pays for it.
  let upstream: Map<string, string[]> | undefined;
  const upstreamOf = (id: string): string[] => {
    upstream ??= upstreamIds(pipeline);
    return upstream.get(id) ?? [];
  };

  const contents = <Self>(blockOf: (self: Self) => Block, depth: (self: Self) => number): Fields<Self> => ({
    members: (self) => blockOf(self).members.map((member) => ('members' in member ? group(member) : task(member))),
    edges: (self) => blockOf(self).chains.map((chain) => edgeStatement(chain, variables, depth(self))),
  });
  const task: (self: Task) => Value = objectOf<Task>('task', {
    is_group: () => false,
    id: ({ id }) => id,
    name: ({ name }) => name,
    group: (self) => self.group,
    variable: ({ id }) => variables.get(id),
    depth: (self) => BigInt(depthOf(self.group)),
    kind: kindOf,
    operator: (self) => calls.get(self)?.operator,
    arguments: (self) => codeDict(calls.get(self)?.keywords ?? []),
    code: (self) => style.render('task', names(['task', task(self)])),
    file: (self) => (sendsSql(self) ? scripts.fileOf(self) : undefined),
    sql: (self) => (sendsSql(self) ? scripts.texts.get(self.scriptPath) : undefined),
    upstream: ({ id }) => upstreamOf(id),
    conn_id: (self) => self.settings.connId,
    database: (self) => self.settings.database,
    trigger_rule: (self) => self.settings.triggerRule,
    retries: (self) => integer(self.settings.retries),
    retry_delay: (self) => integer(self.settings.retryDelay),
    execution_timeout: (self) => integer(self.settings.executionTimeout),
    owner: (self) => self.settings.owner,
    doc: (self) => self.settings.doc,
  });
  const group: (self: GroupBlock) => Value = objectOf<GroupBlock>('group', {
    is_group: () => true,
    id: (self) => self.group.id,
    name: (self) => self.group.name,
    variable: (self) => variables.get(self.group.id),
    depth: (self) => BigInt(depthOf(self.group.parent)),
    arguments: ({ group: { tooltip } }) => codeDict([['tooltip', tooltip ? string(tooltip) : undefined]]),
    ...contents<GroupBlock>(
      (self) => self,
      (self) => depthOf(self.group.id),
    ),
  });
  const dag = objectOf<null>('dag', {
    id: () => dagId,
    description: () => settings.description,
    doc: () => dagDoc(pipeline, tables),
    schedule: () => settings.schedule,
    timezone: () => settings.timezone,
    start_date: () => settings.startDate,
    catchup: () => settings.catchup,
    max_active_runs: () => integer(settings.maxActiveRuns),
    tags: () => [...settings.tags],
    params: () => new Dict([...pipeline.params].map(([name, param]) => [name, fromData(param.default ?? null)])),
    tables: () => tables.map(({ name, connId, tasks }) => dictOf({ name, conn_id: connId, tasks })),
    tasks: () => order.map(task),
    arguments: () => codeDict(ownArguments),
    includes: () => new Dict([...scripts.includes].map(([path, text]) => [path, new CodeValue(longString(text))])),
    callees: () => [...callees].sort(),
    operators_import: () =>
      importStatement(
        OPERATOR_MODULE,
        OURS.filter((name) => callees.has(name)),
      ),
    other_imports: imports.statements,
    has_lone_group: () => hasLoneGroup(top),
    ...contents(
      () => top,
      () => 1,
    ),
  })(null);
  const names = (...more: [string, Value][]) => new Map([['dag', dag], ['py', PY], ...more]);
  return finished(style.render('dag', names()));
}

function dictOf(fields: Record<string, Data>): Value {
  return fromData(new Map(Object.entries(fields)));
}

function integer(value: number | undefined): bigint | undefined {
  return value === undefined ? undefined : BigInt(value);
}

/** Ruff would have its `with` joined to the one around it. */
function hasLoneGroup({ members }: Block): boolean {
  return members.some((member) => 'members' in member && (members.length === 1 || hasLoneGroup(member)));
}

function calleesOf(calls: TaskCall[]): Set<string> {
  const callees = new Set<string>();
  const collect = (code: Code): void => {
    if (typeof code === 'string') return;
    const callee = /(\w+)\((?:\w+\)\()?$/.exec(code.open)?.[1];
    if (callee) callees.add(callee);
    code.items.forEach(collect);
  };
  for (const { operator, keywords } of calls) collect(call(operator, [], keywords));
  return callees;
}
