// Follows a pipeline that is moved in the Explorer, for the views and stores that know it by its path.
import { existsSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { MANIFEST } from '../../server/src/config';
import type { PipelineView } from '../../server/src/lsp';
import type { PipelineRename } from '../../server/src/run';
import { pathWithin } from './paths';
import type { Pipelines } from './pipelines';
import { isLoneFile } from './task-files';

export function registerRenames(extension: vscode.ExtensionContext, pipelines: Pipelines): void {
  /** Those that have gone stay, since the server may tell of that before VS Code tells of the move. */
  const seen = new Map<string, PipelineView>();

  async function follow(old: PipelineView, to: string): Promise<void> {
    seen.delete(old.path);
    const [isRemembered, isLone] = [pipelines.isRemembered(old.path), isLoneFile(old)];
    // It may have stopped being a pipeline long ago.
    if (!isRemembered && !isLone && !existsSync(path.join(to, MANIFEST))) return;
    const tell = (tasks: PipelineRename['tasks']) =>
      pipelines.renamed({ from: old.path, to, tasks, groups: [], params: [], confKeys: [] });
    // At once, so that nothing runs there in a new run context. A lone file's new id is the server's to say.
    if (!isLone) tell([]);
    await pipelines.close(old.path);
    const next = await pipelines.open(to);
    if (next?.path !== to) return;
    if (isRemembered) await pipelines.remember(to);
    const [before, after] = [old.tasks[0]?.id, next.tasks[0]?.id];
    if (isLone && before && after) tell([[before, after]]);
  }

  extension.subscriptions.push(
    pipelines.onDidChange((at) => {
      const view = pipelines.get(at);
      if (view) seen.set(view.path, view);
    }),
    vscode.workspace.onDidRenameFiles(({ files }) => {
      for (const view of [...seen.values()]) {
        const to = movedPath(files, view.path);
        if (to !== view.path) follow(view, to).catch(() => undefined);
      }
    }),
  );
}

export function movedPath(files: vscode.FileRenameEvent['files'], absolute: string): string {
  for (const { oldUri, newUri } of files) {
    const inside = pathWithin(oldUri.fsPath, absolute);
    if (inside !== undefined) return path.join(newUri.fsPath, inside);
  }
  return absolute;
}
