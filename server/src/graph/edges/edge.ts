// Edges between tasks and folders, as they were named. `links.ts` expands them into links between tasks.
import { commonFolder, type Entry, type Folder, foldersSharedWith, type PlacedTask } from '../../project';
import type { Reason } from '../link';

/** One folder, or entries that stand side by side. */
export type End = Folder | Entry[];

export interface Edge {
  from: End;
  to: End;
  /** The innermost folder that holds both ends. */
  scope: Folder;
  /** Its ends are tasks in several folders, and `scope` is the innermost that holds one of each. */
  scattered?: true;
  reason: Reason;
}

export function endOf(entry: Entry): End {
  return 'task' in entry ? [entry] : entry;
}

/** One edge between two sets of tasks that have none in common, in whatever folders they lie. */
export function edgeBetween(from: PlacedTask[], to: PlacedTask[], reason: Reason): Edge {
  const common = from.length + to.length === 2 && commonFolder(from[0] as PlacedTask, to[0] as PlacedTask);
  if (common) return { from, to, scope: common, reason };
  const folders = from.flatMap(foldersSharedWith(to)) as Folder[];
  const scope = folders.reduce((deepest, folder) => (folder.depth > deepest.depth ? folder : deepest));
  return { from, to, scope, scattered: true, reason };
}
