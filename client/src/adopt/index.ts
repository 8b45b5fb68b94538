// Adopt DAG: from a written DAG's file to its manifest.
import path from 'node:path';
import * as vscode from 'vscode';
import { listed, messageOf } from '../../../server/src/base';
import type { Adoption, AdoptJob, AdoptResults } from '../../../server/src/lsp';
import { askScript } from '../fork';
import { confirm, isTrustedFor, showError, showInformation } from '../notifications';
import type { Pipelines } from '../pipelines';
import { count, withoutLinks } from '../words';
import { PYTHON_SETTING, pythonFor } from './python';

export function registerAdopt(extension: vscode.ExtensionContext, pipelines: Pipelines): void {
  const script = extension.asAbsolutePath('dist/adopt.js');

  /** Undefined if it was cancelled. */
  function run<Action extends AdoptJob['action']>(title: string, job: AdoptJob & { action: Action }) {
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: withoutLinks(title),
      cancellable: job.action === 'export',
    };
    return vscode.window.withProgress(options, (_, token) => {
      const cancel = new AbortController();
      token.onCancellationRequested(() => cancel.abort());
      return askScript<AdoptResults[Action]>(script, job, cancel.signal).catch((error: unknown) => {
        if (!cancel.signal.aborted) throw error;
      });
    });
  }

  async function adopt(uri: vscode.Uri): Promise<void> {
    const file = uri.fsPath;
    const folder = vscode.workspace.getWorkspaceFolder(uri) ?? vscode.workspace.workspaceFolders?.[0];
    const place = { file, cwd: folder?.uri.fsPath ?? path.dirname(file) };
    const python = await pythonFor(uri);
    const exported = await run(`Loading ${path.basename(file)}`, { action: 'export', ...place, python });
    const dagId = exported && (await pickDag(exported.dags.map(({ id }) => id)));
    if (!exported || !dagId) return;
    const write = (force: boolean) => run(`Adopting ${dagId}`, { action: 'adopt', ...place, exported, dagId, force });
    let result = await write(false);
    if (result && 'existing' in result) {
      const name = vscode.workspace.asRelativePath(result.existing);
      const choice = await confirm(
        `${name} exists already.`,
        'Replacing it loses your edits to it.',
        'Open',
        'Replace',
      );
      if (choice === 'Open') await vscode.window.showTextDocument(vscode.Uri.file(result.existing));
      result = choice === 'Replace' ? await write(true) : undefined;
    }
    if (result && 'manifest' in result) await show(dagId, result);
  }

  async function show(dagId: string, adoption: Adoption): Promise<void> {
    await vscode.window.showTextDocument(vscode.Uri.file(adoption.manifest), { preview: false });
    const pipeline = await pipelines.open(path.dirname(adoption.manifest));
    if (pipeline) await vscode.commands.executeCommand('sqldag.showGraph', { path: pipeline.path });
    void announce(dagId, adoption);
  }

  extension.subscriptions.push(
    vscode.commands.registerCommand('sqldag.adopt', async (argument: unknown) => {
      if (!isTrustedFor("runs a DAG's code")) return;
      const uri = argument instanceof vscode.Uri ? argument : await chooseFile();
      if (uri && (await isSaved(uri))) await adopt(uri).catch((error: unknown) => void explain(messageOf(error)));
    }),
  );
}

async function chooseFile(): Promise<vscode.Uri | undefined> {
  const active = vscode.window.activeTextEditor?.document;
  if (active?.uri.scheme === 'file' && active.languageId === 'python') return active.uri;
  const chosen = await vscode.window.showOpenDialog({
    title: "Choose a DAG's file, or an export of it",
    openLabel: 'Adopt',
    filters: { 'DAGs and exports': ['py', 'json'] },
    defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri,
  });
  return chosen?.[0];
}

async function isSaved(uri: vscode.Uri): Promise<boolean> {
  const document = vscode.workspace.textDocuments.find((one) => one.isDirty && `${one.uri}` === `${uri}`);
  if (!document) return true;
  const question = `Save ${path.basename(uri.fsPath)} first?`;
  return !!(await confirm(question, 'Airflow loads the file as it is saved.', 'Save')) && document.save();
}

async function pickDag(ids: string[]): Promise<string | undefined> {
  return ids.length === 1 ? ids[0] : vscode.window.showQuickPick(ids, { placeHolder: 'Choose the DAG to adopt' });
}

async function announce(dagId: string, { tasks, unsettled, errors, missingEdges }: Adoption): Promise<void> {
  const counts = Object.entries({ 'missing edge': missingEdges, error: errors, 'unsettled item': unsettled });
  const found = counts.filter(([, amount]) => amount > 0).map(([noun, amount]) => count(amount, noun));
  const message = `Adopted ${dagId}, with ${count(tasks, 'task')}.${found.length ? ` It has ${listed(found)}.` : ''}`;
  if (await showInformation(message, ...(found.length ? ['Show Problems'] : [])))
    await vscode.commands.executeCommand('workbench.action.problems.focus');
}

/** A notification would run a traceback's lines together. */
async function explain(message: string): Promise<void> {
  const [first = '', ...rest] = message.trim().split('\n');
  const summary = rest.length ? `${first} ${rest.at(-1)}` : first;
  const choice = await showError(summary, ...(rest.length > 1 ? ['Show Details'] : []), 'Set Python');
  if (choice === 'Set Python') await vscode.commands.executeCommand('workbench.action.openSettings', PYTHON_SETTING);
  else if (choice) await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: message }));
}
