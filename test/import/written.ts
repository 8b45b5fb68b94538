// The repository in test/cases/written, and exports of its DAGs.
import fs from 'node:fs';
import path from 'node:path';
import { adopt, type Comparison } from '../../server/src/import';
import type { DagExport, WrittenDag } from '../../server/src/import/written';
import { folderWith } from '../support/cli';
import { ROOT } from '../support/prerequisites';

export const REPOSITORY = path.join(ROOT, 'test/cases/written');
/** What Airflow 3.3 gives for dags/whole.py. test/airflow/export.test.ts holds it to that. */
export const WHOLE = path.join(REPOSITORY, 'whole.json');

export function copyOfRepository(): string {
  const folder = folderWith({ '.git/HEAD': '' });
  fs.cpSync(REPOSITORY, folder, { recursive: true });
  return folder;
}

/** The folder of the manifest that is written for the first DAG. */
export function adopted(repository: string, exported: DagExport): string {
  return adopt(path.join(repository, 'dags', exported.file), exported, exported.dags[0] as WrittenDag, {}).folder;
}

/** Each difference as `subject: what`, and with `?` each thing that wasn't compared. */
export function summary({ differences, notCompared }: Comparison): string[] {
  return [
    ...differences.map(({ id, what }) => `${id}: ${what}`),
    ...notCompared.map(({ id, what }) => `${id}: ${what}?`),
  ];
}
