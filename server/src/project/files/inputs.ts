// What is known of a pipeline's files and folders, and the reports that they have changed.
import { messageOf, parentOf, same } from '../../base';

export interface ListedFiles extends SourceFiles {
  /** Lists the folders in and around these paths again. True if any has other entries now. */
  relist(paths: Set<string>): boolean;
}

/** Lists each folder once. */
export function listedFiles(files: SourceFiles): ListedFiles {
  /** The entries, or why there are none. */
  const listings = new Map<string, ReturnType<SourceFiles['list']> | string>();
  const load = (folder: string) => {
    try {
      return files.list(folder);
    } catch (error) {
      return messageOf(error);
    }
  };
  return {
    read: (path) => files.read(path),
    list(folder) {
      const listing = listings.get(folder) ?? load(folder);
      listings.set(folder, listing);
      if (typeof listing === 'string') throw new Error(listing);
      return listing;
    },
    relist(paths) {
      const around = new Set<string>();
      for (const path of paths) for (let at = path; at; at = parentOf(at)) around.add(parentOf(at));
      let hasChanged = false;
      for (const [folder, before] of listings) {
        if (!around.has(folder) && !isBelowAny(paths, folder)) continue;
        const after = load(folder);
        if (same(before, after)) continue;
        hasChanged = true;
        if (typeof after === 'string') listings.delete(folder);
        else listings.set(folder, after);
      }
      return hasChanged;
    },
  };
}

/** Whether a path is one of `paths`, or lies in one of them. */
export function isBelowAny(paths: Set<string>, path: string): boolean {
  for (let at = path; !paths.has(at); at = parentOf(at)) if (!at) return false;
  return true;
}

/** The only way files reach the core. Paths are from the pipeline's root, with forward slashes; '' is the root. */
export interface SourceFiles {
  /** Throws an Error that names the cause when the folder can't be read. */
  list(folder: string): { name: string; isFolder: boolean }[];
  /** Bytes as saved, or an editor's text; undefined if there is no such file. Throws when it can't be read. */
  read(path: string): Uint8Array | string | undefined;
}
