import * as vscode from 'vscode';
import type { FilePosition, Span } from '../../server/src/base';
import type { PipelineView } from '../../server/src/lsp';
import { isReachedBy } from './task-files';

/** With an `end`, all that lies between is selected. */
export type FilePlace = FilePosition & { end?: Omit<FilePosition, 'file'> };

/** Opens a place in a pipeline's file: where that file is already on screen, else in `column`. */
export async function reveal(pipeline: PipelineView, position: FilePlace, column?: vscode.ViewColumn) {
  const { uri, selection } = locate(pipeline, position);
  await vscode.commands.executeCommand('vscode.open', uri, {
    selection,
    viewColumn: editorOf(uri)?.viewColumn ?? column,
  });
}

/** The start of a file gives no selection, so that an editor that is open keeps its cursor. */
export function locate(pipeline: PipelineView, { file, line, column, end }: FilePlace) {
  const start = new vscode.Position(line - 1, column - 1);
  const stop = end ? new vscode.Position(end.line - 1, end.column - 1) : start;
  return {
    uri: uriOf(pipeline, file),
    selection: line > 1 || column > 1 || end ? new vscode.Range(start, stop) : undefined,
  };
}

export function uriOf({ root }: PipelineView, file: string): vscode.Uri {
  return vscode.Uri.joinPath(vscode.Uri.file(root), file);
}

export function rangeOf(document: vscode.TextDocument, { start, end }: Span): vscode.Range {
  return new vscode.Range(document.positionAt(start), document.positionAt(end));
}

export function editorOf(uri: vscode.Uri): vscode.TextEditor | undefined {
  return vscode.window.visibleTextEditors.find(({ document }) => `${document.uri}` === `${uri}`);
}

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
}

export function uriIn({ input }: vscode.Tab): vscode.Uri | undefined {
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

/** The text of each open file that the pipeline may read, by absolute path. */
export function openTexts(
  pipeline: Pick<PipelineView, 'root' | 'outer'>,
  isWanted = (_: vscode.TextDocument) => true,
): Record<string, string> {
  const inside = vscode.workspace.textDocuments.filter(
    ({ uri }) => uri.scheme === 'file' && isReachedBy(pipeline, uri.fsPath),
  );
  return Object.fromEntries(inside.filter(isWanted).map((document) => [document.uri.fsPath, document.getText()]));
}

export function unsavedIn(pipeline: Pick<PipelineView, 'root' | 'outer'>): Record<string, string> {
  return openTexts(pipeline, ({ isDirty }) => isDirty);
}
