// The language server. It speaks over IPC, or over standard input and output with --stdio.
import * as lsp from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { pathOf } from './convert';
import { CAPABILITIES, registerFeatures } from './features';
import { LANGUAGE_CAPABILITIES, registerLanguage } from './language';
import { createPublisher } from './publisher';
import { registerRequests } from './requests';
import { createWorkspace } from './workspace';

const connection = lsp.createConnection(lsp.ProposedFeatures.all);
const documents = new lsp.TextDocuments(TextDocument);
const openTexts = new Map<string, string>();
let client: lsp.ClientCapabilities = {};
let folders: string[] = [];

const publisher = createPublisher(connection, () => {
  // An editor that is closing refuses these.
  if (client.workspace?.inlayHint?.refreshSupport) connection.languages.inlayHint.refresh().catch(() => {});
  if (client.workspace?.codeLens?.refreshSupport)
    connection.sendRequest(lsp.CodeLensRefreshRequest.type).catch(() => {});
});
const workspace = createWorkspace((path) => openTexts.get(path), publisher);

connection.onInitialize(({ capabilities, workspaceFolders }) => {
  client = capabilities;
  folders = pathsOf(workspaceFolders ?? []);
  return {
    serverInfo: { name: 'sqldag' },
    capabilities: {
      ...CAPABILITIES,
      ...LANGUAGE_CAPABILITIES,
      textDocumentSync: lsp.TextDocumentSyncKind.Incremental,
      workspace: {
        ...LANGUAGE_CAPABILITIES.workspace,
        workspaceFolders: { supported: true, changeNotifications: true },
      },
    },
  };
});

connection.onInitialized(() => {
  workspace.setFolders(folders);
  if (!client.workspace?.workspaceFolders) return;
  connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
    folders = [...folders.filter((folder) => !pathsOf(removed).includes(folder)), ...pathsOf(added)];
    workspace.setFolders(folders);
  });
});

connection.onDidChangeWatchedFiles(({ changes }) => pathsOf(changes).forEach(workspace.changed));
documents.onDidOpen(({ document }) => pathsOf([document]).forEach(workspace.notice));
documents.onDidChangeContent(({ document }) => setText(document, document.getText()));
documents.onDidClose(({ document }) => setText(document, undefined));

registerFeatures(connection, workspace);
registerLanguage(connection, workspace);
registerRequests(connection, workspace, publisher);
documents.listen(connection);
connection.listen();

function setText(document: TextDocument, text: string | undefined): void {
  for (const path of pathsOf([document])) {
    if (text === undefined) openTexts.delete(path);
    else openTexts.set(path, text);
    workspace.changed(path);
  }
}

function pathsOf(items: { uri: string }[]): string[] {
  return items.flatMap(({ uri }) => pathOf(uri) ?? []);
}
