import type * as vscode from 'vscode';

/**
 * What Microsoft's mssql extension asks of other SQL extensions. It hides its buttons on the files that they own.
 * We own the tasks' files, whose raw text it can't run. Their rendered SQL is left to it.
 */
export interface UriOwnershipApi {
  ownsUri(uri: vscode.Uri): boolean;
  onDidChangeUriOwnership: vscode.Event<void>;
}
