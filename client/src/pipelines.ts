// The pipelines that the language server has read. Every view and command finds them here.
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { MANIFEST } from '../../server/src/config';
import { type PipelineView, type ViewPart, wholeView } from '../../server/src/lsp';
import type { PipelineRename } from '../../server/src/run';
import type { LanguageServer } from './language-server';
import { REMEMBERED_FOLDERS } from './names';
import { isInside, pathKey } from './paths';
import { type TaskInFile, tasksIn } from './task-files';

export interface Pipelines extends Pick<LanguageServer, 'request' | 'notify'> {
  all(): PipelineView[];
  get(path: string): PipelineView | undefined;
  /** Gives the `path` of a pipeline that appeared, changed or went. */
  onDidChange: vscode.Event<string>;
  /** Gives the `path` of a pipeline whose templates may now render differently. */
  onDidChangeRenders: vscode.Event<string>;
  /** Says that the user has turned to this pipeline. */
  focus(path: string): void;
  onDidFocus: vscode.Event<string>;
  /** Says that a pipeline has moved, or that names in it have changed. */
  renamed(rename: PipelineRename): void;
  onDidRename: vscode.Event<PipelineRename>;
  /** The tasks whose SQL is this file. */
  tasksIn(uri: vscode.Uri): TaskInFile[];
  /** The pipeline that has this file or folder. One outside every pipeline becomes a pipeline itself. */
  open(path: string): Promise<PipelineView | undefined>;
  /** Opens manifests and folders that a search found. One that is missing, as on another branch, is passed over. */
  openFound(paths: string[]): Promise<void>;
  /** Opens this folder again whenever the workspace is opened. */
  remember(path: string): Promise<void>;
  isRemembered(path: string): boolean;
  /** Undoes `open` and `remember`. */
  close(path: string): Promise<void>;
  /** Settles once the workspace's pipelines are known. */
  ready(): Promise<void>;
  /** The same, after starting again a server that was given up on. For what the user asks. */
  wake(): Promise<void>;
}

export function registerPipelines(
  extension: vscode.ExtensionContext,
  server: LanguageServer,
  searched: () => Promise<unknown>,
): Pipelines {
  const views = new Map<string, PipelineView>();
  /** A server that starts again must be told of these. */
  const opened = new Set<string>();
  const changed = new vscode.EventEmitter<string>();
  const rendersChanged = new vscode.EventEmitter<string>();
  const focused = new vscode.EventEmitter<string>();
  const renamed = new vscode.EventEmitter<PipelineRename>();
  let reopening = Promise.resolve();
  const setContext = (key: string, value: unknown) => void vscode.commands.executeCommand('setContext', key, value);
  const remembered = () => extension.workspaceState.get<string[]>(REMEMBERED_FOLDERS, []);
  const otherThan = (path: string) => remembered().filter((other) => pathKey(other) !== pathKey(path));

  function set(path: string, view: PipelineView | undefined): void {
    if (view && !views.has(pathKey(path))) void server.reopenMisread();
    if (view) views.set(pathKey(path), view);
    else views.delete(pathKey(path));
    markTaskFiles();
    changed.fire(path);
  }

  /** For the menus of open files. A `when` clause's `resourcePath` is `fsPath` in a local window, else `path`. */
  function markTaskFiles(): void {
    const uris = vscode.workspace.textDocuments.map(({ uri }) => uri).filter((uri) => pipelines.tasksIn(uri).length);
    setContext('sqldag.taskFiles', [...new Set(uris.flatMap(({ fsPath, path }) => [fsPath, path]))]);
  }

  const parts: ViewPart[] = [];

  async function open(target: string): Promise<PipelineView | undefined> {
    await server.start();
    const path = await server.request('sqldag/open', { path: target });
    opened.add(path);
    return pipelines.get(path);
  }

  async function openAll(paths: string[]): Promise<void> {
    await Promise.allSettled([...new Set(paths)].map(open));
  }

  async function reopen(): Promise<void> {
    if (!opened.size) return;
    setContext('sqldag.reopening', true);
    await openAll([...opened]);
    setContext('sqldag.reopening', false);
  }

  async function close(path: string): Promise<void> {
    await extension.workspaceState.update(REMEMBERED_FOLDERS, otherThan(path));
    opened.delete(path);
    await server.notify('sqldag/close', { path });
  }

  async function closeRemoved({ removed }: vscode.WorkspaceFoldersChangeEvent): Promise<void> {
    for (const path of new Set([...opened, ...remembered()])) {
      const wasInside = removed.some(({ uri }) => isInside(uri.fsPath, path));
      if (wasInside && !vscode.workspace.getWorkspaceFolder(vscode.Uri.file(path))) await close(path);
    }
  }

  const pipelines: Pipelines = {
    request: server.request,
    notify: server.notify,
    all: () => [...views.values()],
    get: (path) => views.get(pathKey(path)),
    onDidChange: changed.event,
    onDidChangeRenders: rendersChanged.event,
    focus: (path) => focused.fire(path),
    onDidFocus: focused.event,
    renamed: (rename) => renamed.fire(rename),
    onDidRename: renamed.event,
    tasksIn: ({ scheme, fsPath }) => (scheme === 'file' ? tasksIn(pipelines.all(), fsPath) : []),
    open,
    async openFound(paths) {
      const isKnown = (path: string) => pipelines.get(path.endsWith(MANIFEST) ? dirname(path) : path);
      if (!server.isDown()) await openAll(paths.filter((path) => !isKnown(path)));
    },
    async remember(path) {
      await extension.workspaceState.update(REMEMBERED_FOLDERS, [...otherThan(path), path]);
      changed.fire(path);
    },
    isRemembered: (path) => otherThan(path).length < remembered().length,
    close,
    async ready() {
      await searched();
      await reopening;
    },
    async wake() {
      if (server.isDown()) await server.start();
      await pipelines.ready();
    },
  };

  extension.subscriptions.push(
    changed,
    rendersChanged,
    focused,
    renamed,
    vscode.commands.registerCommand('sqldag.startServer', pipelines.wake),
    vscode.workspace.onDidOpenTextDocument(markTaskFiles),
    vscode.workspace.onDidChangeWorkspaceFolders(closeRemoved),
    server.onNotification('sqldag/pipelinePart', (part) => parts.push(part)),
    server.onNotification('sqldag/pipelineChanged', (rest) => set(rest.path, wholeView(parts.splice(0), rest))),
    server.onDidStop(() => parts.splice(0)),
    server.onNotification('sqldag/pipelineRemoved', ({ path }) => {
      opened.delete(path);
      set(path, undefined);
    }),
    server.onNotification('sqldag/rendersChanged', ({ path }) => rendersChanged.fire(path)),
    server.onNotification('sqldag/renamed', ({ path, renamings }) =>
      renamed.fire({ from: path, to: path, ...renamings }),
    ),
    server.onDidStop(() => {
      for (const { path } of pipelines.all()) set(path, undefined);
    }),
    server.onDidStart(() => {
      reopening = reopen();
    }),
  );
  return pipelines;
}
