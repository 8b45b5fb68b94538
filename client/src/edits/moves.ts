// A move in the Explorer updates what refers to the file, and asks first if something would break.
import { basename } from 'node:path';
import * as vscode from 'vscode';
import type * as lsp from 'vscode-languageclient/node';

type MovedFiles = vscode.FileRenameEvent['files'];
export type PlanMoves = (files: MovedFiles) => Promise<{ edit: lsp.WorkspaceEdit; breaks: string[] }>;

const MOST_LISTED = 8;
const GO_ON = 'Move Anyway';

/** VS Code lets an extension delay a move but not stop it, so one that the user declines is moved back. */
export function guardMoves(plan: PlanMoves) {
  const keyOf = ({ oldUri, newUri }: MovedFiles[number]) => `${oldUri} ${newUri}`;
  /** Until the user has agreed, since VS Code stops waiting for the answer after a while. */
  const unwanted = new Set<string>();
  const returning = new Set<string>();

  return {
    async willMove({ files, token }: vscode.FileWillRenameEvent): Promise<lsp.WorkspaceEdit | undefined> {
      if (files.filter((file) => returning.delete(keyOf(file))).length) return undefined;
      for (const file of files) unwanted.delete(keyOf(file));
      const { edit, breaks } = await plan(files);
      if (!breaks.length) return edit;
      if (token.isCancellationRequested) return undefined;
      for (const file of files) unwanted.add(keyOf(file));
      if (!(await confirm(files, breaks))) return undefined;
      if (token.isCancellationRequested)
        void vscode.window.showWarningMessage('Nothing was moved, since VS Code had stopped waiting. Move it again.');
      for (const file of files) unwanted.delete(keyOf(file));
      return edit;
    },
    async didMove({ files }: vscode.FileRenameEvent): Promise<void> {
      const back = new vscode.WorkspaceEdit();
      const declined = files.filter((file) => unwanted.delete(keyOf(file)));
      for (const { oldUri, newUri } of declined) {
        returning.add(keyOf({ oldUri: newUri, newUri: oldUri }));
        back.renameFile(newUri, oldUri);
      }
      if (declined.length) await vscode.workspace.applyEdit(back);
    },
  };
}

async function confirm(files: MovedFiles, breaks: string[]): Promise<boolean> {
  const what = files.length > 1 ? `these ${files.length} items` : basename(files[0]?.oldUri.fsPath ?? '');
  const more = breaks.length > MOST_LISTED ? [`And ${breaks.length - MOST_LISTED} more.`] : [];
  const detail = [...breaks.slice(0, MOST_LISTED), ...more].join('\n\n');
  const question = `Moving ${what} breaks the pipeline in ${breaks.length > 1 ? `${breaks.length} places` : 'one place'}.`;
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, GO_ON)) === GO_ON;
}
