// Ids and paths that clash, or that Airflow would refuse.

import { baseName, type Diagnostic, diagnostic } from '../../base';
import { MANIFEST } from '../../config';
import { type Entry, entriesBelow, labelOf, placedIn, type Task, taskTreeOf } from '../../project';
import type { Check } from '../check';

export const ids: Check = {
  pipeline({ files }) {
    const entries = entriesBelow(taskTreeOf(files).root);
    return [...checkIds(entries), ...checkCase(entries)];
  },
};

/** Windows and macOS would keep only one of two such files, in a checkout and in the generated copies. */
function checkCase(entries: Entry[]): Diagnostic[] {
  const seen = new Map<string, Entry>();
  const pathOf = (entry: Entry): string =>
    'task' in entry ? (entry.task.file ?? '') : entry.declaration ? '' : entry.path;
  return entries.flatMap((entry) => {
    const path = pathOf(entry);
    const key = `${entry.parent?.path}/${baseName(path).toLowerCase()}`;
    const other = seen.get(key) ?? entry;
    seen.set(key, other);
    const isTwin = pathOf(other) !== path && pathOf(other).toLowerCase() === path.toLowerCase();
    const at = isTwin && labelOf(other) !== labelOf(entry) ? placedIn(entry)[0]?.task.declaration : undefined;
    const message = `${path} and ${pathOf(other)} differ only in letter case, so on Windows and macOS they are one. Rename one.`;
    return at ? diagnostic('duplicate-id', at, message) : [];
  });
}

/** Ids of tasks and groups that Airflow would refuse. */
function checkIds(entries: Entry[]): Diagnostic[] {
  const diagnostics: Diagnostic[] = [];
  const owners = new Map<string, Entry>();
  const firstTaskIn = (entry: Entry | undefined): Task | undefined =>
    entry && ('task' in entry ? entry.task : firstTaskIn(entry.entries[0]));
  for (const entry of entries) {
    const at = firstTaskIn(entry)?.declaration;
    if (!at || !('task' in entry || entry.group)) continue;
    const id = labelOf(entry);
    const other = owners.get(id);
    if (other) {
      const message = `Both ${describe(other)} and ${describe(entry)} have the id '${id}'. Rename one.`;
      diagnostics.push(diagnostic('duplicate-id', at, message));
    } else owners.set(id, entry);
    const name = 'task' in entry ? id : entry.name;
    const limit = 'task' in entry ? 250 : 200;
    if (name.length > limit && [...name].length > limit) {
      const message = `The id of ${describe(entry)} has ${[...name].length} characters; Airflow allows ${limit}.`;
      diagnostics.push(diagnostic('id-too-long', at, message));
    }
  }
  return diagnostics;
}

function describe(entry: Entry): string {
  if (!('task' in entry)) return entry.declaration ? `the group '${labelOf(entry)}'` : `the folder ${entry.path}`;
  const { declaration, name, file } = entry.task;
  return declaration.file === MANIFEST ? `the task '${name}' of ${MANIFEST}` : `the file ${file}`;
}
