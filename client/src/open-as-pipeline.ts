// Folders with no manifest that the user treats as pipelines. The workspace remembers them.
import * as vscode from 'vscode';
import { MANIFEST } from '../../server/src/pipeline/model';
import { withoutLinks } from './connections/words';
import type { Pipelines } from './pipelines';

export function registerOpenAsPipeline(extension: vscode.ExtensionContext, pipelines: Pipelines): void {
  async function open(argument: unknown): Promise<void> {
    const folder = argument instanceof vscode.Uri ? argument : await chooseFolder();
    const pipeline = folder && (await pipelines.open(folder.fsPath));
    if (!pipeline) return;
    if (pipeline.path !== folder.fsPath) {
      const message = `${vscode.workspace.asRelativePath(folder)} is already part of the pipeline ${pipeline.dagId}.`;
      void vscode.window.showInformationMessage(withoutLinks(message));
    } else if (!(await exists(vscode.Uri.joinPath(folder, MANIFEST)))) await pipelines.remember(pipeline.path);
    await vscode.commands.executeCommand('sqldag.showGraph', { path: pipeline.path });
  }

  async function close(argument: unknown): Promise<void> {
    const pipeline = await pipelines.pickPipeline(argument);
    if (pipeline) await pipelines.close(pipeline.path);
  }

  extension.subscriptions.push(
    vscode.commands.registerCommand('sqldag.openAsPipeline', open),
    vscode.commands.registerCommand('sqldag.closePipeline', close),
  );
}

async function chooseFolder(): Promise<vscode.Uri | undefined> {
  const chosen = await vscode.window.showOpenDialog({
    title: 'Choose a folder of .sql files',
    openLabel: 'Open as Pipeline',
    canSelectFiles: false,
    canSelectFolders: true,
    defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
  });
  return chosen?.[0];
}

function exists(uri: vscode.Uri): Thenable<boolean> {
  return vscode.workspace.fs.stat(uri).then(
    () => true,
    () => false,
  );
}
