// Ids that Airflow takes, and names of files and folders that mean the same on every system.
import { isDeviceName } from '../base';
import { ordinalOf, safeId } from '../project';

/** The search for pipelines passes over these. */
const SKIPPED_FOLDER = /^(bin|obj|node_modules|dags)$/i;
/** Each leaves room for a suffix: a file's name may have 255 bytes, and a DAG's id becomes part of one. */
const LONGEST = { task: 240, dag: 190, file: 120 };

export function taskIds(names: string[]): string[] {
  const mend = (name: string) => (name.length <= 250 && isId(name) ? name : cut(idOf(name) || 'task', LONGEST.task));
  return distinct(names, mend, (id) => id);
}

export function dagIds(names: string[]): string[] {
  // The id names the generated file, so those that differ only in case would overwrite each other on Windows.
  const mend = (name: string) => cut(idOf(name).replace(/^[.-]/, '_') || 'dag', LONGEST.dag);
  return distinct(names, (name) => (isDeviceName(mend(name)) ? `dag_${mend(name)}` : mend(name)), folded);
}

/** No file starts with a number, which would give it an order of its own, or with what hides it. */
export function fileStems(ids: string[]): string[] {
  const isSpecial = (id: string) => /^[_.-]/.test(id) || isDeviceName(id) || ordinalOf(`${id}.sql`);
  // A date counts after any words, but not after another number.
  const plain = (id: string) => (ordinalOf(`task_${id}.sql`) ? `task0_${id}` : `task_${id}`);
  return distinct(ids, (id) => cut(isSpecial(id) ? plain(id) : id, LONGEST.file), folded);
}

export function folderNames(ids: string[]): string[] {
  const isSpecial = (id: string) => id.startsWith('_') || SKIPPED_FOLDER.test(id);
  return distinct(ids, (id) => cut(isSpecial(id) ? `dag_${id}` : id, LONGEST.file).replace(/\.$/, '_'), folded);
}

/** Mends each name, and numbers those that then clash. A name that needs no mending has the first claim on itself. */
function distinct(names: string[], mend: (name: string) => string, keyOf: (name: string) => string): string[] {
  const taken = new Set<string>();
  const claim = (name: string) => !taken.has(keyOf(name)) && taken.add(keyOf(name));
  const kept = names.map((name) => mend(name) === name && claim(name));
  return names.map((name, index) => {
    if (kept[index]) return name;
    let free = mend(name);
    for (let number = 2; !claim(free); number++) free = `${cut(mend(name), LONGEST.task)}_${number}`;
    return free;
  });
}

function isId(name: string): boolean {
  return name !== '' && idOf(name) === name;
}

/** Newer Airflows refuse `..` in an id. */
function idOf(name: string): string {
  return safeId(name.trim()).replace(/\.{2,}|^\.$/g, '_');
}

function folded(name: string): string {
  return name.toUpperCase().toLowerCase();
}

function cut(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}
