// Exports as the exporter writes them, for tests that need no Airflow.
import type { DagExport, Value, WrittenDag, WrittenSql, WrittenTask } from '../../server/src/import/written';

export const dict = (entries: Record<string, Value>): Value => ({ type: 'dict', items: Object.entries(entries) });
export const code = (path: string) => ({ type: 'import', path }) as const;
export const seconds = (amount: number): Value => ({ type: 'timedelta', seconds: amount });
export const read = (name: string, more: object = {}) =>
  ({ type: 'reference', source: 'variable', name, path: [], ...more }) as const;

export function operator(id: string, path: string, more: Partial<WrittenTask> = {}): WrittenTask {
  const empty = { bases: [], overrides: [], settings: {}, args: {}, params: [], templateFields: [], takes: [] };
  return { id, class: code(path), ...empty, ...more };
}

/** A script that ends in .sql is a file. */
export function sqlTask(
  id: string,
  scripts: Value,
  args: WrittenSql['args'] = {},
  { sql, ...more }: Partial<Omit<WrittenTask, 'sql'>> & { sql?: Partial<WrittenSql> } = {},
): WrittenTask {
  const { operator: name = 'SQLExecuteQueryOperator' } = sql ?? {};
  return operator(id, `airflow.providers.common.sql.operators.sql.${name}`, {
    templateFields: ['sql', 'parameters', 'conn_id', 'database', 'hook_params'],
    takes: ['conn_id', 'database'],
    args: { sql: scripts, conn_id: 'dw', ...args },
    sql: {
      operator: name,
      scripts: [scripts].flat().map((one) => (String(one).endsWith('.sql') ? { file: one } : { text: one })),
      args: { conn_id: 'dw', ...args },
      connectionType: 'mssql',
      ...sql,
    },
    ...more,
  });
}

export function exportOf(dag: Partial<WrittenDag>, more: Partial<DagExport> = {}): DagExport {
  return {
    sqldagExport: 1,
    airflow: '2.11.2',
    file: 'sales.py',
    dagDefaults: {},
    taskDefaults: { retries: 0, owner: 'airflow', pool: 'default_pool', on_failure_callback: null },
    pluginMacros: {},
    reads: [],
    dags: [
      {
        id: 'sales',
        args: {},
        defaultArgs: {},
        timetable: { kind: 'none' },
        catchup: false,
        timezone: 'UTC',
        startDate: null,
        endDate: null,
        params: [],
        macros: {},
        filters: {},
        searchPath: [],
        files: [],
        groups: [],
        tasks: [sqlTask('a', 'SELECT 1')],
        edges: [],
        ...dag,
      },
    ],
    ...more,
  };
}
