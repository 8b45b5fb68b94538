// Which pipelines there are, and which of them a change touches.
import fs from 'node:fs';
import path from 'node:path';
import type { Report } from '../analysis';
import { MANIFEST } from '../config';
import { type Home, holdsFolder, homeOf, isFolder, manifestFolderAround, pathFrom } from '../disk';
import { type Editor, keyOf, tidyPath } from './editor';
import { createProject, type Project, projectPath } from './project';

export interface Workspace {
  get(path: string): Project | undefined;
  /** The innermost pipeline that has a file. */
  find(absolute: string): { project: Project; file: string } | undefined;
  /** The same, but a file or folder outside every pipeline becomes one. */
  open(absolute: string): Project;
  /** Undoes `open`. A pipeline with a manifest stays. */
  close(path: string): void;
  /** Takes up the pipeline around a file, if there is one, even outside the workspace's folders. */
  notice(absolute: string): void;
  setFolders(folders: string[]): void;
  /** The editor has other text for a file, or has closed it. */
  edited(absolute: string): void;
  /** These files and folders were written, made or deleted. */
  changed(absolutes: string[]): void;
  checked: Listener['checked'];
}

export interface Listener {
  changed(project: Project, editedFile?: string): void;
  removed(project: Project): void;
  /** Settles once the pipeline as it then is has been checked; with nothing if it can't be, or is gone. */
  checked(project: Project): Promise<Report | undefined>;
}

export function createWorkspace(editor: Editor, listener: Listener): Workspace {
  const projects = new Map<string, Project>();
  /** Pipelines that have no manifest, because the user asked for them. */
  const pinned = new Set<Project>();
  let folders: string[] = [];
  const get = (at: string): Project | undefined => projects.get(keyOf(tidyPath(at)));
  /** Whether the editor tells us of changes there. */
  const isWatched = ({ root }: Project): boolean => folders.some((folder) => pathFrom(folder, root) !== undefined);

  function add(home: Home): Project {
    const known = get(projectPath(home));
    if (known) return known;
    const made = createProject(home, editor);
    projects.set(keyOf(made.path), made);
    for (const other of home.onlyFile ? [] : projects.values()) {
      if (other.onlyFile && pathFrom(home.root, other.path) !== undefined) remove(other);
    }
    listener.changed(made);
    return made;
  }

  function remove(project: Project): void {
    projects.delete(keyOf(project.path));
    pinned.delete(project);
    listener.removed(project);
  }

  function keepOrRemove(project: Project, editedFile?: string): void {
    const proof = pinned.has(project) ? project.path : path.join(project.root, MANIFEST);
    if (fs.existsSync(proof)) listener.changed(project, editedFile);
    else remove(project);
  }

  function find(absolute: string): ReturnType<Workspace['find']> {
    for (let at = absolute; ; at = path.dirname(at)) {
      const project = get(at);
      if (project) return { project, file: pathFrom(project.root, absolute) ?? '' };
      if (path.dirname(at) === at) return undefined;
    }
  }

  function notice(absolute: string): void {
    const root = manifestFolderAround(tidyPath(absolute));
    if (root !== undefined) add({ root });
  }

  return {
    get,
    find,
    notice,
    checked: listener.checked,
    open(absolute) {
      notice(absolute);
      const found = find(absolute);
      const holds = ({ project, file }: NonNullable<typeof found>): boolean =>
        !file || !isFolder(absolute) || holdsFolder({ ...project, ...project.snapshot() }, absolute);
      if (found && holds(found)) return found.project;
      if (!fs.existsSync(absolute)) throw new Error(`There is no file or folder ${absolute}.`);
      const project = add(homeOf(tidyPath(absolute)));
      pinned.add(project);
      return project;
    },
    close(at) {
      const project = get(at);
      if (project && pinned.delete(project) && !fs.existsSync(path.join(project.path, MANIFEST))) remove(project);
    },
    setFolders(next) {
      const watched = new Set([...projects.values()].filter(isWatched));
      folders = next;
      for (const project of projects.values()) {
        if (watched.has(project) && !isWatched(project) && !pinned.has(project)) remove(project);
        // Nobody has told us what happened there so far.
        if (!watched.has(project) && isWatched(project) && project.forget(project.root)) keepOrRemove(project);
      }
      for (const root of folders.map(tidyPath).flatMap(manifestFoldersIn)) add({ root });
    },
    edited(absolute) {
      for (const project of projects.values()) {
        if (!project.edited(absolute)) continue;
        if (!isWatched(project)) project.forget(project.root);
        keepOrRemove(project, pathFrom(project.root, absolute));
      }
    },
    changed(absolutes) {
      const paths = [...new Set(absolutes)].filter((absolute) => !absolute.split(path.sep).includes('.git'));
      for (const project of projects.values()) if (paths.filter(project.forget).length) keepOrRemove(project);
      for (const absolute of paths) {
        if (absolute.split(path.sep).includes('node_modules')) continue;
        if (path.basename(absolute) === MANIFEST && fs.existsSync(absolute)) add({ root: path.dirname(absolute) });
        // A folder that was moved here comes as one event.
        else for (const root of isFolder(absolute) ? manifestFoldersIn(tidyPath(absolute)) : []) add({ root });
      }
    },
  };
}

function manifestFoldersIn(folder: string): string[] {
  let entries: fs.Dirent[];
  try {
    entries = fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    // A pipeline reports its own unreadable folders; others are not our concern.
    return [];
  }
  const subfolders = entries.filter(
    (entry) => entry.isDirectory() && !entry.name.startsWith('.') && entry.name !== 'node_modules',
  );
  const below = subfolders.flatMap(({ name }) => manifestFoldersIn(path.join(folder, name)));
  return entries.some(({ name }) => name === MANIFEST) ? [folder, ...below] : below;
}
