// Which pipelines there are, and which of them a change touches.
import fs from 'node:fs';
import path from 'node:path';
import { isAbove } from '../base';
import { MANIFEST } from '../config';
import {
  type Home,
  holdsFolder,
  homeOf,
  isFolder,
  manifestFolderAround,
  manifestFolders,
  openPipelines,
  pathBetween,
  pathFrom,
  pathKey,
} from '../disk';
import { isAffectedBy, outerPathsOf, usesFile } from '../project';
import type { RunContext } from '../render';
import { type Editor, tidyPath } from './editor';
import { wholly } from './first-read';
import { type Change, createProject, fileIn, type Project, type Projects, projectPath } from './project';

export interface Workspace {
  /** The pipeline of a file or folder. One outside every pipeline becomes one. */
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
  setContext(path: string, context: RunContext): void;
}

export interface Listener {
  added(project: Project): void;
  changed(project: Project, change: Change): void;
  removed(project: Project): void;
}

export function createWorkspace(editor: Editor, projects: Projects, listener: Listener): Workspace {
  /** Pipelines that have no manifest, because the user asked for them. */
  const pinned = new Set<Project>();
  let folders: string[] = [];
  /** Whether the editor tells us of changes there. */
  const isWatched = ({ root }: Pick<Project, 'root'>): boolean =>
    folders.some((folder) => pathFrom(folder, root) !== undefined);

  /** The path from its root of a file or folder that can bear on a pipeline. */
  function pathIn({ root, pipeline, links }: Project, absolute: string): string | undefined {
    const file = pathBetween(root, absolute);
    return isAbove(file) && (isAffectedBy(pipeline.files, file) || links.namesOf(file).length)
      ? file
      : pathFrom(root, absolute);
  }

  /** What may have changed without our being told. */
  function unwatched(project: Project): string[] {
    if (!isWatched(project)) return [''];
    const outer = [...outerPathsOf(project.pipeline.files)];
    const top = path.join(project.root, project.pipeline.files.options.repository?.place.replace(/[^/]+/g, '..') ?? '');
    return !outer.length || isWatched({ root: top })
      ? []
      : outer.filter((one) => !isWatched({ root: path.join(project.root, one) }));
  }

  /** A lone file that a pipeline has begun to use is that pipeline's. */
  function dropClaimed(): void {
    for (const one of projects.values()) if (one.onlyFile && projects.sharing(one.path).length) remove(one);
  }

  function add(home: Home): Project {
    const known = projects.at(projectPath(home));
    if (known) return known;
    const made = createProject(home, editor);
    projects.set(pathKey(made.path), made);
    for (const other of home.onlyFile ? [] : projects.values()) {
      if (other.onlyFile && pathFrom(home.root, other.path) !== undefined) remove(other);
    }
    listener.added(made);
    dropClaimed();
    return made;
  }

  function remove(project: Project): void {
    projects.delete(pathKey(project.path));
    pinned.delete(project);
    listener.removed(project);
  }

  function keepOrRemove(project: Project, change: Change): void {
    project.apply(change);
    const proof = pinned.has(project) ? project.path : path.join(project.root, MANIFEST);
    if (fs.existsSync(proof)) listener.changed(project, change);
    else remove(project);
    dropClaimed();
  }

  function notice(absolute: string): void {
    const root = manifestFolderAround(tidyPath(absolute));
    if (root !== undefined) add({ root });
  }

  /** They may lie outside the workspace's folders. */
  function noticeUsers(absolute: string): void {
    if (isFolder(absolute) || !fs.existsSync(absolute)) return;
    const held = projects.holding(absolute);
    if (held && (held.file === MANIFEST || usesFile(held.project.pipeline, held.file))) return;
    for (const { root, pipeline } of openPipelines(absolute))
      if (pipeline.text(MANIFEST) !== undefined) add({ root: tidyPath(root) });
  }

  return {
    notice,
    setContext(at, context) {
      const project = projects.at(at);
      if (project) keepOrRemove(project, { context });
    },
    open(absolute) {
      notice(absolute);
      noticeUsers(absolute);
      const found = projects.holding(absolute);
      const holds = ({ project, file }: NonNullable<typeof found>): boolean =>
        !file || !isFolder(absolute) || holdsFolder(wholly(project), absolute);
      if (found && holds(found)) return found.project;
      if (!fs.existsSync(absolute)) throw new Error(`There is no file or folder ${absolute}.`);
      const project = add(homeOf(tidyPath(absolute)));
      pinned.add(project);
      return project;
    },
    close(at) {
      const project = projects.at(at);
      if (project && pinned.delete(project) && !fs.existsSync(path.join(project.path, MANIFEST))) remove(project);
    },
    setFolders(next) {
      const watched = new Set([...projects.values()].filter(isWatched));
      folders = next;
      for (const project of projects.values()) {
        if (watched.has(project) && !isWatched(project) && !pinned.has(project)) remove(project);
        // Nobody has told us what happened there so far.
        if (!watched.has(project) && isWatched(project)) keepOrRemove(project, { written: [''] });
      }
      for (const root of folders.map(tidyPath).flatMap((folder) => manifestFolders(folder))) add({ root });
    },
    edited(absolute) {
      for (const project of projects.values()) {
        const edited = pathIn(project, absolute);
        if (edited !== undefined)
          keepOrRemove(project, { edited: fileIn(project, edited), written: unwatched(project) });
      }
    },
    changed(absolutes) {
      const paths = [...new Set(absolutes)].filter((absolute) => !absolute.split(path.sep).includes('.git'));
      for (const project of projects.values()) {
        const { root } = project;
        const written = paths.flatMap((one) => (pathFrom(one, root) === undefined ? (pathIn(project, one) ?? []) : ''));
        if (written.length) keepOrRemove(project, { written });
      }
      for (const absolute of paths) {
        if (absolute.split(path.sep).includes('node_modules')) continue;
        if (path.basename(absolute) === MANIFEST && fs.existsSync(absolute)) add({ root: path.dirname(absolute) });
        // A folder that was moved here comes as one event.
        else for (const root of isFolder(absolute) ? manifestFolders(tidyPath(absolute)) : []) add({ root });
      }
    },
  };
}
