// One pipeline that a thread keeps up to date.
import path from 'node:path';
import { ifSame } from '../base';
import { diskFiles, type Home, loadHome, pathFrom } from '../disk';
import { type Known, NOTHING_KNOWN, watchRenamings } from '../ide';
import type { Pipeline } from '../project';
import { newRunContext, type RunContext } from '../render';
import { type Editor, keyOf, tidyPath } from './editor';

export interface Project extends Home {
  /** Its folder, or its lone file. */
  path: string;
  editor: Editor;
  pipeline: Pipeline;
  context: RunContext;
  /** In the checker, from its last finished check. The main thread borrows of that. */
  known: Known;
  renamings: ReturnType<typeof watchRenamings>;
  apply(change: Change): void;
}

/** Paths are from the pipeline's root. */
export interface Change {
  /** The editor has other text for this file. */
  edited?: string;
  /** These files and folders were written, made or deleted. */
  written?: string[];
  context?: RunContext;
}

export function createProject({ root, onlyFile }: Home, editor: Editor, context?: RunContext): Project {
  const openDisk = () => diskFiles(root, (absolute) => editor.document(absolute)?.getText());
  let disk = openDisk();
  const pipeline = loadHome(
    { root, onlyFile },
    { list: (folder) => disk.list(folder), read: (file) => disk.read(file) },
  );
  return {
    root,
    onlyFile,
    path: projectPath({ root, onlyFile }),
    editor,
    pipeline,
    context: context ?? newRunContext(pipeline, new Date()),
    known: NOTHING_KNOWN,
    renamings: watchRenamings(),
    apply({ edited, written = [], context }) {
      if (edited !== undefined) pipeline.files.edited(edited);
      for (const one of written) pipeline.files.changed(one);
      // What it has noted of the folders may no longer hold.
      if (written.length) disk = openDisk();
      if (context) this.context = ifSame(this.context, context);
    },
  };
}

export function projectPath({ root, onlyFile }: Home): string {
  return path.join(root, onlyFile ?? '');
}

/** A thread's pipelines, by their paths. */
export class Projects extends Map<string, Project> {
  at(folder: string): Project | undefined {
    return this.get(keyOf(tidyPath(folder)));
  }

  /** The innermost pipeline that has a file. */
  holding(absolute: string): { project: Project; file: string } | undefined {
    for (let at = absolute; ; at = path.dirname(at)) {
      const project = this.at(at);
      if (project) return { project, file: pathFrom(project.root, absolute) ?? '' };
      if (path.dirname(at) === at) return undefined;
    }
  }
}
