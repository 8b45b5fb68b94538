// The cursor in a template highlights what it rendered to, and the cursor in rendered SQL highlights its source.
import * as vscode from 'vscode';
import { memoized, type Span } from '../../../server/src/base';
import type { Piece } from '../../../server/src/jinja';
import { rangeOf, uriOf } from '../editors';
import { PREVIEW_SCHEME } from '../names';
import type { Pipelines } from '../pipelines';
import { outputsOf, sourcesOf } from './source-map';
import { previewedTask } from './uri';

/** `piecesOf` gives nothing for a preview that doesn't hold the current SQL. */
export function registerLink(
  extension: vscode.ExtensionContext,
  pipelines: Pipelines,
  piecesOf: (preview: vscode.TextDocument) => readonly Piece[],
) {
  const highlight = vscode.window.createTextEditorDecorationType({
    backgroundColor: new vscode.ThemeColor('editor.wordHighlightStrongBackground'),
    outline: '1px dotted transparent',
    outlineColor: new vscode.ThemeColor('contrastActiveBorder'),
    borderRadius: '2px',
    overviewRulerColor: new vscode.ThemeColor('editorOverviewRuler.wordHighlightStrongForeground'),
    overviewRulerLane: vscode.OverviewRulerLane.Center,
  });

  /** The pieces of a preview, with each `file` as the address of its document. */
  function piecesByUri(preview: vscode.TextDocument): Piece[] {
    const pipeline = pipelines.get(previewedTask(preview.uri)?.path ?? '');
    if (!pipeline) return [];
    const addressOf = memoized((file: string) => uriOf(pipeline, file).toString());
    return piecesOf(preview).map((piece) => ({ ...piece, file: addressOf(piece.file) }));
  }

  function counterparts({ document, selection }: vscode.TextEditor, other: vscode.TextDocument): Span[] {
    const span = spanAt(document, selection);
    if (document.uri.scheme !== PREVIEW_SCHEME) {
      return outputsOf(piecesByUri(other), { file: document.uri.toString(), span });
    }
    const sources = sourcesOf(piecesByUri(document), span);
    return sources.filter(({ file }) => file === other.uri.toString()).map((source) => source.span);
  }

  function update(): void {
    const active = vscode.window.activeTextEditor;
    for (const editor of vscode.window.visibleTextEditors) {
      const spans = active && active !== editor ? counterparts(active, editor.document) : [];
      const ranges = spans.map((span) => rangeOf(editor.document, span));
      editor.setDecorations(highlight, ranges);
      const isInView = ranges.some((range) => editor.visibleRanges.some((visible) => visible.intersection(range)));
      if (ranges[0] && !isInView) editor.revealRange(ranges[0], vscode.TextEditorRevealType.InCenter);
    }
  }

  /** This also leads into included files and macros, which may not be on screen. */
  async function provideDefinition(preview: vscode.TextDocument, position: vscode.Position) {
    const [source] = sourcesOf(piecesByUri(preview), spanAt(preview, new vscode.Range(position, position)));
    if (!source) return undefined;
    const template = await vscode.workspace.openTextDocument(vscode.Uri.parse(source.file));
    return new vscode.Location(template.uri, rangeOf(template, source.span));
  }

  extension.subscriptions.push(
    highlight,
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      if (textEditor === vscode.window.activeTextEditor) update();
    }),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.window.onDidChangeVisibleTextEditors(update),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === PREVIEW_SCHEME && update()),
    vscode.languages.registerDefinitionProvider({ scheme: PREVIEW_SCHEME }, { provideDefinition }),
  );
  return { update };
}

/** The selection; else the word at the cursor; else the character beside it on its line. */
function spanAt(document: vscode.TextDocument, selection: vscode.Range): Span {
  const range = (selection.isEmpty && document.getWordRangeAtPosition(selection.start)) || selection;
  const [start, end] = [document.offsetAt(range.start), document.offsetAt(range.end)];
  if (start < end) return { start, end };
  const endsLine = range.start.character > 0 && range.start.isEqual(document.lineAt(range.start).range.end);
  return endsLine ? { start: start - 1, end } : { start, end: end + 1 };
}
