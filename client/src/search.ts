// Whether there is a pipeline at all, found out without the language server.
import { existsSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { MANIFEST } from '../../server/src/config';
import { REMEMBERED_FOLDERS, SQL_LANGUAGES } from './names';

/**
 * Gives `openFound` a manifest and the remembered folders, now and whenever there may be new ones. The server finds the
 * other manifests itself. Returns a function that waits for the searches so far.
 */
export function searchForPipelines(extension: vscode.ExtensionContext, openFound: (paths: string[]) => Promise<void>) {
  let searches: Promise<unknown> = Promise.resolve();

  function search(find: () => Promise<string[]>): void {
    const done = find().then((paths) => (paths.length ? openFound(paths) : undefined));
    searches = Promise.allSettled([searches, done]).then(() =>
      vscode.commands.executeCommand('setContext', 'sqldag.searched', true),
    );
  }

  async function inWorkspace(): Promise<string[]> {
    const manifests = await vscode.workspace.findFiles(`**/${MANIFEST}`, '**/node_modules/**', 1);
    return [
      ...manifests.map(({ fsPath }) => fsPath),
      ...vscode.workspace.textDocuments.flatMap(manifestAround),
      ...extension.workspaceState.get<string[]>(REMEMBERED_FOLDERS, []),
    ];
  }

  const manifests = vscode.workspace.createFileSystemWatcher(`**/${MANIFEST}`, false, true, true);
  extension.subscriptions.push(
    manifests,
    manifests.onDidCreate(() => search(inWorkspace)),
    vscode.workspace.onDidChangeWorkspaceFolders(() => search(inWorkspace)),
    // A file may be opened with no folder, or with one that is only a part of its pipeline. And a folder that was
    // moved here is one event, which doesn't name the manifest in it.
    vscode.workspace.onDidOpenTextDocument((document) => search(async () => manifestAround(document))),
  );
  search(inWorkspace);
  return () => searches;
}

function manifestAround({ uri, languageId }: vscode.TextDocument): string[] {
  if (uri.scheme !== 'file' || !SQL_LANGUAGES.includes(languageId)) return [];
  for (let at = uri.fsPath; at !== path.dirname(at); at = path.dirname(at)) {
    const manifest = path.join(path.dirname(at), MANIFEST);
    if (existsSync(manifest)) return [manifest];
  }
  return [];
}
