// The whole manifest of a written DAG, as data.
import { listed } from '../../base';
import { needsSearchPath, type WrittenTask } from '../written';
import type { Context } from './context';
import { dagArgs, dagKeys, docOf, leaveSteeringReads, macrosOf, pluginMacros } from './dag-keys';
import { type Entry, hoistDefaults } from './defaults';
import { newFindings } from './findings';
import { flowLines } from './flow';
import { type Groups, groupsOf } from './groups';
import { type Keys, keysOf, unlessEmpty } from './keys';
import { mayTakeDefault, noteFiles, operatorTask } from './operator-task';
import { paramsOf } from './params';
import { settingsOf, taskSettings } from './settings';
import { runsScripts, sqlKind } from './sql-kind';
import { sqlTask } from './sql-task';
import { dataOf } from './values';
import { environmentsOf } from './variables';
import { xcomForms } from './xcoms';

const SQL_KEYS = ['conn_id', 'database', 'transaction', 'xcom'];

export function manifestKeys(context: Context, output: string | undefined): Keys {
  const { dag, findings, files, macros } = context;
  const subject = findings.dag;
  const head = dagKeys(context);
  leaveSteeringReads(context);
  if (dag.subclass)
    subject.leave(
      `The DAG is a ${dag.subclass}, and a generated one is a plain DAG. To keep the class, write a dag.py.j2 of your own.`,
    );
  for (const entry of [...macrosOf('macros', dag.macros, subject), ...pluginMacros(context)]) macros.set(...entry);
  const groups = groupsOf(context);
  const entries = taskEntries(context, groups);
  const others = entries.flatMap(({ task, keys }) => (keys.has('operator') ? task : []));
  for (const task of others) noteFiles(task, context);
  const searches = others.some((task) => needsSearchPath(dag, task));
  const defaults = hoistDefaults(entries, unsetValues(context));
  noteIdleDefaults(context);
  const params = paramsOf(dag.params, subject);
  const labels = dag.edges.flatMap(({ from, to, label }): [string, ReturnType<typeof dataOf>][] =>
    label == null ? [] : [[`${from} >> ${to}`, dataOf(label, { name: `The label of ${from} >> ${to}`, subject })]],
  );
  const ids = dag.tasks.map(({ id }) => id);
  return keysOf([
    ...head,
    ['discover', false],
    ['data_edges', false],
    ['typed_params', params.size || dag.tasks.some((task) => task.params.length) ? false : undefined],
    ['search_path', unlessEmpty(files.searchPath)],
    ['output', output],
    ['dag_args', unlessEmpty(dagArgs(context, searches))],
    ['params', unlessEmpty(params)],
    ['macros', unlessEmpty(macros)],
    ['filters', unlessEmpty(macrosOf('filters', dag.filters, subject))],
    ['defaults', unlessEmpty(defaults)],
    ['groups', unlessEmpty(groups.keys)],
    ['tasks', unlessEmpty(keysOf(entries.map(({ task, keys }) => [task.id, keys])))],
    ['flow', unlessEmpty(flowLines(ids, dag.edges, groups.forFlow))],
    ['edge_labels', unlessEmpty(keysOf(labels))],
    ['environments', environmentsOf(dag)],
    ['doc', docOf(dag.args.doc_md, subject)],
  ]);
}

function taskEntries(context: Context, { groupKey }: Groups): (Entry & { task: WrittenTask })[] {
  const { dag, exported, findings, renderingsOf } = context;
  const kinds = new Map<WrittenTask, Keys>();
  for (const task of dag.tasks) {
    const kind = task.sql && sqlKind(task, task.sql, renderingsOf(task.id), exported.airflow);
    if (kind && 'keys' in kind) kinds.set(task, kind.keys);
    else if (kind)
      findings.task(task.id).note(`it keeps its operator, and runs only in Airflow, since ${kind.whyNot}.`);
  }
  const xcomOf = xcomForms(context, (task) => kinds.has(task));

  return dag.tasks.map((task) => {
    const kind = kinds.get(task);
    const sql = kind && task.sql;
    const own = sql
      ? {
          keys: keysOf([
            ...sqlTask(task, sql, context),
            ...kind,
            ['xcom', runsScripts(sql) ? xcomOf(task) : undefined],
          ]),
          args: [],
        }
      : operatorTask(task, context);
    const settings = taskSettings(task, context);
    const keys = keysOf([
      ...own.keys,
      ['group', groupKey(task.id, task.group)],
      ...settings.keys,
      ['args', keysOf([...own.args, ...settings.args])],
    ]);
    const takes = (name: string): boolean | undefined => {
      if (!SQL_KEYS.includes(name)) return true;
      // One SELECT reads the same in a transaction, and Airflow's checks have no XCom to pull.
      if (sql) return runsScripts(sql) || name === 'conn_id' || name === 'database';
      return mayTakeDefault(task, name) ? undefined : false;
    };
    return { task, keys, takes };
  });
}

/** What a task must say to do without a default. */
function unsetValues({ exported }: Context): { keys: Keys; args: Keys } {
  const { keys, args } = settingsOf(exported.taskDefaults, newFindings(0).dag);
  for (const name of ['doc_md', 'start_date', 'end_date']) args.delete(name);
  return { keys: keys.set('conn_id', 'mssql_default').set('transaction', false), args };
}

/** Such as a misspelt `retry`, which Airflow passes over. */
function noteIdleDefaults({ dag, exported, findings }: Context): void {
  const taken = new Set(dag.tasks.flatMap(({ args, sql }) => Object.keys({ ...args, ...sql?.args })));
  const idle = Object.keys(dag.defaultArgs).filter(
    (name) =>
      !taken.has(name) && !(name in exported.taskDefaults) && !['start_date', 'end_date', 'params'].includes(name),
  );
  if (idle.length)
    findings.dag.note(`No task takes ${listed(idle, 'or', 0)} of default_args, so the manifest has none.`);
}
