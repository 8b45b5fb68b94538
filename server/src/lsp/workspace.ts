// Which pipelines there are, and which of them a change touches.
import fs from 'node:fs';
import path from 'node:path';
import { type Home, holdsFolder, homeOf, isFolder, manifestFolderAround, pathFrom } from '../disk';
import { MANIFEST } from '../pipeline';
import { createProject, type Project } from './project';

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
  /** A file or folder was edited, made or deleted. */
  changed(absolute: string): void;
}

export interface Listener {
  changed(project: Project): void;
  removed(project: Project): void;
}

export function createWorkspace(openText: (absolute: string) => string | undefined, listener: Listener): Workspace {
  const projects = new Map<string, Project>();
  /** Pipelines that have no manifest, because the user asked for them. */
  const pinned = new Set<Project>();
  let folders: string[] = [];
  const isWatched = (absolute: string): boolean => folders.some((folder) => pathFrom(folder, absolute) !== undefined);

  function add(home: Home): Project {
    const made = createProject(home, { openText, isWatched });
    const known = projects.get(made.path);
    if (known) return known;
    projects.set(made.path, made);
    for (const other of home.onlyFile ? [] : projects.values()) {
      if (other.onlyFile && pathFrom(home.root, other.path) !== undefined) remove(other);
    }
    listener.changed(made);
    return made;
  }

  function remove(project: Project): void {
    projects.delete(project.path);
    pinned.delete(project);
    listener.removed(project);
  }

  function find(absolute: string): ReturnType<Workspace['find']> {
    for (let at = absolute; ; at = path.dirname(at)) {
      const project = projects.get(at);
      if (project) return { project, file: pathFrom(project.root, absolute) ?? '' };
      if (path.dirname(at) === at) return undefined;
    }
  }

  function notice(absolute: string): void {
    const root = manifestFolderAround(absolute);
    if (root !== undefined) add({ root });
  }

  return {
    get: (at) => projects.get(at),
    find,
    notice,
    open(absolute) {
      notice(absolute);
      const around = find(absolute)?.project;
      if (around && (!isFolder(absolute) || holdsFolder({ ...around, ...around.snapshot() }, absolute))) return around;
      if (!fs.existsSync(absolute)) throw new Error(`There is no file or folder ${absolute}.`);
      const project = add(homeOf(absolute));
      pinned.add(project);
      return project;
    },
    close(at) {
      const project = projects.get(at);
      if (project && pinned.delete(project) && !fs.existsSync(path.join(project.path, MANIFEST))) remove(project);
    },
    setFolders(next) {
      const watched = [...projects.values()].filter(({ root }) => isWatched(root));
      folders = next;
      for (const project of watched) if (!isWatched(project.root) && !pinned.has(project)) remove(project);
      for (const root of folders.flatMap(manifestFoldersIn)) add({ root });
    },
    changed(absolute) {
      if (absolute.split(path.sep).includes('.git')) return;
      for (const project of projects.values()) {
        if (!project.forget(absolute)) continue;
        const proof = pinned.has(project) ? project.path : path.join(project.root, MANIFEST);
        if (fs.existsSync(proof)) listener.changed(project);
        else remove(project);
      }
      // A folder that was moved here comes as one event.
      const searched = path.basename(absolute) === MANIFEST ? path.dirname(absolute) : absolute;
      if (searched.split(path.sep).includes('node_modules') || !isFolder(searched)) return;
      if (searched === absolute || !projects.has(searched))
        for (const root of manifestFoldersIn(searched)) add({ root });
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
  return entries.flatMap((entry) => {
    if (entry.name === MANIFEST) return [folder];
    const isSearched = entry.isDirectory() && !entry.name.startsWith('.') && entry.name !== 'node_modules';
    return isSearched ? manifestFoldersIn(path.join(folder, entry.name)) : [];
  });
}
