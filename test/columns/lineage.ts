import { columnsJson } from '../../server/src/cli/lineage-columns';
import { columnLineageOf } from '../../server/src/columns';
import type { Task } from '../../server/src/project';
import { type Files, pipelineOf } from '../support/fixture';

export const SCHEMA = `CREATE TABLE s.T (a int, b int, c int, d int);
CREATE TABLE s.U (e int, f int);
CREATE TABLE w.X (x int, y int, z int);
CREATE TABLE w.Log (v int);
`;

export function lineageIn(files: Files) {
  const pipeline = pipelineOf(files);
  const lineage = columnLineageOf(pipeline, pipeline.tasks.get('task') as Task);
  return { pipeline, lineage, ...columnsJson(pipeline, lineage) };
}

/** Such as `x: a b; y: ?`. The tables of SCHEMA go unnamed. Each of `definitions` is a batch of another task. */
export function sourcesIn(sql: string, ...definitions: string[]): string {
  const { columns } = lineageIn({ 'schema.sql': [SCHEMA, ...definitions].join('\nGO\n'), 'task.sql': sql });
  const short = (name: string): string => name.replace(/^(s\.[tu]|w\.(x|log))\.(?!\*)/, '');
  return Object.entries(columns)
    .map(([name, sources]) => [`${short(name)}:`, ...sources.map(short)].join(' '))
    .join('; ');
}

/** A server with a procedure, a view and a trigger that no file defines. */
export const ON_SERVER: Files = {
  'sqldag.catalog.json': JSON.stringify({
    version: 1,
    databases: [
      {
        connection: 'mssql_default',
        complete: false,
        objects: {
          'etl.Load': {
            kind: 'procedure',
            uses: [
              { action: 'insert', name: 'w.X' },
              { action: 'read', name: 's.T' },
            ],
          },
          'etl.Note': { kind: 'procedure', uses: [{ action: 'insert', name: 'etl.Notes' }] },
          'etl.Recent': {
            kind: 'view',
            columns: [{ name: 'n', type: 'int' }],
            uses: [{ action: 'read', name: 's.T' }],
          },
          'etl.Notes': { kind: 'table', columns: [{ name: 'n', type: 'int' }] },
          'etl.Copy': {
            kind: 'trigger',
            target: 'etl.Notes',
            events: ['update'],
            uses: [{ action: 'insert', name: 'w.Log' }],
          },
        },
      },
    ],
  }),
};
