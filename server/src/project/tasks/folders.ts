// The tasks in their folders: where ids come from.
import { baseName, type Diagnostic, type FileSpan, parentOf } from '../../base';
import type { Kind, Layer, Manifest } from '../../config';
import { groupNameOf } from '../files/ids';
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
  /** Set for one of the manifest's `groups`, which is no folder on disk. Its `path` only tells it from others. */
  declaration?: FileSpan;
  ordered: boolean;
  /** Tasks directly in it, and subfolders that hold any. */
  entries: (Folder | PlacedTask)[];
  /** Every task below it. */
  tasks: string[];
}

export interface PlacedTask extends Pick<Task, 'id' | 'name' | 'file' | 'scriptPath' | 'templatePath'> {
  parent: Folder;
  /** It is a runner's own SQL. */
  isSection: boolean;
  /** The task as it last was, in this tree or an earlier one. */
  last?: Task;
  /** This and the rest read its header as it is now, as a query would. An unchanged task stays the same object. */
  readonly task: Task;
  /** From the farthest to the nearest. */
  readonly layers: Layer[];
  /** What each case of its branch names. */
  readonly targets: Kind['targets'];
  readonly problems: Diagnostic[];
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
      ? { id: idIn(parent, name), name, parent: parent.owner?.id, folder: path, tooltip, prefix: true }
      : undefined;
    const owner = group ?? parent.owner;
    const folder = { path, parent, depth: parent.depth + 1, name, group, owner, ordered, entries: [], tasks: [] };
    folders.set(path, folder);
    return folder;
  };
  return folderAt;
}

export function idIn(folder: Folder, name: string): string {
  return folder.owner?.prefix ? `${folder.owner.id}.${name}` : name;
}

/** Puts a task in its folder, and each folder around it in its own parent. */
export function place(placed: PlacedTask): PlacedTask {
  const { id, parent } = placed;
  parent.entries.push(placed);
  for (let folder: Folder | undefined = parent; folder; folder = folder.parent) {
    if (!folder.tasks.length) folder.parent?.entries.push(folder);
    folder.tasks.push(id);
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
  return 'task' in entry ? entry.id : (entry.group?.id ?? entry.path);
}
