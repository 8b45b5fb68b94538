// Paths to offer.
import { type Pipeline, repositoryPath, TEMPLATE_FILE } from '../project';
import type { Completion } from './completion-item';

/** One of a search folder says where it lies. */
export function fileCompletion(pipeline: Pipeline, name: string): Completion {
  const file = pipeline.fileNamed(name);
  return { label: name, kind: 'file', ...(file !== name && { detail: file }) };
}

const DEEPEST = 3;
const MOST_FOLDERS = 500;

/** The folders of the repository that hold templates, from the top down to a few levels. */
export function nearbyFolders({ files }: Pipeline): string[] {
  const top = files.options.repository?.place.replace(/[^/]+/g, '..') ?? '';
  const depths = new Map([[top, 0]]);
  const found = new Set<string>();
  for (const [folder, depth] of depths) {
    for (const { name, isFolder } of entriesOf(files, folder)) {
      const path = /^(\.|node_modules$)/.test(name) ? undefined : repositoryPath(files, `${folder || '.'}/${name}`);
      if (path === undefined) continue;
      if (isFolder && depth < DEEPEST && depths.size < MOST_FOLDERS) depths.set(path, depth + 1);
      if (!isFolder && TEMPLATE_FILE.test(name) && folder) found.add(folder);
    }
  }
  return [...found].sort();
}

function entriesOf(files: Pipeline['files'], folder: string) {
  try {
    return files.list(folder);
  } catch {
    return [];
  }
}
