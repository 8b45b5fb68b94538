// Folders with no manifest that the user treats as pipelines. The workspace remembers them.
import { existsSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { MANIFEST } from '../../server/src/config';
import { showInformation } from './notifications';
import { pathKey } from './paths';
import { pickPipeline, registerRowCommand } from './pick';
import type { Pipelines } from './pipelines';

export function registerOpenAsPipeline(extension: vscode.ExtensionContext, pipelines: Pipelines): void {
  async function open(argument: unknown): Promise<void> {
    const folder =
      argument instanceof vscode.Uri
        ? argument
        : await chooseFolder('Choose a folder of .sql files', 'Open as Pipeline');
    const pipeline = folder && (await pipelines.open(folder.fsPath));
    if (!pipeline) return;
    if (pathKey(pipeline.path) !== pathKey(folder.fsPath)) {
      const message = `${vscode.workspace.asRelativePath(folder)} is already part of the pipeline ${pipeline.dagId}.`;
      void showInformation(message);
    } else if (!existsSync(path.join(folder.fsPath, MANIFEST))) await pipelines.remember(pipeline.path);
    await vscode.commands.executeCommand('sqldag.showGraph', { path: pipeline.path });
  }

  async function close(argument: unknown): Promise<void> {
    const pipeline = await pickPipeline(pipelines, argument);
    if (pipeline) await pipelines.close(pipeline.path);
  }

  extension.subscriptions.push(
    vscode.commands.registerCommand('sqldag.openAsPipeline', open),
    registerRowCommand('sqldag.closePipeline', close),
  );
}

export async function chooseFolder(title: string, openLabel: string): Promise<vscode.Uri | undefined> {
  const chosen = await vscode.window.showOpenDialog({
    title,
    openLabel,
    canSelectFiles: false,
    canSelectFolders: true,
    defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
  });
  return chosen?.[0];
}
