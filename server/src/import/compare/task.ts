// Compares a task with the written one of the same id.
import { listed } from '../../base';
import { outletsOf } from '../../graph';
import { sendsSql, type Task } from '../../project';
import type { Arguments, Value, WrittenTask } from '../written';
import { compareParams } from './params';
import type { Report } from './report';
import { assetValue } from './schedule';
import type { Sides } from './sides';
import { compareSqlTask, counterpartOf } from './sql-task';
import { argumentsOf, asValue, listOf, shown, timedelta } from './values';
import { inAnyOrder, judge, judgeCode, type Verdict } from './verdict';

export function compareTask(sides: Sides, task: Task, written: WrittenTask, report: Report): void {
  const { pipeline, exported, dag } = sides;
  const isSetting = ([name]: [string, unknown]) => Object.hasOwn(exported.taskDefaults, name);
  const given = Object.entries(argumentsOf(task.args));
  const ours = { ...settingsOf(sides, task), ...Object.fromEntries(given.filter(isSetting)) };
  if (ours.wait_for_downstream === true) ours.depends_on_past = true;
  const defaults = { ...exported.taskDefaults, start_date: dag.startDate, end_date: dag.endDate };
  report.value('group', task.group ?? null, written.group ?? null);
  report.values('', ours, { ...written.settings, ...roleOf(written) }, { ...defaults, ...NO_ROLE }, judgeSetting);
  compareParams([task.params, pipeline.params], [written.params, dag.params], report);

  const args = Object.fromEntries(given.filter((entry) => !isSetting(entry)));
  if (task.operator) compareOperator(sides, task, task.operator, args, written, report);
  else compareOurs(sides, task, args, written, report);
}

function compareOurs(sides: Sides, task: Task, args: Arguments, written: WrittenTask, report: Report): void {
  report.values('', args, {});
  const operator = written.sql?.operator.replace('MsSql', 'SQLExecuteQuery');
  if (!written.sql || operator !== counterpartOf(task)) {
    const ourKind = sendsSql(task) && !task.check && !task.branch ? 'a SQL task' : counterpartOf(task);
    report.differs('operator', ourKind, shown(written.class));
  } else if (written.mapped) report.differs(written.mapped.by, null, shown(written.mapped.over));
  else compareSqlTask(sides, task, written, written.sql, report);
}

/** Airflow takes one callback or a list, and it strips nothing from a doc, though no reader sees that. */
export function judgeSetting(ours: Value | undefined, theirs: Value | undefined, name: string): Verdict {
  if (name.endsWith('_callback')) {
    const [a, b] = [listOf(ours), listOf(theirs)];
    return judge(a.length ? a : undefined, b.length ? b : undefined);
  }
  if (['inlets', 'outlets', 'tags'].includes(name)) return inAnyOrder(listOf(ours), listOf(theirs));
  const read = (value: Value | undefined): Value | undefined => {
    if (name === 'email' && typeof value === 'string') return value.split(/[,;]/).flatMap((it) => it.trim() || []);
    if (name === 'email' && value === null) return [];
    if (name.endsWith('retry_delay') && typeof value === 'number') return timedelta(value);
    return /^(doc_md|description)$/.test(name) && typeof value === 'string' ? value.trim() || null : value;
  };
  return judge(read(ours), read(theirs), { isData: name === 'email' });
}

const NO_ROLE: Arguments = { setup: false, teardown: false, on_failure_fail_dagrun: false, failure_threshold: null };

function roleOf({ setup, teardown }: WrittenTask): Arguments {
  return { setup: !!setup, teardown: !!teardown, on_failure_fail_dagrun: !!teardown?.failsRun };
}

function settingsOf({ pipeline }: Sides, task: Task): Arguments {
  const { settings, assets } = task;
  const { conn_id: _, ...references } = settings.references ?? {};
  const duration = (seconds: number | undefined) => (seconds === undefined ? undefined : timedelta(seconds));
  const outlets = outletsOf(pipeline, task).map((it) =>
    it.kind === 'name' ? { kind: 'uri' as const, uri: it.name } : it,
  );
  const all: Record<string, Value | undefined> = {
    trigger_rule: settings.role === 'teardown' ? 'all_done_setup_success' : settings.triggerRule,
    retries: settings.retries,
    retry_delay: duration(settings.retryDelay),
    execution_timeout: duration(settings.executionTimeout),
    failure_threshold: settings.failureThreshold || undefined,
    owner: settings.owner,
    email: settings.email,
    email_on_failure: settings.emailOnFailure,
    email_on_retry: settings.emailOnRetry,
    depends_on_past: settings.dependsOnPast,
    doc_md: settings.doc,
    setup: settings.role === 'setup',
    teardown: settings.role === 'teardown',
    on_failure_fail_dagrun: settings.failsRun,
    inlets: assets?.inlets.map(({ asset }) => assetValue(asset)),
    outlets: outlets.map(assetValue),
    ...argumentsOf(Object.entries(references)),
  };
  return Object.fromEntries(Object.entries(all).filter((entry): entry is [string, Value] => entry[1] !== undefined));
}

/** As `@task` gives them to its operator. */
const NO_ARGUMENTS: Arguments = { op_args: [], op_kwargs: { type: 'dict', items: [] } };

function compareOperator(sides: Sides, task: Task, path: string, own: Arguments, written: WrittenTask, report: Report) {
  const code = { type: 'import', path } as const;
  const verdict = judgeCode(code, written.class);
  report.value('operator', code, written.class, verdict);
  if (!verdict) return;
  const isRendered = (name: string) => written.templateFields.includes(name);
  report.values('', { ...inheritedBy(sides, written), ...own }, written.args, NO_ARGUMENTS, (a, b, name) =>
    isRendered(name) ? sides.judgeTemplates(a, b, [false, false], name === 'op_args') : judge(a, b),
  );
  if (written.replaced?.length)
    report.cannotCompare('operator', `The DAG gives this task its own ${listed(written.replaced)} after making it.`);

  const { mapped, decorator } = written;
  const { expansion } = task;
  if (mapped && decorator && !expansion)
    report.cannotCompare(mapped.by, `It is a mapped ${decorator}, which no manifest can state.`);
  else {
    const over = (by?: string, value?: Value) => (by && value !== undefined ? { [by]: value } : {});
    report.values('', over(expansion?.method, expansion && asValue(expansion.over)), over(mapped?.by, mapped?.over));
  }
}

/** What the generated DAG has in `default_args` for its SQL tasks reaches any operator with an argument of that name. */
function inheritedBy({ pipeline }: Sides, { takes = [], args }: WrittenTask): Arguments {
  const { connId, database, references } = pipeline.settings.defaults;
  const all = Object.entries({ conn_id: references?.conn_id ?? connId, database });
  return argumentsOf(
    all.flatMap(([name, data]) => (data !== undefined && (takes.includes(name) || name in args) ? [[name, data]] : [])),
  );
}
