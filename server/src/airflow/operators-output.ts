// The operators in an output folder, which all its DAGs share, whichever build generated each.
import fs from 'node:fs';
import path from 'node:path';
import { OPERATOR_FILES, OPERATOR_PACKAGE, REVISION, revisionOf } from './operators';
import { entriesBelow, hashOfFile, INDEX_NAME, readIndex } from './output-index';
import { type Update, updateOf } from './update';

const INDEX_FILE = `${OPERATOR_PACKAGE}/${INDEX_NAME}`;
const INIT_FILE = `${OPERATOR_PACKAGE}/__init__.py`;
/** Of sqldag_airflow_v1.py, the operators of 0.1.0. */
const V1_HASH = '719112a74f8c6b70a84672a6eede50df979c9ef3dcf6b713e89e5ee5fc7439eb';

/** Undefined if a later build wrote them. */
export function operatorsUpdate(folder: string): Update | undefined {
  if (areNewer(folder)) return undefined;
  const recorded = entriesBelow(OPERATOR_PACKAGE, readIndex(folder, INDEX_FILE));
  return updateOf(folder, INDEX_FILE, {}, OPERATOR_FILES, recorded);
}

/**
 * The operators of either version that are as they were written, and that no file names once `updates` are made.
 * `isPackageUsed` is whether a DAG of those updates does.
 */
export function unusedOperators(folder: string, updates: Update[], isPackageUsed: boolean): string[] {
  const changed = new Map<string, string>();
  for (const update of updates) {
    for (const file of update.removed) changed.set(path.join(update.folder, file), '');
    for (const [file, text] of update.texts) changed.set(path.join(update.folder, file), text);
  }
  const isNamedBelow = (parent: string, module: string): boolean =>
    fs.readdirSync(parent, { withFileTypes: true }).some((entry) => {
      const file = path.join(parent, entry.name);
      if (/^\.|^__pycache__$/.test(entry.name) || path.parse(file).name === module) return false;
      if (entry.isDirectory()) return isNamedBelow(file, module);
      // A link or an archive can hide an import.
      return !entry.isFile() || /\.zip$/i.test(file) || (changed.get(file) ?? fs.readFileSync(file)).includes(module);
    });
  try {
    const unedited = [
      ...(hashOfFile(path.join(folder, 'sqldag_airflow_v1.py')) === V1_HASH ? ['sqldag_airflow_v1.py'] : []),
      ...(!isPackageUsed && isPackageUnedited(folder) ? [OPERATOR_PACKAGE] : []),
    ];
    return unedited.filter((name) => !isNamedBelow(folder, path.parse(name).name));
  } catch {
    // So can what is unreadable.
    return [];
  }
}

function isPackageUnedited(folder: string): boolean {
  const { hashes } = readIndex(folder, INDEX_FILE);
  if (hashes.size === 0 || areNewer(folder)) return false;
  return fs
    .readdirSync(path.join(folder, OPERATOR_PACKAGE))
    .filter((name) => name !== INDEX_NAME && name !== '__pycache__')
    .every(
      (name) => hashOfFile(path.join(folder, OPERATOR_PACKAGE, name)) === hashes.get(`${OPERATOR_PACKAGE}/${name}`),
    );
}

function areNewer(folder: string): boolean {
  const file = path.join(folder, INIT_FILE);
  return fs.existsSync(file) && revisionOf(fs.readFileSync(file, 'utf8')) > REVISION;
}
