import * as vscode from 'vscode';
import { showError } from './notifications';
import { chooseFolder } from './open-as-pipeline';
import { pathKey } from './paths';
import type { Pipelines } from './pipelines';
import { FIRST_TEMPLATE, problemWithName, writeStarter } from './starter';
import { withoutLinks } from './words';

/** In the global state: a new pipeline's folder, left for the window that opens it. */
const TO_SHOW = 'newPipelineFolder';

export function registerNewPipeline(extension: vscode.ExtensionContext, pipelines: Pipelines): void {
  async function newPipeline(argument: unknown): Promise<void> {
    const parent = argument instanceof vscode.Uri ? argument : await chooseParent();
    const name = parent && (await askForName(parent.fsPath));
    if (!parent || !name) return;
    const folder = vscode.Uri.joinPath(parent, name);
    try {
      writeStarter(folder.fsPath, new Date());
    } catch (error) {
      return void showError(`Can't make ${name}: ${(error as Error).message}`);
    }
    if (vscode.workspace.workspaceFolders?.length) return show(folder);
    // Opening a folder ends this extension host.
    await extension.globalState.update(TO_SHOW, pathKey(folder.fsPath));
    await vscode.commands.executeCommand('vscode.openFolder', folder);
  }

  async function show(folder: vscode.Uri): Promise<void> {
    await vscode.window.showTextDocument(vscode.Uri.joinPath(folder, FIRST_TEMPLATE));
    const pipeline = await pipelines.open(folder.fsPath);
    if (pipeline) await vscode.commands.executeCommand('sqldag.showGraph', { path: pipeline.path });
  }

  extension.subscriptions.push(vscode.commands.registerCommand('sqldag.newPipeline', newPipeline));
  const toShow = extension.globalState.get(TO_SHOW);
  const opened = vscode.workspace.workspaceFolders?.find(({ uri }) => pathKey(uri.fsPath) === toShow);
  if (opened) void extension.globalState.update(TO_SHOW, undefined).then(() => show(opened.uri));
}

async function chooseParent(): Promise<vscode.Uri | undefined> {
  const [first, ...others] = vscode.workspace.workspaceFolders ?? [];
  if (!first) return chooseFolder("Choose where the new pipeline's folder goes", 'Create Here');
  if (!others.length) return first.uri;
  return (await vscode.window.showWorkspaceFolderPick({ placeHolder: 'Choose a folder for the new pipeline' }))?.uri;
}

function askForName(parent: string): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: 'New Pipeline',
    prompt: withoutLinks(`The name of its DAG, and of its new folder in ${parent}`),
    value: 'my_pipeline',
    ignoreFocusOut: true,
    validateInput: (name) => problemWithName(parent, name),
  });
}
