// What a task does, as its template and its cmd say.
import { hasEscape, type PythonModule } from './python-parser';
import type { Report } from './rows';
import { type Keys, taskKeysOf } from './task-keys';
import { asName, asText, constructorCallIn, dataOf, textOf } from './template';

export interface TaskValues {
  name: string;
  cmd: string;
  connection: string;
}

export type TaskDefinition = { name: string; keys: Keys } & (
  | { kind: 'sql'; sql: string; connection: string }
  /** `keys` has the operator and its arguments. */
  | { kind: 'operator' }
  | { kind: 'unknown'; why: string }
);

/** Operators that send `sql` to a database and do no more. */
const SENDS_SQL = /^(SQLExecuteQuery|MsSql|Odbc|Jdbc|Postgres|MySql|Oracle|Sqlite|Snowflake|RedshiftSQL)Operator$/;

/** `report` is for the template's row, and `reportOnTask` for the task's. */
export function readTaskTemplate(
  template: string | undefined,
  { name, cmd, connection }: TaskValues,
  dagImports: PythonModule['imports'],
  report: Report,
  reportOnTask: Report,
): TaskDefinition {
  if (template === undefined) return { kind: 'sql', name, keys: {}, sql: cmd, connection };
  const unknown = (why: string): TaskDefinition => ({ kind: 'unknown', name, keys: {}, why });
  const values = { task_id: asName(name), task_conn: asText(connection), cmd: asText(cmd) };
  const call = constructorCallIn(template, values, 'operator', report);
  if ('problem' in call) return unknown(`its template ${call.problem}`);
  if (hasEscape(cmd)) {
    reportOnTask('Its cmd is kept as it is stored, with a backslash that Python may have read as an escape.');
  }

  const keywords = new Map(call.keywords);
  const take = (keyword: string) => {
    keywords.delete(keyword);
    return call.keywords.get(keyword);
  };
  take('dag');
  const ownName = textOf(take('task_id')) ?? name;
  const operator = importPathOf(call.name, new Map([...dagImports, ...call.imports]));
  const className = (operator ?? call.name).replace(/.*\./, '');
  if (!SENDS_SQL.test(className)) {
    if (!operator) return unknown(`no template imports its operator ${call.name}`);
    // Without one of its arguments, an operator that we don't know might do something else, or not load.
    const lost: string[] = [];
    const keys = taskKeysOf(keywords, operator, (message) => lost.push(message));
    if (lost[0]) return unknown(`its ${className} would lack an argument (${lost[0].slice(0, -1)})`);
    report(`Its tasks keep the operator ${operator}, which must exist in your Airflow and can't run locally.`);
    return { kind: 'operator', name: ownName, keys };
  }

  const written = take('sql');
  const scripts = [written && dataOf(written)].flat();
  if (!scripts.every((script) => typeof script === 'string'))
    return unknown(`its ${className} has no plain text as sql`);
  const connKeyword = [...keywords.keys()].find(
    (keyword) => keyword.endsWith('conn_id') && textOf(keywords.get(keyword)) !== undefined,
  );
  if (!/^(SQLExecuteQuery|MsSql|Odbc|Jdbc)/.test(className)) {
    report(
      `It uses ${className}, but a pipeline runs on SQL Server: each conn_id must lead to one that has the procedures.`,
    );
  }
  if (take('autocommit')?.source !== 'True')
    report("It doesn't set autocommit. Here each statement commits by itself.");
  const ownConnection = connKeyword === undefined ? connection : (textOf(take(connKeyword)) ?? '');
  const keys = taskKeysOf(keywords, undefined, report);
  return { kind: 'sql', name: ownName, keys, sql: scripts.join('\nGO\n'), connection: ownConnection };
}

function importPathOf(name: string, imports: PythonModule['imports']): string | undefined {
  const dot = name.lastIndexOf('.');
  if (dot < 0) return imports.get(name);
  const module = imports.get(name.slice(0, dot));
  return module && module + name.slice(dot);
}
