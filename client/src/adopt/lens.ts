// The CodeLens on a written DAG. It is part of the entry, so it reads only the text and loads nothing.
import * as vscode from 'vscode';

const IMPORTS_AIRFLOW = /^[ \t]*(from|import) airflow\b/m;
const IS_GENERATED = /^(from|import) sqldag_airflow_v\d/m;
const MAKES_DAG = /^[ \t]*(?:@(?:\w+\.)*dag\b|(?:with[ \t]+|return[ \t]+|[\w.: ]{1,80}=[ \t]*)(?:\w+\.)*DAG\()/m;

export function registerAdoptLens(extension: vscode.ExtensionContext): void {
  function provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const text = vscode.workspace.isTrusted ? document.getText() : '';
    const start = IMPORTS_AIRFLOW.test(text) && !IS_GENERATED.test(text) ? text.search(MAKES_DAG) : -1;
    if (start < 0) return [];
    const lens = new vscode.CodeLens(document.lineAt(document.positionAt(start)).range, {
      title: 'Adopt with SQL DAG',
      tooltip: "Runs this file with your Airflow's Python, and writes a manifest that points at its SQL.",
      command: 'sqldag.adopt',
      arguments: [document.uri],
    });
    return [lens];
  }

  extension.subscriptions.push(
    vscode.languages.registerCodeLensProvider(
      { scheme: 'file', language: 'python' },
      { provideCodeLenses, onDidChangeCodeLenses: vscode.workspace.onDidGrantWorkspaceTrust },
    ),
  );
}
