// Microsoft's mssql extension checks a template's raw text, so it underlines the Jinja. We offer a way out, once.
import path from 'node:path';
import * as vscode from 'vscode';
import { isInside, pathWithin } from './paths';
import type { Pipelines } from './pipelines';
import { isLoneFile } from './task-files';

const SETTING = 'mssql.intelliSense.enableErrorChecking';
const DECLINED = 'declinedErrorCheckingOffer';
const [TURN_OFF, USE_JINJA_SQL, NEVER] = ['Turn Off Its Checking', 'Use Jinja SQL', "Don't Ask Again"];

export function registerErrorCheckingOffer(extension: vscode.ExtensionContext, pipelines: Pipelines): void {
  let hasAsked = false;

  async function offerIfNeeded(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    if (hasAsked || extension.workspaceState.get(DECLINED) || document?.languageId !== 'sql') return;
    const pipeline = pipelines.tasksIn(document.uri)[0]?.pipeline;
    if (!pipeline || !vscode.workspace.getWorkspaceFolder(document.uri) || !isChecked(document)) return;
    if (!/\{[{%#]|<<\s*\w[\w.]*\s*>>/.test(document.getText())) return;
    hasAsked = true;

    const hasJinjaSql = !isLoneFile(pipeline) && (await vscode.languages.getLanguages()).includes('jinja-sql');
    const ways = hasJinjaSql
      ? "turn off its error checking, or open this pipeline's files as Jinja SQL, which it leaves alone"
      : 'turn off its error checking';
    const choice = await vscode.window.showInformationMessage(
      `The SQL Server (mssql) extension marks Jinja as errors. SQL DAG can ${ways}. This changes the workspace's settings.`,
      ...(hasJinjaSql ? [USE_JINJA_SQL] : []),
      TURN_OFF,
      NEVER,
    );
    if (choice === TURN_OFF) await setForWorkspace(SETTING, false);
    if (choice === USE_JINJA_SQL)
      await associateWithJinjaSql(
        isInside(pipeline.root, document.uri.fsPath) ? pipeline.root : path.dirname(document.uri.fsPath),
      );
    if (choice === NEVER) await extension.workspaceState.update(DECLINED, true);
  }

  extension.subscriptions.push(
    vscode.window.onDidChangeActiveTextEditor(offerIfNeeded),
    pipelines.onDidChange(offerIfNeeded),
  );
}

function isChecked(document: vscode.TextDocument): boolean {
  const isInstalled = vscode.extensions.getExtension('ms-mssql.mssql') !== undefined;
  return isInstalled && vscode.workspace.getConfiguration(undefined, document).get(SETTING) === true;
}

/** The pattern is matched against a whole path, yet must hold in every clone of the workspace. */
function associateWithJinjaSql(root: string): Thenable<void> {
  const folder = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(root));
  const inside = folder && pathWithin(folder.uri.fsPath, root);
  const pattern = inside ? `**/${inside.replace(/[[\]{}*]/g, '?')}/**/*.sql` : '*.sql';
  const present = vscode.workspace.getConfiguration().inspect<object>('files.associations')?.workspaceValue;
  return setForWorkspace('files.associations', { ...present, [pattern]: 'jinja-sql' });
}

function setForWorkspace(setting: string, value: unknown): Thenable<void> {
  return vscode.workspace.getConfiguration().update(setting, value, vscode.ConfigurationTarget.Workspace);
}
