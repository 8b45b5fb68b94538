// The protocol's life cycle, and what the editor reports of files and folders.
import * as lsp from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { offeredTo } from './capabilities';
import { pathOf } from './convert';
import { createEditor, keyOf } from './editor';
import { registerFeatures } from './features';
import { registerLanguage } from './language';
import { createPublisher } from './publisher';
import { registerRequests } from './requests';
import { createWorkspace } from './workspace';

export function serve(connection: lsp.Connection): void {
  const documents = new lsp.TextDocuments(TextDocument);
  const editor = createEditor();
  const publisher = createPublisher(connection, editor);
  const workspace = createWorkspace(editor, publisher);
  let folders: string[] = [];
  let isShutDown = false;

  connection.onInitialize(({ capabilities, workspaceFolders, rootUri, initializationOptions }) => {
    editor.setCapabilities(capabilities);
    if (typeof initializationOptions?.pause === 'number') publisher.setPause(initializationOptions.pause);
    folders = pathsOf(workspaceFolders ?? (rootUri ? [{ uri: rootUri }] : []));
    return { serverInfo: { name: 'sqldag' }, capabilities: offeredTo(capabilities) };
  });

  connection.onInitialized(() => {
    workspace.setFolders(folders);
    if (!editor.capabilities().workspace?.workspaceFolders) return;
    connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
      const gone = new Set(pathsOf(removed).map(keyOf));
      folders = [...folders.filter((folder) => !gone.has(keyOf(folder))), ...pathsOf(added)];
      workspace.setFolders(folders);
    });
  });

  connection.onShutdown(() => {
    isShutDown = true;
    publisher.stop();
  });

  function setDocument({ uri }: TextDocument, document: TextDocument | undefined): void {
    for (const path of pathsOf([{ uri }])) {
      editor.setDocument(path, document);
      workspace.edited(path);
    }
  }

  connection.onDidChangeWatchedFiles(({ changes }) => workspace.changed(pathsOf(changes)));
  documents.onDidOpen(({ document }) => pathsOf([document]).forEach(workspace.notice));
  documents.onDidChangeContent(({ document }) => setDocument(document, document));
  documents.onDidClose(({ document }) => setDocument(document, undefined));

  // The protocol wants each request after a shutdown refused, and the library leaves that to us.
  const whileUp =
    <Result>(find: (path: string) => Result) =>
    (path: string): Result => {
      if (isShutDown) throw new lsp.ResponseError(lsp.ErrorCodes.InvalidRequest, 'The server has been shut down.');
      return find(path);
    };
  const asked = {
    ...workspace,
    get: whileUp(workspace.get),
    find: whileUp(workspace.find),
    open: whileUp(workspace.open),
  };
  registerFeatures(connection, asked);
  registerLanguage(connection, asked);
  registerRequests(connection, asked, publisher);
  documents.listen(connection);
  connection.listen();
}

function pathsOf(items: { uri: string }[]): string[] {
  return items.flatMap(({ uri }) => pathOf(uri) ?? []);
}
