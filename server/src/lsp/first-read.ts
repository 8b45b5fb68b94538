// A large folder takes seconds to read. Until then, only the files that the editor has asked about count as tasks.
import { weaklyMemoized } from '../base';
import { discoveryOf, outlineAmongAll, type PipelineFiles, wholeTree } from '../project';
import type { Project } from './project';
import { FEW_TASKS, SLICE, takeMessages } from './threads';

/** Settles once every file counts: with true if for a while not all did. */
export const firstRead = weaklyMemoized(async ({ pipeline: { files } }: Project): Promise<boolean> => {
  const { sqlFiles } = discoveryOf(files).listing;
  if (sqlFiles.length <= FEW_TASKS) return false;
  files.readSoFar.value = new Set();
  let sliceEnd = 0;
  try {
    for (const _ of readSteps(files, sqlFiles)) {
      if (performance.now() < sliceEnd) continue;
      await takeMessages();
      sliceEnd = performance.now() + SLICE;
    }
  } catch {
    // The checker meets the same fault, and reports it.
  }
  files.readSoFar.value = undefined;
  return true;
});

export function readAhead({ pipeline: { files } }: Project, file: string): void {
  const read = files.readSoFar.value;
  if (read && !read.has(file)) files.readSoFar.value = new Set(read).add(file);
}

/** Has every file count at once. */
export function wholly(project: Project): Project {
  project.pipeline.files.readSoFar.value = undefined;
  return project;
}

function* readSteps(files: PipelineFiles, sqlFiles: string[]): Generator<unknown> {
  for (const file of sqlFiles) yield outlineAmongAll(files, file);
  yield* wholeTree.ahead(files);
  // Or else the first name that is typed in a tag waits for their index.
  yield* wholeTree.answer(files).taskNames.ahead();
}
