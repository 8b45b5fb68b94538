// Makes an edit change no byte but its own. VS Code saves a whole file, in its own encoding and with one line ending.
import fs from 'node:fs';
import * as vscode from 'vscode';
import * as lsp from 'vscode-languageclient/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { allTabs, uriIn } from '../editors';
import { encodesAs, encodingOf, hasSameLines, type ReadSaved } from './encoding';
import { type Rewrite, rewriteSteps } from './rewrites';
import { mayChangeOnSave } from './saving';

/** A file's text and bytes, before and after an edit. */
type Versions = Record<'before' | 'after', { text: string; bytes: Uint8Array }>;
export type TextChange = Versions & { uri: vscode.Uri };

/** The edit that it gives lacks the files that were refused. `inText` has the saved files that it edits as text. */
export async function exactEdit(edit: lsp.WorkspaceEdit, readSaved: ReadSaved) {
  const changes =
    edit.documentChanges ??
    Object.entries(edit.changes ?? {}).map(([uri, edits]) => ({ textDocument: { uri, version: null }, edits }));
  const planned = await Promise.all(
    changes.filter(lsp.TextDocumentEdit.is).map(async (change) => {
      const uri = vscode.Uri.parse(change.textDocument.uri);
      return { change, uri, way: await wayToEdit(uri, change.edits as lsp.TextEdit[], readSaved) };
    }),
  );
  const [ofText, rewrites, refusals]: [lsp.TextDocumentEdit[], Rewrite[], string[]] = [[], [], []];
  const inText: TextChange[] = [];
  for (const { change, uri, way } of planned) {
    if (way === 'asText') ofText.push(change);
    else if ('refusal' in way) refusals.push(`${vscode.workspace.asRelativePath(uri)} ${way.refusal}`);
    else if ('asText' in way) {
      ofText.push(change);
      inText.push({ uri, ...way.asText });
    } else rewrites.push({ uri, before: way.before.bytes, after: way.after.bytes });
  }
  const documentChanges = [
    ...rewriteSteps(rewrites, ofText.length > 0).map((uri) => lsp.CreateFile.create(`${uri}`)),
    ...changes.filter(lsp.CreateFile.is),
    ...ofText,
    ...changes.filter(lsp.RenameFile.is),
  ];
  return { edit: { documentChanges }, refusals, inText };
}

/** As text where VS Code would save the file rightly; otherwise by its bytes. */
async function wayToEdit(
  uri: vscode.Uri,
  edits: lsp.TextEdit[],
  readSaved: ReadSaved,
): Promise<'asText' | { asText: Versions } | Versions | { refusal: string }> {
  const document = vscode.workspace.textDocuments.find((one) => `${one.uri}` === `${uri}`);
  if (!fs.existsSync(uri.fsPath)) return 'asText';
  const [bytes, saved] = await Promise.all([vscode.workspace.fs.readFile(uri), readSaved(uri)]);
  const encoding = saved && (await encodingOf(saved, bytes));
  if (!saved || !encoding) {
    // The user may have told VS Code an encoding that the manifest doesn't name.
    const isKept = document && (document.isDirty || (await encodesAs(document.getText(), document.encoding, bytes)));
    return isKept && !document.getText().includes('\ufffd')
      ? 'asText'
      : { refusal: "can't be written back in its encoding. Save it as UTF-8 first." };
  }
  const text = TextDocument.applyEdits(TextDocument.create('', '', 0, saved.text), edits);
  const after = { text, bytes: await vscode.workspace.encode(text, { encoding }) };
  if ((await vscode.workspace.decode(after.bytes, { encoding })) !== text)
    return { refusal: `is in ${saved.encoding}, which can't hold '${edits[0]?.newText.trim()}'.` };
  const versions = { before: { text: saved.text, bytes }, after };

  const fitsDocument = !document || (await keeps({ encoding: document.encoding }, versions));
  if (document?.isDirty)
    return fitsDocument
      ? 'asText'
      : { refusal: `is open as ${document.encoding}, but is in ${encoding}. Use Reopen with Encoding first.` };
  if (document && !hasSameLines(document.getText(), saved.text))
    return { refusal: 'has just changed on disk, or is open in the wrong encoding.' };
  // Such as a file of ASCII alone, which gains other letters.
  if (!fitsDocument) await vscode.workspace.openTextDocument(uri, { encoding });
  const isMixed = new Set(saved.text.match(/\r\n?|\n/g)).size > 1 || /\r(?!\n)/.test(saved.text);
  // VS Code may let go of a document that no tab shows, and read it again by its settings.
  const isShown = allTabs().some((tab) => `${uriIn(tab)}` === `${uri}`);
  const isSettled = saved.hasMark || (document && isShown) || (await keeps({ uri }, versions));
  // Undo reaches the other files only from a document that was edited as text.
  const isAtHand = document !== undefined && document === vscode.window.activeTextEditor?.document;
  if (!isMixed && isSettled && (isAtHand || !mayChangeOnSave(uri, text, document))) return { asText: versions };
  return fs.statSync(uri.fsPath).mode & fs.constants.S_IWUSR ? versions : { refusal: 'is read-only.' };
}

/** Whether VS Code reads and writes just these bytes: in an encoding, or by its settings for a file. */
async function keeps(by: { encoding: string } | { uri: vscode.Uri }, { before, after }: Versions): Promise<boolean> {
  const options = by as { encoding: string };
  // It refuses what it takes for binary.
  const read = await vscode.workspace.decode(before.bytes, options).then(undefined, () => undefined);
  return read === before.text && Buffer.compare(await vscode.workspace.encode(after.text, options), after.bytes) === 0;
}
