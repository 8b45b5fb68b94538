import * as vscode from 'vscode';
import type { PipelineView } from '../../server/src/lsp';
import { SQL_LANGUAGES } from './names';
import type { Pipelines } from './pipelines';
import { previewedTask } from './preview/uri';

/** The pipeline that the status bar is about. */
export type ActivePipeline = ReturnType<typeof registerActivePipeline>;

/** That of the file, preview, panel or command that the user last turned to; else the only one. */
export function registerActivePipeline(extension: vscode.ExtensionContext, pipelines: Pipelines) {
  /** Also when a pipeline itself changes. */
  const changed = new vscode.EventEmitter<void>();
  /** A file or a pipeline's `path`. Its pipeline may not be read yet. */
  let subject: string | undefined;

  function turnTo(path: string): void {
    if (path === subject) return;
    subject = path;
    changed.fire();
  }

  /** A SQL file outside every pipeline would run in a context of its own, so it leaves no pipeline active. */
  function follow(editor: vscode.TextEditor | undefined): void {
    if (!editor) return;
    const { uri, languageId } = editor.document;
    const previewed = previewedTask(uri);
    if (previewed) turnTo(previewed.path);
    if (uri.scheme !== 'file') return;
    if (SQL_LANGUAGES.includes(languageId) || pipelines.holding(uri.fsPath)) turnTo(uri.fsPath);
  }

  function get(): PipelineView | undefined {
    const all = pipelines.all();
    if (subject !== undefined) return pipelines.holding(subject);
    return all.length === 1 ? all[0] : undefined;
  }

  extension.subscriptions.push(
    changed,
    pipelines.onDidFocus(turnTo),
    pipelines.onDidChange(() => {
      if (subject === undefined) follow(vscode.window.activeTextEditor);
      changed.fire();
    }),
    vscode.window.onDidChangeActiveTextEditor(follow),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      if (textEditor === vscode.window.activeTextEditor) follow(textEditor);
    }),
  );
  return { get, hasOthers: () => pipelines.all().length > 1, onDidChange: changed.event };
}
