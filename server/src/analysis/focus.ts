// One file's task without the rest of its pipeline, for a caller that can't wait for thousands of headers.

import { memoized } from '../base';
import { parseTemplate } from '../jinja';
import {
  discoveryOf,
  holdsRunner,
  LOADING_TAG,
  type LoadOptions,
  loadsOf,
  narrowedPlan,
  type Pipeline,
  type ReadSource,
  type SourceFiles,
  sourcesFor,
  taskNameOf,
  taskTreeOf,
} from '../project';
import { snapshotOf } from './load';

/**
 * Gives what `use` would for the whole pipeline. It is tried on the file's task alone, and called again if it throws,
 * looks up a task by name, loads another task's file, or calls `needAllTasks`, as it must to go through `tasks` for others.
 */
export function withFocus<Result>(
  files: SourceFiles,
  options: LoadOptions,
  file: string,
  use: (pipeline: Pipeline, needAllTasks: () => void) => Result,
): Result {
  const { read } = sourcesFor(files, options);
  const discovery = discoveryOf(files, read, options);
  const { sqlFiles } = discovery.listing;
  // These may have the same id, or be meant by the same entry of `tasks`.
  const own = lastNameOf(file);
  const plan = narrowedPlan(discovery, read, (other) => lastNameOf(other) === own);
  const tasks = plan.placed.filter(({ task }) => task.file === file);
  // Were another file to load it, it would be no task, and would lose the SQL that a model or a check adds.
  // So would one that a runner has commented out. A runner's own tasks depend on what it runs.
  const mayBeLeftOut = (): boolean =>
    mayBeLoaded(file, sqlFiles, read) || sqlFiles.some((other) => holdsRunner(read, other));
  if (!holdsRunner(read, file) && (tasks.every(({ task }) => task.scriptPath === file) || !mayBeLeftOut())) {
    let isEnough = plan.placed.length === plan.tasks.size && tasks.length > 0;
    const isListed = memoized((path: string) => sqlFiles.includes(path));
    const readOwn: ReadSource = (path) => {
      isEnough &&= path === file || !isListed(path);
      return read(path);
    };
    const needAllTasks = (): [] => {
      isEnough = false;
      return [];
    };
    try {
      const result = use(
        snapshotOf({ ...plan, taskNames: { ...plan.taskNames, matches: needAllTasks } }, readOwn),
        needAllTasks,
      );
      if (isEnough) return result;
    } catch {
      // What it says of the mistake may name other tasks.
    }
  }
  return use(snapshotOf(taskTreeOf(discovery, read), read), () => {});
}

function lastNameOf(file: string): string {
  const name = taskNameOf(file);
  return name.slice(name.lastIndexOf('.') + 1);
}

/** Only the tags are parsed, so one in a comment counts too. */
function mayBeLoaded(file: string, sqlFiles: string[], read: ReadSource): boolean {
  const opener = new RegExp(LOADING_TAG, 'g');
  const parsed = memoized((tag: string) => parseTemplate(tag));
  const paths = new Set(sqlFiles);
  for (const path of paths) {
    const text = read(path)?.text ?? '';
    for (let found = opener.exec(text); found; found = opener.exec(text)) {
      const end = text.indexOf('%}', found.index);
      const tag = end < 0 ? undefined : parsed(text.slice(found.index, end + 2));
      if (!tag || tag.problems.length) return true;
      for (const loaded of loadsOf(tag)) {
        if (loaded === file) return true;
        if (loaded) paths.add(loaded);
      }
    }
  }
  return false;
}
