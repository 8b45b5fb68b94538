import * as vscode from 'vscode';
import type { TaskRef } from '../../../server/src/lsp';
import { PREVIEW_SCHEME } from '../names';

/** The address says what to render, and its last part is the tab's title. */
export function previewUri({ path, task }: TaskRef): vscode.Uri {
  return vscode.Uri.from({ scheme: PREVIEW_SCHEME, path: `/${task}.rendered.sql`, query: path });
}

export function previewedTask({ scheme, path, query }: vscode.Uri): TaskRef | undefined {
  return scheme === PREVIEW_SCHEME ? { path: query, task: path.slice(1, -'.rendered.sql'.length) } : undefined;
}
