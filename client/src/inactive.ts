import * as vscode from 'vscode';
import { rangeOf } from './editors';
import { SQL_LANGUAGES } from './names';
import type { Pipelines } from './pipelines';

/** Dims the branches of a template that the run context doesn't take. */
export function registerInactive(extension: vscode.ExtensionContext, pipelines: Pipelines): void {
  const dimmed = vscode.window.createTextEditorDecorationType({
    opacity: '0.5',
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });

  async function dim(editor: vscode.TextEditor): Promise<void> {
    const { document } = editor;
    if (document.uri.scheme !== 'file' || !SQL_LANGUAGES.includes(document.languageId)) return;
    const { version } = document;
    // With no pipeline there may be no server.
    const spans = pipelines.all().length
      ? await pipelines.request('sqldag/inactive', { textDocument: { uri: `${document.uri}` } })
      : [];
    if (document.version !== version) return;
    const ranges = (spans ?? []).map((span) => rangeOf(document, span));
    editor.setDecorations(dimmed, ranges);
  }

  function update(): void {
    // A request fails when the server stops, and the next server's pipelines bring us here again.
    void Promise.allSettled(vscode.window.visibleTextEditors.map(dim));
  }

  extension.subscriptions.push(
    dimmed,
    pipelines.onDidChange(update),
    pipelines.onDidChangeRenders(update),
    vscode.window.onDidChangeVisibleTextEditors(update),
  );
}
