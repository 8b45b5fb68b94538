// One pipeline that the server keeps up to date.
import path from 'node:path';
import { createAnalysis, type Progress, type Report } from '../analysis';
import type { Diagnostic } from '../base';
import { diskFiles, type Home, loadOptions, pathFrom } from '../disk';
import { type Snapshot, watchRenamings } from '../ide';
import type { Pipeline } from '../project';
import { newRunContext, type RunContext } from '../render';
import type { Editor } from './editor';

export interface Project extends Home {
  /** Its folder, or its lone file. */
  path: string;
  editor: Editor;
  renamings: ReturnType<typeof watchRenamings>;
  snapshot(): Snapshot;
  /** Enough to answer about one file, even while a large pipeline is still being read. */
  snapshotAround(file: string): Snapshot;
  check(): Generator<Progress, Report>;
  /** A file's problems as far as they can be told before a long check ends. */
  foretell(file: string): Diagnostic[] | undefined;
  setContext(context: RunContext): void;
  /** The editor has other text for a file, given by its absolute path. False if it lies outside. */
  edited(absolute: string): boolean;
  /** Drops what was read of a file or folder, given likewise. False if it lies outside. */
  forget(absolute: string): boolean;
}

export function createProject(home: Home, editor: Editor): Project {
  const openDisk = () => diskFiles(home.root, (absolute) => editor.document(absolute)?.getText());
  let disk = openDisk();
  const analysis = createAnalysis(
    { list: (folder) => disk.list(folder), read: (file) => disk.read(file) },
    loadOptions(home),
  );
  let context: RunContext | undefined;
  let last: Snapshot | undefined;

  /** Editor features cache by the snapshot's identity. */
  function snapshotOf(pipeline: Pipeline): Snapshot {
    context ??= newRunContext(pipeline, new Date());
    if (last?.pipeline !== pipeline || last.context !== context) last = { pipeline, context };
    return last;
  }
  const contextNow = (): RunContext => context ?? snapshotOf(analysis.around('')).context;

  return {
    ...home,
    path: projectPath(home),
    editor,
    renamings: watchRenamings(),
    snapshot: () => snapshotOf(analysis.pipeline()),
    snapshotAround: (file) => snapshotOf(analysis.around(file)),
    check: () => analysis.check(contextNow()),
    foretell: (file) => analysis.foretell(file, contextNow()),
    setContext(next) {
      context = next;
    },
    edited(absolute) {
      const file = pathFrom(home.root, absolute);
      if (file !== undefined) analysis.edited(file);
      return file !== undefined;
    },
    forget(absolute) {
      const changed = pathFrom(home.root, absolute) ?? (pathFrom(absolute, home.root) === undefined ? undefined : '');
      if (changed === undefined) return false;
      analysis.changed(changed);
      // What it has noted of the folders may no longer hold.
      disk = openDisk();
      return true;
    },
  };
}

export function projectPath({ root, onlyFile }: Home): string {
  return path.join(root, onlyFile ?? '');
}
