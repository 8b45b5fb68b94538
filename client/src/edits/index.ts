// Every edit that the language server proposes passes through here on its way to VS Code.
import * as vscode from 'vscode';
import * as lsp from 'vscode-languageclient/node';
import { showError } from '../notifications';
import type { SendRequest } from '../send-request';
import { guardEarlyUndo } from './early-undo';
import { type ReadSaved, reopenIfMisread } from './encoding';
import { exactEdit } from './exact';
import { guardMoves } from './moves';
import { offerStatement, withNotes, withoutNotes } from './notes';
import { registerRewrites } from './rewrites';

const REFUSE = 'sqldag.refuseFix';

export function registerEdits(
  extension: vscode.ExtensionContext,
  request: SendRequest,
  convert: (edit: lsp.WorkspaceEdit) => Promise<vscode.WorkspaceEdit>,
) {
  const readSaved: ReadSaved = (uri) => request('sqldag/savedText', { uri: `${uri}` });
  // Where this fails, the document stays as it is, and no edit is made in it.
  const reopen = (document: vscode.TextDocument) => reopenIfMisread(document, readSaved).catch(() => undefined);
  const reopenAll = () => Promise.all(vscode.workspace.textDocuments.map(reopen));

  const moves = guardMoves(async (files) => {
    await reopenAll();
    const renames = files.map(({ oldUri, newUri }) => ({ oldUri: `${oldUri}`, newUri: `${newUri}` }));
    const planned = await request('sqldag/planMoves', { files: renames });
    const { edit, refusals } = await exactEdit(planned.edit, readSaved);
    return { edit, breaks: [...refusals, ...planned.breaks] };
  });

  const earlyUndo = guardEarlyUndo();

  async function exactRename(proposed: lsp.WorkspaceEdit | null): Promise<lsp.WorkspaceEdit | null> {
    if (!proposed) return null;
    const { edit, refusals, inText } = await exactEdit(withoutNotes(proposed), readSaved);
    if (refusals[0]) throw new lsp.ResponseError(lsp.LSPErrorCodes.RequestFailed, refusals[0]);
    await earlyUndo.willRename(inText);
    void offerStatement(proposed);
    return withNotes(edit, proposed);
  }

  async function exactFix(fix: lsp.CodeAction): Promise<lsp.CodeAction> {
    if (!fix.edit) return fix;
    const { edit, refusals } = await exactEdit(fix.edit, readSaved);
    // VS Code would hide a disabled fix, and its reason with it.
    return refusals[0]
      ? { ...fix, edit: undefined, command: lsp.Command.create('', REFUSE, refusals[0]) }
      : { ...fix, edit };
  }

  const middleware: lsp.Middleware = {
    async sendRequest(type, params, token, next) {
      const method = typeof type === 'string' ? type : type.method;
      if (method === lsp.RenameRequest.method) await reopenAll();
      const result = await next(type, params, token);
      if (method === lsp.RenameRequest.method)
        return (await exactRename(result as lsp.WorkspaceEdit | null)) as typeof result;
      if (method !== lsp.CodeActionRequest.method || !result) return result;
      return (await Promise.all((result as lsp.CodeAction[]).map(exactFix))) as typeof result;
    },
    workspace: {
      async willRenameFiles(event) {
        const edit = await moves.willMove(event);
        return edit?.documentChanges?.length ? convert(edit) : undefined;
      },
    },
  };

  extension.subscriptions.push(
    vscode.workspace.onDidOpenTextDocument(reopen),
    registerRewrites(),
    earlyUndo,
    vscode.workspace.onDidRenameFiles(moves.didMove),
    vscode.commands.registerCommand(REFUSE, (why: string) => void showError(why)),
    vscode.commands.registerCommand('sqldag.select', ({ uri, range: { start, end } }: lsp.Location) => {
      const selection = new vscode.Range(start.line, start.character, end.line, end.character);
      return vscode.window.showTextDocument(vscode.Uri.parse(uri), { selection });
    }),
  );
  return { middleware, reopenAll };
}
