// What the panel hands to the rest of the editor: a cell, a task's SQL, copied cells and exported files.
import * as vscode from 'vscode';
import { withoutLinks } from '../connections/words';
import type { Block } from './messages';
import { blockOf, type Result, shownTable } from './result';
import { toClipboard, toCsv, toJson } from './table-text';

const SCHEME = 'sqldag-result';
const TEXTS_KEPT = 20;

/** Gives a function that opens a text, read-only, in a tab with that name. */
export function registerTextViewer(extension: vscode.ExtensionContext) {
  const texts = new Map<string, string>();
  let count = 0;
  extension.subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) => texts.get(query),
    }),
  );
  return async (name: string, text: string, language: string): Promise<void> => {
    texts.set(`${++count}`, text);
    texts.delete(`${count - TEXTS_KEPT}`);
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${fileName(name)}`, query: `${count}` });
    const document = await vscode.workspace.openTextDocument(uri);
    await vscode.window.showTextDocument(await vscode.languages.setTextDocumentLanguage(document, language));
  };
}

export function cellOf(result: Result, row: number, column: number) {
  const text = shownTable(result).rows[row]?.[column];
  if (typeof text !== 'string') return undefined;
  const { name, type } = result.columns[column] ?? {};
  const language = type === 'xml' ? 'xml' : /^\s*(\{\s*"|\[\s*\{)/.test(text) ? 'json' : 'plaintext';
  return { name: name || `Column ${column + 1}`, text, language };
}

export async function copyCells(result: Result, block: Block, headers: boolean): Promise<void> {
  const table = blockOf(result, block);
  await vscode.env.clipboard.writeText(toClipboard(table, headers));
  const rows = table.rows.length;
  vscode.window.setStatusBarMessage(`Copied ${rows.toLocaleString('en-US')} ${rows === 1 ? 'row' : 'rows'}`, 3000);
}

export async function exportResult(result: Result, format: 'csv' | 'json', folder: string, name: string) {
  const uri = await vscode.window.showSaveDialog({
    defaultUri: vscode.Uri.joinPath(vscode.Uri.file(folder), `${fileName(name)}.${format}`),
    filters: { [format.toUpperCase()]: [format] },
  });
  if (!uri) return;
  const table = shownTable(result);
  const [kept, all] = [table.rows.length, table.rows.length + result.omitted].map((n) => n.toLocaleString('en-US'));
  await vscode.workspace.fs.writeFile(uri, Buffer.from((format === 'csv' ? toCsv : toJson)(table)));
  const saved = `Saved ${uri.path.split('/').at(-1)}.`;
  const caveats = [
    result.omitted > 0 && `It has the first ${kept} of ${all} rows; \`sqldag run --json\` gives every one.`,
    result.incomplete && 'The result was cut off, so it is incomplete.',
  ].filter(Boolean);
  const tell = caveats.length ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  if (await tell(withoutLinks([saved, ...caveats].join(' ')), 'Open')) await vscode.window.showTextDocument(uri);
}

function fileName(name: string): string {
  return name.replace(/[^\p{L}\p{N} ._-]/gu, '_');
}
