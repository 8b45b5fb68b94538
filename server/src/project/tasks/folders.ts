// The tasks in their folders: where ids come from, and what a written name stands for.
import { append, baseName, type Diagnostic, diagnostic, memoized, misspelling, once, parentOf } from '../../base';
import { MANIFEST, type Manifest, type Mention } from '../../config';
import { groupNameOf } from '../files/ids';
import type { Sequenced } from './sequences';
import type { Group, Task } from './task';

export interface Folder {
  path: string;
  parent?: Folder;
  depth: number;
  /** Its name as a group, be it one or not. */
  name: string;
  /** Set if the folder is a group. */
  group?: Group;
  /** The group that its files' tasks belong to: its own, or the nearest around it. */
  owner?: Group;
  ordered: boolean;
  /** Tasks directly in it, and subfolders that hold any. */
  entries: (Folder | PlacedTask)[];
  /** Every task below it. */
  tasks: string[];
  /** Set in the root. */
  sequenced?: Sequenced;
}

export interface PlacedTask {
  task: Task;
  parent: Folder;
}

export type Entry = Folder | PlacedTask;

/** Gives the folder at a path, making it and those around it when first asked. */
export function folderFinder({ keys }: Manifest, keyOf: Map<string, string>): (path: string) => Folder {
  const folders = new Map<string, Folder>([
    ['', { path: '', depth: 0, name: '', ordered: true, entries: [], tasks: [] }],
  ]);
  const folderAt = (path: string): Folder => {
    const known = folders.get(path);
    if (known) return known;
    const parent = folderAt(parentOf(path));
    const { group: isGroup = true, ordered = true, tooltip } = keys.folders?.[keyOf.get(path) ?? ''] ?? {};
    const name = groupNameOf(baseName(path));
    const group = isGroup
      ? { id: idIn(parent, name), name, parent: parent.owner?.id, folder: path, tooltip }
      : undefined;
    const owner = group ?? parent.owner;
    const folder = { path, parent, depth: parent.depth + 1, name, group, owner, ordered, entries: [], tasks: [] };
    folders.set(path, folder);
    return folder;
  };
  return folderAt;
}

export function idIn(folder: Folder, name: string): string {
  return folder.owner ? `${folder.owner.id}.${name}` : name;
}

/** Puts a task in its folder, and each folder around it in its own parent. */
export function place(task: Task, parent: Folder): PlacedTask {
  const placed = { task, parent };
  parent.entries.push(placed);
  for (let folder: Folder | undefined = parent; folder; folder = folder.parent) {
    if (!folder.tasks.length) folder.parent?.entries.push(folder);
    folder.tasks.push(task.id);
  }
  return placed;
}

/** Every entry below a folder, each folder before what it holds. */
export function entriesBelow(folder: Folder, found: Entry[] = []): Entry[] {
  for (const entry of folder.entries) {
    found.push(entry);
    if (!('task' in entry)) entriesBelow(entry, found);
  }
  return found;
}

/** The task itself, or those below a folder. */
export function placedIn(entry: Entry): PlacedTask[] {
  return 'task' in entry ? [entry] : entriesBelow(entry).filter((below) => 'task' in below);
}

/** Undefined if one is the other or holds it. */
export function commonFolder(a: Entry, b: Entry): Folder | undefined {
  let first: Folder | undefined = 'task' in a ? a.parent : a;
  let second: Folder | undefined = 'task' in b ? b.parent : b;
  while (first && second && first !== second) {
    if (first.depth > second.depth) first = first.parent;
    else second = second.parent;
  }
  return a === b || first === a || first === b ? undefined : first;
}

/** Gives the innermost folder that holds both an entry and any of these. */
export function foldersSharedWith(entries: Entry[]): (entry: Entry) => Folder | undefined {
  const around = new Set<Folder>();
  for (const entry of entries)
    for (let folder = entry.parent; folder && !around.has(folder); folder = folder.parent) around.add(folder);
  return (entry) => {
    let folder = entry.parent;
    while (folder && !around.has(folder)) folder = folder.parent;
    return folder;
  };
}

/** Its id; for a folder that is no group, its path. */
export function labelOf(entry: Entry): string {
  return 'task' in entry ? entry.task.id : (entry.group?.id ?? entry.path);
}

export interface Resolver<Item> {
  /** What a name could stand for: exactly one thing, if it is a good reference. */
  matches(name: string): Item[];
  resolve(mention: Mention, diagnostics: Diagnostic[]): Item | undefined;
}

/**
 * `namesOf` gives an item's names from the strongest to the weakest, such as its id and then its bare name. The first
 * of these ranks in which anything has a name decides what the name means.
 */
export function resolver<Item>(
  items: Item[],
  namesOf: (item: Item) => (string | undefined)[],
  { noun, whyMissing }: { noun: string; whyMissing?: (name: string) => string | undefined },
): Resolver<Item> {
  const ranked = once(() => {
    const ranks: Map<string, Item[]>[] = [];
    for (const item of items) {
      namesOf(item).forEach((name, rank) => {
        ranks[rank] ??= new Map();
        if (name !== undefined) append(ranks[rank], name, item);
      });
    }
    return ranks;
  });
  const allNames = once(() => ranked().flatMap((rank) => [...rank.keys()]));
  const idsOf = memoized((found: Item[]) => [...new Set(found.map((item) => namesOf(item).find(Boolean)))]);
  const matches = (name: string): Item[] => {
    const composed = name.normalize('NFC');
    return (
      ranked()
        .find((rank) => rank.has(composed))
        ?.get(composed) ?? []
    );
  };
  return {
    matches,
    resolve(mention, diagnostics) {
      const found = matches(mention.name);
      if (found.length === 1) return found[0];
      if (found.length) {
        const ids = idsOf(found);
        // Items that share their strongest name are reported as a clash of ids.
        if (ids.length === 1) return found[0];
        const shown = `${ids.slice(0, 5).join(', ')}${ids.length > 5 ? ` and ${ids.length - 5} more` : ''}`;
        const message = `'${mention.name}' could mean ${shown}. Use the full id.`;
        diagnostics.push(diagnostic('ambiguous-task', mention, message));
        return undefined;
      }
      const why = whyMissing?.(mention.name);
      diagnostics.push(
        why
          ? diagnostic('unknown-task', mention, why)
          : misspelling('unknown-task', mention, allNames(), `No ${noun} is named '${mention.name}'.`),
      );
      return undefined;
    },
  };
}

/** Windows and macOS would keep only one of two such files, in a checkout and in the generated copies. */
export function checkCase(entries: Entry[]): Diagnostic[] {
  const seen = new Map<string, Entry>();
  const pathOf = (entry: Entry): string => ('task' in entry ? (entry.task.file ?? '') : entry.path);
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
export function checkIds(entries: Entry[]): Diagnostic[] {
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
  if (!('task' in entry)) return `the folder ${entry.path}`;
  const { declaration, name, file } = entry.task;
  return declaration.file === MANIFEST ? `the task '${name}' of ${MANIFEST}` : `the file ${file}`;
}
