// The pipelines that the language server has read. Every view and command finds them here.
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { MANIFEST } from '../../server/src/config';
import { type PipelineView, type ViewPart, wholeView } from '../../server/src/lsp';
import type { PipelineRename } from '../../server/src/run';
import type { LanguageServer } from './language-server';
import { REMEMBERED_FOLDERS } from './names';
import { isInside, pathKey } from './paths';
import { pipelineAround, pipelinesUsing, tasksIn } from './task-files';

export type Pipelines = ReturnType<typeof registerPipelines>;

export function registerPipelines(
  extension: vscode.ExtensionContext,
  server: LanguageServer,
  searched: () => Promise<unknown>,
) {
  const views = new Map<string, PipelineView>();
  /** A server that starts again must be told of these. */
  const opened = new Set<string>();
  const changed = new vscode.EventEmitter<string>();
  const rendersChanged = new vscode.EventEmitter<string>();
  const focused = new vscode.EventEmitter<string>();
  const renamed = new vscode.EventEmitter<PipelineRename>();
  const parts: ViewPart[] = [];
  /** A restarted server can answer a preview, and stop again, before it has sent any view. */
  const everShown = new Set<string>();
  let reopening = Promise.resolve();
  const setContext = (key: string, value: unknown) => void vscode.commands.executeCommand('setContext', key, value);
  const remembered = () => extension.workspaceState.get<string[]>(REMEMBERED_FOLDERS, []);
  const otherThan = (path: string) => remembered().filter((other) => pathKey(other) !== pathKey(path));
  const all = () => [...views.values()];
  const get = (path: string) => views.get(pathKey(path));
  /** The tasks whose SQL is this file. */
  const tasksAt = ({ scheme, fsPath }: vscode.Uri) => (scheme === 'file' ? tasksIn(all(), fsPath) : []);

  /** The paths of the pipelines that the user has turned to, the latest last. */
  let preferred: string[] = [];

  /** As the server orders them: the first answers for the file. */
  function using(file: string): PipelineView[] {
    const around = pipelineAround(all(), file);
    const rank = (view: PipelineView): number => preferred.indexOf(view.path) * 2 + Number(view === around);
    const byPath = all().sort((a, b) => (a.path < b.path ? -1 : 1));
    return pipelinesUsing(byPath, file).sort((a, b) => rank(b) - rank(a));
  }

  function focus(path: string): void {
    if (preferred.at(-1) !== path && all().some(({ outer }) => outer)) {
      preferred = [...preferred.filter((other) => other !== path), path];
      void server.notify('sqldag/prefer', { paths: preferred });
    }
    focused.fire(path);
  }

  function set(path: string, view: PipelineView | undefined): void {
    if (view && !views.has(pathKey(path))) void server.reopenMisread();
    if (view) views.set(pathKey(path), view);
    else views.delete(pathKey(path));
    markTaskFiles();
    changed.fire(path);
  }

  /** For the menus of open files. A `when` clause's `resourcePath` is `fsPath` in a local window, else `path`. */
  function markTaskFiles(): void {
    const uris = vscode.workspace.textDocuments.map(({ uri }) => uri).filter((uri) => tasksAt(uri).length);
    setContext('sqldag.taskFiles', [...new Set(uris.flatMap(({ fsPath, path }) => [fsPath, path]))]);
  }

  /** The pipeline that has this file or folder. One outside every pipeline becomes a pipeline itself. */
  async function open(target: string): Promise<PipelineView | undefined> {
    await server.start();
    const path = await server.request('sqldag/open', { path: target });
    opened.add(path);
    return get(path);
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

  /** Undoes `open` and `remember`. */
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

  /** Settles once the workspace's pipelines are known. */
  async function ready(): Promise<void> {
    await searched();
    await reopening;
  }

  /** The same, after starting again a server that was given up on. For what the user asks. */
  async function wake(): Promise<void> {
    if (server.isDown()) await server.start();
    await ready();
  }

  extension.subscriptions.push(
    changed,
    rendersChanged,
    focused,
    renamed,
    vscode.commands.registerCommand('sqldag.startServer', wake),
    vscode.workspace.onDidOpenTextDocument(markTaskFiles),
    vscode.workspace.onDidChangeWorkspaceFolders(closeRemoved),
    server.onNotification('sqldag/pipelinePart', (part) => parts.push(part)),
    server.onNotification('sqldag/pipelineChanged', (rest) =>
      set(rest.path, wholeView(parts.splice(0), rest, get(rest.path))),
    ),
    server.onNotification('sqldag/pipelineRemoved', ({ path }) => {
      opened.delete(path);
      set(path, undefined);
    }),
    server.onNotification('sqldag/rendersChanged', ({ path }) => rendersChanged.fire(path)),
    server.onNotification('sqldag/renamed', ({ path, renamings }) =>
      renamed.fire({ from: path, to: path, ...renamings }),
    ),
    changed.event((path) => everShown.add(path)),
    server.onDidStop(() => {
      parts.length = 0;
      for (const { path } of all()) set(path, undefined);
      for (const path of everShown) rendersChanged.fire(path);
    }),
    server.onDidStart(() => {
      reopening = reopen();
      if (preferred.length) void server.notify('sqldag/prefer', { paths: preferred });
    }),
  );
  return {
    request: server.request,
    notify: server.notify,
    all,
    get,
    tasksIn: tasksAt,
    using,
    /** The pipeline that a file or folder is part of. */
    holding: (file: string): PipelineView | undefined => using(file)[0] ?? pipelineAround(all(), file),
    open,
    close,
    ready,
    wake,
    /** Gives the `path` of a pipeline that appeared, changed or went. */
    onDidChange: changed.event,
    /** Gives the `path` of a pipeline whose templates may now render differently. */
    onDidChangeRenders: rendersChanged.event,
    /** Says that the user has turned to this pipeline. */
    focus,
    onDidFocus: focused.event,
    /** Says that a pipeline has moved, or that names in it have changed. */
    renamed: (rename: PipelineRename) => renamed.fire(rename),
    onDidRename: renamed.event,
    /** Opens manifests and folders that a search found. One that is missing, as on another branch, is passed over. */
    async openFound(paths: string[]): Promise<void> {
      const isKnown = (path: string) => get(path.endsWith(MANIFEST) ? dirname(path) : path);
      if (!server.isDown()) await openAll(paths.filter((path) => !isKnown(path)));
    },
    /** Opens this folder again whenever the workspace is opened. */
    async remember(path: string): Promise<void> {
      await extension.workspaceState.update(REMEMBERED_FOLDERS, [...otherThan(path), path]);
      changed.fire(path);
    },
    isRemembered: (path: string) => otherThan(path).length < remembered().length,
  };
}
