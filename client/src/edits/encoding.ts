// VS Code reads a file by its own `files.encoding`, and a pipeline by the manifest's `encoding`.
import * as vscode from 'vscode';
import type { SavedText } from '../../../server/src/lsp';

export type ReadSaved = (uri: vscode.Uri) => Promise<SavedText | null>;

/** VS Code's other names are the standard's without punctuation. */
const NAMES: Record<string, string> = { ibm866: 'cp866', macintosh: 'macroman', big5: 'big5hkscs' };

/** The encoding, by VS Code's name, in which the text that the pipeline reads is these very bytes. */
export async function encodingOf(
  { text, encoding, hasMark }: SavedText,
  bytes: Uint8Array,
): Promise<string | undefined> {
  const named = encoding.replace(/[-_]/g, '');
  const candidate = hasMark && named === 'utf8' ? 'utf8bom' : (NAMES[named] ?? named);
  return (await encodesAs(text, candidate, bytes)) ? candidate : undefined;
}

export async function encodesAs(text: string, encoding: string, bytes: Uint8Array): Promise<boolean> {
  return Buffer.compare(await vscode.workspace.encode(text, { encoding }), bytes) === 0;
}

/** A document has one kind of line ending, whatever its file has. */
export function hasSameLines(a: string, b: string): boolean {
  return a.replace(/\r\n?/g, '\n') === b.replace(/\r\n?/g, '\n');
}

/** Opens a document again if VS Code has read it otherwise than its pipeline does, and it has no unsaved edits. */
export async function reopenIfMisread(document: vscode.TextDocument, readSaved: ReadSaved): Promise<void> {
  const { uri } = document;
  // ASCII alone reads the same in every encoding but UTF-16, which leaves NULs.
  if (uri.scheme !== 'file' || document.isDirty || !/[^\t-~]/.test(document.getText())) return;
  const saved = await readSaved(uri);
  if (!saved || hasSameLines(saved.text, document.getText())) return;
  const encoding = await encodingOf(saved, await vscode.workspace.fs.readFile(uri));
  if (!encoding || encoding === document.encoding || document.isDirty || document.isClosed) return;
  // The new text sends the cursor to its end, which is told after the change itself.
  let cursors: [vscode.TextEditor, readonly vscode.Selection[]][] = [];
  const listener = vscode.workspace.onDidChangeTextDocument((event) => {
    const editors = vscode.window.visibleTextEditors.filter((editor) => editor.document === document);
    if (event.document === document && event.contentChanges.length)
      cursors = editors.map((one) => [one, one.selections]);
  });
  try {
    await vscode.workspace.openTextDocument(uri, { encoding });
  } finally {
    listener.dispose();
  }
  for (const [editor, selections] of cursors) editor.selections = selections;
}
