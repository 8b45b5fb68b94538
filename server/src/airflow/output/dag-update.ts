// A DAG's own files in an output folder: which are its, and whether they are another pipeline's.
import path from 'node:path';
import { MANIFEST } from '../../config';
import type { Opened } from '../../disk';
import { templateFolderOf } from '../dag/scripts';
import { groupModuleOf } from '../dag/task-group';
import { Refused } from '../refusal';
import { originOf, otherOwnerOf } from './origin';
import { hasMostTasksOf } from './origin-by-sql';
import { dagIndexesIn, type FileHash, hashesBelow, indexFileOf, type OutputIndex, readIndex } from './output-index';
import { type Update, updateOf } from './update';

/** `claimed` are the indexes that this call writes, as absolute paths. */
export function dagUpdate(opened: Opened, folder: string, files: Map<string, string>, claimed: Set<string>): Update {
  const { dagId } = opened.pipeline;
  const index = readIndex(folder, indexFileOf(dagId));
  const others = dagIndexesIn(folder).filter(([id]) => id !== dagId);
  const origin = originOf(opened, folder);
  const conflicts = ownershipConflicts(opened, folder, [[dagId, index], ...others]);

  // Left in place, a DAG of the pipeline's former id would run it a second time.
  const former = others.filter(
    ([id, other]) =>
      origin.source !== undefined &&
      other.origin.source === origin.source &&
      !claimed.has(path.join(folder, indexFileOf(id))),
  );
  const recorded = [[dagId, index] as const, ...former].flatMap(([id, one]) => ownHashes(id, one));
  let update = updateOf(folder, indexFileOf(dagId), origin, files, recorded);
  if (update.journal) update.losses.push(...conflicts);
  // A copy of the pipeline that gives the same files replaces nothing.
  else if (conflicts.length > 0) update = updateOf(folder, indexFileOf(dagId), index.origin, files, recorded);
  update.removed.push(...former.map(([id]) => indexFileOf(id)));
  return update;
}

/** An index has no say outside its DAG's own names. */
function ownHashes(dagId: string, index: OutputIndex): FileHash[] {
  const dagFiles = [...index.hashes, ...index.pending].filter(([file]) => file.replace(/\.\w+$/, '') === dagId);
  return [...dagFiles, ...[templateFolderOf(dagId), groupModuleOf(dagId)].flatMap((own) => hashesBelow(own, index))];
}

/** Why the DAG's files are another pipeline's. One whose own `output` the folder is can't be forced out. */
function ownershipConflicts(opened: Opened, folder: string, indexes: [dagId: string, OutputIndex][]): string[] {
  const { dagId } = opened.pipeline;
  return indexes.flatMap(([id, index]) => {
    // Ids that differ only in case would share their files on Windows and macOS.
    if (id.toLowerCase() !== dagId.toLowerCase()) return [];
    const { origin } = index;
    if (Object.keys(origin).length === 0) {
      if (hasMostTasksOf(opened.pipeline, folder, id, new Map(ownHashes(id, index)))) return [];
      return `${dagId} may be a duplicate dag_id: its DAG has other SQL than ${opened.root}, and its index doesn't say which pipeline it came from. If that was another, set another dag_id in ${MANIFEST}`;
    }
    const owner = otherOwnerOf(opened, folder, id, origin);
    if (!owner) return [];
    if (origin.source !== undefined || id !== dagId)
      throw duplicateIds([`${id} in ${owner}, and ${dagId} in ${opened.root}`]);
    return `${dagId} is a duplicate dag_id: its DAG was generated from ${owner}. If ${opened.root} is another pipeline, set another in ${MANIFEST}`;
  });
}

export function duplicateIds(clashes: string[]): Refused {
  return new Refused(`Nothing was generated, because of a duplicate dag_id. Set another in ${MANIFEST}:`, clashes);
}
