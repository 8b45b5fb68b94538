import * as vscode from 'vscode';
import type { FilePosition, Span } from '../../server/src/base';
import type { PipelineView } from '../../server/src/lsp/protocol';

/** Opens a place in a pipeline's file: where that file is already on screen, else in `column`. */
export async function reveal(pipeline: PipelineView, position: FilePosition, column?: vscode.ViewColumn) {
  const { uri, selection } = locate(pipeline, position);
  const shown = vscode.window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri.toString());
  await vscode.commands.executeCommand('vscode.open', uri, { selection, viewColumn: shown?.viewColumn ?? column });
}

/** The start of a file gives no selection, so that an editor that is open keeps its cursor. */
export function locate(pipeline: PipelineView, { file, line, column }: FilePosition) {
  const start = new vscode.Position(line - 1, column - 1);
  return {
    uri: uriOf(pipeline, file),
    selection: line > 1 || column > 1 ? new vscode.Range(start, start) : undefined,
  };
}

export function uriOf({ root }: PipelineView, file: string): vscode.Uri {
  return vscode.Uri.joinPath(vscode.Uri.file(root), file);
}

export function rangeOf(document: vscode.TextDocument, { start, end }: Span): vscode.Range {
  return new vscode.Range(document.positionAt(start), document.positionAt(end));
}

/** A file outside every pipeline, which a command made a pipeline of its own. */
export function isLoneFile({ path, root }: PipelineView): boolean {
  return path !== root;
}
