import { expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { openPipeline } from '../../server/src/disk/open';
import { misnamedManifests } from '../../server/src/run/plan/misnamed-manifest';
import { folderWith } from '../support/cli';

const SETTINGS = 'defaults: {database: other}';

/** The files that `check` names, and those that stop a run. */
function refused(files: Record<string, string>): unknown[][] {
  const opened = openPipeline(folderWith({ 't.sql': 'SELECT 1', ...files }));
  const { pipeline } = opened;
  return [checkPipeline(pipeline), misnamedManifests(opened, pipeline.tasks.values())].map((found) =>
    found.map(({ file }) => file),
  );
}

test.each([
  ...['sql_dag.yml', 'sql-dag.yaml', 'SQL DAG.yml', 'sql.dag.yml', '_sqldag.yml', '.sqldag.yml', 'sqldag (1).yml'].map(
    (name) => [name, ''],
  ),
  ...['sqldag.yml.txt', 'sqldag.yml.yml', 'sqldag.ym', 'sqldag,yml'].map((name) => [name, '']),
  ...['sqldag', 'sqldag.txt', 'sqldags.yml', 'sqdag.yml', 'slqdag.yml'].map((name) => [name, SETTINGS]),
  ['sqldag.json', '{"defaults": {"database": "other"}}'],
  ['sqldag.toml', '[defaults]\ndatabase = "other"'],
])('%s is refused by check and by a run', (name, text) => {
  expect(refused({ [name]: text })).toEqual([[name], [name]]);
});

test.each<Record<string, string>>([
  { sqldag: '#!/bin/sh\nexec node cli.js "$@"' },
  { 'sqldag/notes.md': SETTINGS },
  { 'sqldag.json': '[{"code": "unknown-name"}]' },
  { 'sqldag.schema.json': '{"defaults": {}}', 'sqldag.md': SETTINGS, 'sqldag.yml.example': SETTINGS },
  { 'sqldb.yml': SETTINGS, 'dag.yml': SETTINGS },
  { 'dag.sql': '/* sqldag\nparams: {a: 1}\n*/ PRINT {{ params.a }}' },
  { 'sqldag.yml': '', 'sql-dag.yml': 'steps: []' },
])('%j is no manifest', (files) => {
  expect(refused(files)).toEqual([[], []]);
});
