// Whether there is a pipeline at all, found out without the language server.
import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { MANIFEST } from '../../server/src/config';
import { REMEMBERED_FOLDERS, SQL_LANGUAGES } from './names';

/** In milliseconds, so that a build that makes many folders costs few searches. */
const PAUSE = 1000;
const IGNORED = /[\\/](\.git|node_modules|__pycache__)([\\/]|$)/;

/**
 * Gives `openFound` a manifest and the remembered folders, now and whenever there may be new ones. The server finds the
 * other manifests itself. Returns a function that waits for the searches so far.
 */
export function searchForPipelines(extension: vscode.ExtensionContext, openFound: (paths: string[]) => Promise<void>) {
  let searches: Promise<unknown> = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  /** From then on, the server looks into new folders. */
  let isFound = false;

  function search(find: () => Promise<string[]>): void {
    const done = find().then((paths) => (paths.length ? openFound(paths) : undefined));
    searches = Promise.allSettled([searches, done]).then(() =>
      vscode.commands.executeCommand('setContext', 'sqldag.searched', true),
    );
  }

  async function inWorkspace(): Promise<string[]> {
    const manifests = await vscode.workspace.findFiles(`**/${MANIFEST}`, '**/node_modules/**', 1);
    isFound = manifests.length > 0;
    return [
      ...manifests.map(({ fsPath }) => fsPath),
      ...vscode.workspace.textDocuments.flatMap(manifestAround),
      ...extension.workspaceState.get<string[]>(REMEMBERED_FOLDERS, []),
    ];
  }

  /** A folder that is made along with its manifest, or is moved here, may be one event, which doesn't name the manifest. */
  function created({ fsPath }: vscode.Uri): void {
    if (path.basename(fsPath) === MANIFEST) search(inWorkspace);
    else if (!isFound && !timer && isFolder(fsPath)) searchSoon();
  }

  /** The watcher takes a while to start, and a SQL file's manifest may be anywhere. */
  function opened(document: vscode.TextDocument): void {
    search(async () => manifestAround(document));
    if (!isFound && SQL_LANGUAGES.includes(document.languageId)) searchSoon();
  }

  function searchSoon(): void {
    timer ??= setTimeout(() => {
      timer = undefined;
      search(inWorkspace);
    }, PAUSE);
  }

  const watcher = vscode.workspace.createFileSystemWatcher('**', false, true, true);
  extension.subscriptions.push(
    watcher,
    watcher.onDidCreate(created),
    { dispose: () => clearTimeout(timer) },
    vscode.workspace.onDidChangeWorkspaceFolders(() => search(inWorkspace)),
    // A file may be opened with no folder, or with one that is only a part of its pipeline.
    vscode.workspace.onDidOpenTextDocument(opened),
  );
  search(inWorkspace);
  return () => searches;
}

function isFolder(file: string): boolean {
  return !IGNORED.test(file) && existsSync(file) && statSync(file, { throwIfNoEntry: false })?.isDirectory() === true;
}

function manifestAround({ uri, languageId }: vscode.TextDocument): string[] {
  if (uri.scheme !== 'file' || !SQL_LANGUAGES.includes(languageId)) return [];
  for (let at = uri.fsPath; at !== path.dirname(at); at = path.dirname(at)) {
    const manifest = path.join(path.dirname(at), MANIFEST);
    if (existsSync(manifest)) return [manifest];
  }
  return [];
}
