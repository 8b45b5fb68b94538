// Which files and folders a piece of work has read, so that another program can tell when its result is out of date.
// runtime/build_cache.py works the same states out.
import { createHash } from 'node:crypto';
import path from 'node:path';
import type { SourceFiles } from '../project';

/** A state by absolute path: a hash, or '' for a file that isn't there. */
export interface Reads {
  files: Record<string, string>;
  folders: Record<string, string>;
}

const UNREADABLE = '?';
/** It was read twice, with different results, so no state of the disk fits. */
const CHANGED = '!';

let recorded: Reads | undefined;

/** Covers every `diskFiles` that `work` makes. */
export function withReads<Result>(work: () => Result): { result: Result; reads: Reads } {
  const reads: Reads = { files: {}, folders: {} };
  recorded = reads;
  try {
    return { result: work(), reads };
  } finally {
    recorded = undefined;
  }
}

export function recording(root: string, files: SourceFiles): SourceFiles {
  if (!recorded) return files;
  const noting =
    <Found>(states: Record<string, string>, read: (name: string) => Found, stateOf: (found: Found) => string) =>
    (name: string): Found => {
      let state = UNREADABLE;
      try {
        const found = read(name);
        state = stateOf(found);
        return found;
      } finally {
        const absolute = path.join(root, name);
        states[absolute] = (states[absolute] ?? state) === state ? state : CHANGED;
      }
    };
  return {
    list: noting(recorded.folders, files.list, folderState),
    read: noting(recorded.files, files.read, (content) => (content === undefined ? '' : stateOfContent(content))),
  };
}

export const stateOfContent = (content: Uint8Array | string): string =>
  createHash('sha256').update(content).digest('hex');

function folderState(entries: ReturnType<SourceFiles['list']>): string {
  const names = entries
    .filter(({ name }) => name !== '__pycache__')
    .map(({ name, isFolder }) => Buffer.from(isFolder ? `${name}/` : name));
  return stateOfContent(names.sort(Buffer.compare).join('\0'));
}
