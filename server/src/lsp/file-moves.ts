// Files and folders that the editor is about to move.
import path from 'node:path';
import type * as lsp from 'vscode-languageserver';
import type { TextEdit } from '../base';
import * as ide from '../ide';
import type { Pipeline } from '../project';
import { converterFor } from './convert';
import { pathOf } from './editor';
import type { Project, Projects } from './project';
import type { Requests } from './protocol';

/** The last Rename Symbol that moves a file, with the texts that it edits as they were. */
const lastRenames = new WeakMap<Project, { moves: string; texts: [string, string | undefined][] }>();

/** The editor will ask about that move too, after it has made the edits. */
export function noteRename(project: Project, pipeline: Pipeline, moves: ide.Move[], edits: TextEdit[]): void {
  const texts = edits.map(({ file }): [string, string | undefined] => [file, pipeline.text(file)]);
  lastRenames.set(project, { moves: JSON.stringify(moves), texts });
}

export function planMoves(
  projects: Projects,
  { files }: lsp.RenameFilesParams,
): Requests['sqldag/planMoves']['result'] {
  const changes: NonNullable<lsp.WorkspaceEdit['changes']> = {};
  const breaks: string[] = [];
  for (const [project, moves] of movesByProject(projects, files)) {
    const { pipeline } = project;
    if (isEdited(project, pipeline, moves)) continue;
    const plan = ide.planMove(pipeline, moves);
    project.renamings.expect(plan.renamings);
    Object.assign(changes, converterFor(project).edit(plan.edits).changes);
    breaks.push(...plan.breaks);
  }
  return { edit: { changes }, breaks };
}

export function movesByProject(projects: Projects, files: lsp.FileRename[]): Map<Project, ide.Move[]> {
  const moves = new Map<Project, ide.Move[]>();
  for (const { oldUri, newUri } of files) {
    const [source, destination] = [pathOf(oldUri), pathOf(newUri)];
    const found = source === undefined ? undefined : projects.holding(source);
    if (!found?.file || found.project.onlyFile || destination === undefined) continue;
    const { project, file: from } = found;
    const target = projects.holding(path.dirname(destination));
    const name = path.basename(destination);
    const to = target?.project === project ? path.posix.join(target.file, name) : `../${name}`;
    moves.set(project, [...(moves.get(project) ?? []), { from, to }]);
  }
  return moves;
}

function isEdited(project: Project, pipeline: Pipeline, moves: ide.Move[]): boolean {
  const last = lastRenames.get(project);
  lastRenames.delete(project);
  return last?.moves === JSON.stringify(moves) && last.texts.some(([file, text]) => pipeline.text(file) !== text);
}
