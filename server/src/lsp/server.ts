// The main thread: the protocol's life cycle, and what the editor reports of files and folders.
import * as lsp from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { offeredTo } from './capabilities';
import { pathOf } from './convert';
import { createEditor, keyOf } from './editor';
import { firstRead } from './first-read';
import { progressShownBy } from './progress';
import { Projects } from './project';
import type { ClientNotifications, PipelineView } from './protocol';
import { routeRequests, type Server } from './routes';
import { type FromChecker, listenOn, senderOn, type ToChecker } from './threads';
import { createWorkspace } from './workspace';

export function serve(connection: lsp.Connection, checker: lsp.MessageConnection): void {
  const documents = new lsp.TextDocuments(TextDocument);
  const editor = createEditor();
  const projects = new Projects();
  const tell = senderOn<ToChecker>(checker);
  const checked = new Set<string>();
  const workspace = createWorkspace(editor, projects, {
    added(project) {
      this.changed(project, { context: project.context });
      void firstRead(project).then((wasPartial) => wasPartial && refresh());
    },
    changed: ({ root, onlyFile }, change) => void tell('changed', { root, onlyFile, ...change }),
    removed({ path }) {
      checked.delete(path);
      void tell('removed', { path });
    },
  });
  const server: Server = { projects, workspace, checker, checked, isShutDown: false };
  let folders: string[] = [];

  /** An editor that is closing refuses anything. */
  async function quietly(send: () => Promise<unknown>): Promise<void> {
    try {
      if (!server.isShutDown) await send();
    } catch {}
  }

  function refresh(): void {
    const { inlayHint, codeLens } = editor.capabilities().workspace ?? {};
    if (inlayHint?.refreshSupport) void quietly(() => connection.languages.inlayHint.refresh());
    if (codeLens?.refreshSupport) void quietly(() => connection.sendRequest(lsp.CodeLensRefreshRequest.type));
  }

  listenOn<FromChecker>(checker, {
    refresh,
    notify({ method, params }) {
      if (method === 'sqldag/pipelineChanged') checked.add((params as PipelineView).path);
      return quietly(() => connection.sendNotification(method, params));
    },
    progress: progressShownBy(connection),
  });

  connection.onInitialize(({ capabilities, workspaceFolders, rootUri, initializationOptions }) => {
    editor.setCapabilities(capabilities);
    void tell('start', { capabilities, pause: initializationOptions?.pause });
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
    server.isShutDown = true;
    void tell('stop', {});
  });

  function setDocument({ uri }: TextDocument, document: TextDocument | undefined): void {
    for (const absolute of pathsOf([{ uri }])) {
      editor.setDocument(absolute, document);
      void tell('document', {
        absolute,
        opened: document && { uri, version: document.version, text: document.getText() },
      });
      workspace.edited(absolute);
    }
  }

  connection.onDidChangeWatchedFiles(({ changes }) => workspace.changed(pathsOf(changes)));
  connection.onNotification('sqldag/close', ({ path }: ClientNotifications['sqldag/close']) => workspace.close(path));
  connection.onNotification('sqldag/runContext', ({ path, context }: ClientNotifications['sqldag/runContext']) =>
    workspace.setContext(path, context),
  );
  documents.onDidOpen(({ document }) => pathsOf([document]).forEach(workspace.notice));
  documents.onDidChangeContent(({ document }) => setDocument(document, document));
  documents.onDidClose(({ document }) => setDocument(document, undefined));

  routeRequests(connection, server);
  documents.listen(connection);
  checker.listen();
  connection.listen();
}

function pathsOf(items: { uri: string }[]): string[] {
  return items.flatMap(({ uri }) => pathOf(uri) ?? []);
}
