import * as vscode from 'vscode';
import type { Pipelines } from '../pipelines';

/** What Microsoft's mssql extension asks of other SQL extensions. It hides its buttons on the files that they own. */
export interface UriOwnershipApi {
  ownsUri(uri: vscode.Uri): boolean;
  onDidChangeUriOwnership: vscode.Event<void>;
}

/** We own the tasks' files, whose raw text mssql can't run. Their rendered SQL is left to it. */
export function createUriOwnershipApi(extension: vscode.ExtensionContext, pipelines: Pipelines): UriOwnershipApi {
  const changed = new vscode.EventEmitter<void>();
  extension.subscriptions.push(
    changed,
    pipelines.onDidChange(() => changed.fire()),
  );
  return { ownsUri: (uri) => pipelines.tasksIn(uri).length > 0, onDidChangeUriOwnership: changed.event };
}
