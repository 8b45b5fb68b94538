// One pipeline that the server keeps up to date.
import path from 'node:path';
import { diskFiles, type Home, loadHome, pathFrom } from '../disk';
import type { Snapshot } from '../ide';
import {
  checkPipeline,
  type Diagnostic,
  newRunContext,
  type RunContext,
  type SourceCache,
  type SourceFiles,
} from '../pipeline';

export interface Project extends Home {
  /** Its folder, or its lone file. */
  path: string;
  snapshot(): Snapshot;
  diagnostics(): Diagnostic[];
  setContext(context: RunContext): void;
  /** Drops what was read of a file or folder, given by its absolute path. False if it lies outside. */
  forget(absolute: string): boolean;
}

export interface Surroundings {
  openText(absolute: string): string | undefined;
  /** Whether the editor tells us of changes there. */
  isWatched(absolute: string): boolean;
}

export function createProject(home: Home, { openText, isWatched }: Surroundings): Project {
  const disk = diskFiles(home.root, openText);
  const contents = new Map<string, ReturnType<SourceFiles['read']>>();
  const listings = new Map<string, ReturnType<SourceFiles['list']>>();
  const files: SourceFiles = {
    read: (file) => remembered(contents, file, disk.read),
    list: (folder) => remembered(listings, folder, disk.list),
  };
  const parses: SourceCache = new Map();
  let context: RunContext | undefined;
  let current: Snapshot | undefined;
  let diagnostics: Diagnostic[] | undefined;

  function snapshot(): Snapshot {
    if (current) return current;
    const pipeline = loadHome(home, isWatched(home.root) ? files : disk, parses);
    context ??= newRunContext(pipeline, new Date());
    current = { pipeline, context };
    return current;
  }

  return {
    ...home,
    path: path.join(home.root, home.onlyFile ?? ''),
    snapshot,
    diagnostics: () => (diagnostics ??= checkPipeline(snapshot().pipeline, snapshot().context)),
    setContext(next) {
      context = next;
      current &&= { pipeline: current.pipeline, context };
      diagnostics = undefined;
    },
    forget(absolute) {
      const changed = pathFrom(absolute, home.root) === undefined ? pathFrom(home.root, absolute) : '';
      if (changed === undefined) return false;
      const prefix = changed && `${changed}/`;
      for (const known of [contents, listings, parses]) {
        for (const key of known.keys()) {
          const holdsIt = known === listings && (key === '' || changed.startsWith(`${key}/`));
          if (key === changed || key.startsWith(prefix) || holdsIt) known.delete(key);
        }
      }
      current = undefined;
      diagnostics = undefined;
      return true;
    },
  };
}

function remembered<T>(known: Map<string, T>, key: string, load: (key: string) => T): T {
  if (!known.has(key)) known.set(key, load(key));
  return known.get(key) as T;
}
