import fs from 'node:fs';
import path from 'node:path';
import { isAbove, parentOf } from '../../base';
import { MANIFEST } from '../../config';
import { diskFiles, type Opened } from '../../disk';
import { misnamedManifestsAmong, type Task } from '../../project';
import type { PlanError } from './types';

/**
 * The files that were meant as the manifest of these tasks, from their folders up to the manifest that is read, if any.
 * Without theirs, the tasks would go to another database, and past `protected`.
 */
export function misnamedManifests({ root }: Opened, tasks: Iterable<Task>): PlanError[] {
  const folders = new Set([...tasks].map(({ file = '' }) => path.join(root, isAbove(file) ? '' : parentOf(file))));
  const errors: PlanError[] = [];
  for (const folder of folders) {
    const names = filesIn(folder);
    if (!names.includes(MANIFEST)) folders.add(path.dirname(folder));
    for (const name of misnamedManifestsAmong(names, diskFiles(folder).read)) {
      const file = path.relative(root, path.join(folder, name)).replaceAll(path.sep, '/');
      errors.push({ text: `${name} is not read, so its settings would not hold. Name it ${MANIFEST}.`, file, line: 1 });
    }
  }
  return errors;
}

function filesIn(folder: string): string[] {
  try {
    return fs
      .readdirSync(folder, { withFileTypes: true })
      .filter((entry) => !entry.isDirectory())
      .map(({ name }) => name);
  } catch {
    // A folder above one's own may well be closed.
    return [];
  }
}
