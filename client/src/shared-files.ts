// Files that lie outside the folder of a pipeline that uses them.
import path from 'node:path';
import * as vscode from 'vscode';
import type { LanguageServer } from './language-server';
import { showInformation } from './notifications';
import { watchFiles } from './output/tracker';
import { chooseAmong, subjectOf } from './pick';
import type { Pipelines } from './pipelines';
import { outerPatterns } from './task-files';

export function registerSharedFiles(extension: vscode.ExtensionContext, pipelines: Pipelines, server: LanguageServer) {
  const watchers = new Map<string, vscode.Disposable>();

  async function choose(argument: unknown): Promise<void> {
    await pipelines.wake();
    const file = subjectOf(argument)?.path;
    const users = file === undefined ? [] : pipelines.using(file);
    if (users.length < 2) return void showInformation('Open a file that several pipelines use, to choose one of them.');
    const chosen = await chooseAmong(users, `Show ${path.basename(file ?? '')} as part of which pipeline?`);
    if (chosen) pipelines.focus(chosen.path);
  }

  /** The workspace's own watcher reports nothing outside its folders. */
  function watch(): void {
    const patterns = pipelines.all().flatMap(outerPatterns);
    const wanted = new Map(
      patterns
        .filter(([folder]) => !vscode.workspace.getWorkspaceFolder(vscode.Uri.file(folder)))
        .map((pattern) => [pattern.join('\0'), pattern]),
    );
    for (const [key, watcher] of watchers) if (!wanted.has(key) && watchers.delete(key)) watcher.dispose();
    for (const [key, [folder, glob]] of wanted) {
      if (watchers.has(key)) continue;
      watchers.set(key, watchFiles(new vscode.RelativePattern(vscode.Uri.file(folder), glob), server.reportChange));
    }
  }

  extension.subscriptions.push(
    vscode.commands.registerCommand('sqldag.choosePipeline', choose),
    pipelines.onDidChange(watch),
    vscode.workspace.onDidChangeWorkspaceFolders(watch),
    { dispose: () => vscode.Disposable.from(...watchers.values()).dispose() },
  );
}
