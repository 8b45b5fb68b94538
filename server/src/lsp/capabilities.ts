import * as lsp from 'vscode-languageserver';
import { CAPABILITIES } from './features';
import { LANGUAGE_CAPABILITIES } from './language';

/** A feature is left out if its answers have a form that the editor hasn't said it takes. VS Code takes them all. */
export function offeredTo({ textDocument: client = {} }: lsp.ClientCapabilities): lsp.ServerCapabilities {
  const offered: lsp.ServerCapabilities = {
    ...CAPABILITIES,
    ...LANGUAGE_CAPABILITIES,
    positionEncoding: lsp.PositionEncodingKind.UTF16,
    textDocumentSync: { openClose: true, change: lsp.TextDocumentSyncKind.Incremental },
    workspace: { ...LANGUAGE_CAPABILITIES.workspace, workspaceFolders: { supported: true, changeNotifications: true } },
  };
  const { snippetSupport, labelDetailsSupport } = client.completion?.completionItem ?? {};
  const taken: [keyof lsp.ServerCapabilities, unknown][] = [
    ['codeActionProvider', client.codeAction?.codeActionLiteralSupport],
    ['completionProvider', snippetSupport && labelDetailsSupport],
    ['definitionProvider', client.definition?.linkSupport],
    ['documentSymbolProvider', client.documentSymbol?.hierarchicalDocumentSymbolSupport],
    ['hoverProvider', client.hover?.contentFormat?.includes(lsp.MarkupKind.Markdown)],
    ['renameProvider', client.rename?.prepareSupport],
    ['signatureHelpProvider', client.signatureHelp?.signatureInformation?.parameterInformation?.labelOffsetSupport],
  ];
  for (const [provider, isTaken] of taken) if (!isTaken) delete offered[provider];
  return offered;
}
