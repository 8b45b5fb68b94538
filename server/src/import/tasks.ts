// One DAG's tasks: their ids, files and settings.
import { fileStems, taskIds } from './names';
import type { PythonModule } from './python-parser';
import { type Note, type Report, type Row, reporter } from './rows';
import { failingScript, scriptOf, type TaskScript, whyNotSql } from './sql';
import type { Keys } from './task-keys';
import { readTaskTemplate, type TaskDefinition } from './task-template';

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
  /** The text of a row's template. If there is none, it reports why. */
  template(id: string | null, report: Report): string | undefined;
}

export function tasksOf(
  rows: Row<'dag_task'>[],
  lookups: Lookups,
  imports: PythonModule['imports'],
  notes: Note[],
): ImportedTask[] {
  const definitionOf = (row: Row<'dag_task'>, task: Row<'task'>): TaskDefinition => {
    const report = reporter(notes, 'task', task.id);
    const template = lookups.template(task.id_template, (why) => report(`${why}, so its cmd is taken as SQL.`));
    const values = { name: task.name ?? '', cmd: task.cmd ?? '', connection: row.airflow_conn ?? '' };
    return readTaskTemplate(template, values, imports, reporter(notes, 'template', task.id_template ?? ''), report);
  };
  // Of two tasks with one name, an active one keeps it.
  const found = rows
    .toSorted((a, b) => Number(a.active === false) - Number(b.active === false))
    .flatMap((row) => {
      const task = lookups.task(row.id_task);
      const report = reporter(notes, 'dag_task', row.id);
      if (task) return [{ row, report, cmd: task.cmd ?? '', definition: definitionOf(row, task) }];
      report(`It is left out, since there is no task ${row.id_task ?? 'NULL'}. The order through it is kept.`);
      return [];
    });
  const ids = taskIds(found.map(({ definition }) => definition.name));
  const stems = fileStems(ids);

  let translated = 0;
  const tasks = found.map(({ row, report, cmd, definition }, index): ImportedTask => {
    const id = ids[index] ?? '';
    const reportOnTask: Report = (message) => report(`${id}: ${message}`);
    const task: ImportedTask = { row: row.id, id, isActive: row.active !== false, keys: definition.keys };
    if (id !== definition.name)
      reportOnTask(`It is renamed from '${definition.name}', which is taken or is no id in Airflow.`);
    if (!task.isActive) reportOnTask("It is not active, so it has 'enabled: false'. The order through it is kept.");
    // Its values are not shown, since they may be secrets.
    if (!/^\s*(null|\{\s*\}|)\s*$/.test(row.config ?? ''))
      reportOnTask('Its config is not carried over: no template receives it, so what it means is not known.');
    if (definition.kind === 'operator') return task;

    const { text, isPlain, isTranslated } = scriptFor(definition, cmd, reportOnTask);
    if (isTranslated) translated++;
    const connection = (definition.kind === 'sql' ? definition.connection : row.airflow_conn)?.trim() || undefined;
    if (!connection) reportOnTask('It has no connection, so it runs on mssql_default.');
    const keys = isPlain ? { ...task.keys, jinja: false } : task.keys;
    return { ...task, file: { name: `${stems[index]}.sql`, text }, connection, keys };
  });
  if (translated) {
    reporter(notes, 'task')(`CALL is no T-SQL, so it is rewritten as EXEC in ${translated} of the tasks.`);
  }
  return tasks;
}

function scriptFor(definition: Exclude<TaskDefinition, { kind: 'operator' }>, cmd: string, report: Report): TaskScript {
  const why = definition.kind === 'sql' ? whyNotSql(definition.sql) : definition.why;
  if (definition.kind === 'sql' && !why) return scriptOf(definition.sql, report);
  report(`It is not carried over: ${why}. Its file fails until you write it.`);
  return failingScript(cmd);
}
