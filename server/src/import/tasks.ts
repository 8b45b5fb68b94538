// One DAG's tasks: their ids, files and settings.
import { fileStems, taskIds } from './names';
import type { Module } from './python';
import { type Note, type Row, type Tell, teller } from './rows';
import { failingScript, type Script, scriptOf, whyNotSql } from './sql';
import type { Keys } from './task-keys';
import { readTaskTemplate, type Work } from './task-template';

export interface ImportedTask {
  /** The id of its row of `dag_task`. */
  row: string;
  id: string;
  isActive: boolean;
  /** A task for another operator has none. */
  file?: { name: string; text: string };
  connection?: string;
  keys: Keys;
}

/** Rows that other rows refer to. */
export interface Lookups {
  task(id: string | null): Row<'task'> | undefined;
  /** The text of a row's template. If there is none, it tells why. */
  template(id: string | null, tell: Tell): string | undefined;
}

export function tasksOf(
  rows: Row<'dag_task'>[],
  lookups: Lookups,
  imports: Module['imports'],
  notes: Note[],
): ImportedTask[] {
  // Of two tasks with one name, an active one keeps it.
  const found = rows
    .toSorted((a, b) => Number(a.active === false) - Number(b.active === false))
    .flatMap((row) => {
      const task = lookups.task(row.id_task);
      const tell = teller(notes, 'dag_task', row.id);
      if (task) return [{ row, tell, cmd: task.cmd ?? '', work: workOf(row, task, lookups, imports, notes) }];
      tell(`It is left out, since there is no task ${row.id_task ?? 'NULL'}. The order through it is kept.`);
      return [];
    });
  const ids = taskIds(found.map(({ work }) => work.name));
  const stems = fileStems(ids);

  let translated = 0;
  const tasks = found.map(({ row, tell, cmd, work }, index): ImportedTask => {
    const id = ids[index] ?? '';
    const tellOfTask: Tell = (message) => tell(`${id}: ${message}`);
    const task: ImportedTask = { row: row.id, id, isActive: row.active !== false, keys: work.keys };
    if (id !== work.name) tellOfTask(`It is renamed from '${work.name}', which is taken or is no id in Airflow.`);
    if (!task.isActive) tellOfTask("It is not active, so it has 'enabled: false'. The order through it is kept.");
    tellOfConfig(row.config, tellOfTask);
    if (work.kind === 'operator') return task;

    const { text, isPlain, isTranslated } = scriptFor(work, cmd, tellOfTask);
    if (isTranslated) translated++;
    const connection = (work.kind === 'sql' ? work.connection : row.airflow_conn)?.trim() || undefined;
    if (!connection) tellOfTask('It has no connection, so it runs on mssql_default.');
    const keys = isPlain ? { ...task.keys, jinja: false } : task.keys;
    return { ...task, file: { name: `${stems[index]}.sql`, text }, connection, keys };
  });
  if (translated) {
    teller(notes, 'task')(`CALL is no T-SQL, so it is rewritten as EXEC in ${translated} of the tasks.`);
  }
  return tasks;
}

function workOf(
  row: Row<'dag_task'>,
  task: Row<'task'>,
  lookups: Lookups,
  imports: Module['imports'],
  notes: Note[],
): Work {
  const tell = teller(notes, 'task', task.id);
  const template = lookups.template(task.id_template, (why) => tell(`${why}, so its cmd is taken as SQL.`));
  const values = { name: task.name ?? '', cmd: task.cmd ?? '', connection: row.airflow_conn ?? '' };
  return readTaskTemplate(template, values, imports, teller(notes, 'template', task.id_template ?? ''), tell);
}

function scriptFor(work: Exclude<Work, { kind: 'operator' }>, cmd: string, tell: Tell): Script {
  const why = work.kind === 'sql' ? whyNotSql(work.sql) : work.why;
  if (work.kind === 'sql' && !why) return scriptOf(work.sql, tell);
  tell(`It is not carried over: ${why}. Its file fails until you write it.`);
  return failingScript(cmd);
}

/** Its values are not shown, since they may be secrets. */
function tellOfConfig(config: string | null, tell: Tell): void {
  if (config === null || /^\s*(null|\{\s*\}|)\s*$/.test(config)) return;
  tell('Its config is not carried over: no template receives it, so what it means is not known.');
}
