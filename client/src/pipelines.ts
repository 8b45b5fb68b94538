// The pipelines that the language server has read. Every view and command finds them here.
import * as vscode from 'vscode';
import type { PipelineView } from '../../server/src/lsp/protocol';
import { MANIFEST } from '../../server/src/pipeline/model';
import type { LanguageServer } from './language-server';
import { pickFolder, pickPipeline, pickTask } from './pick';
import { type TaskInFile, taskFiles } from './task-files';

export { reveal } from './locate';

const REMEMBERED = 'pipelineFolders';

export interface Pipelines extends Pick<LanguageServer, 'request' | 'notify' | 'onDidStart'> {
  all(): PipelineView[];
  get(path: string): PipelineView | undefined;
  /** Gives the `path` of a pipeline that appeared, changed or went. */
  onDidChange: vscode.Event<string>;
  /** Gives the `path` of a pipeline whose templates may now render differently. */
  onDidChangeRenders: vscode.Event<string>;
  /** The tasks whose SQL is this file. */
  tasksIn(uri: vscode.Uri): TaskInFile[];
  /** The pipeline that has this file or folder. One outside every pipeline becomes a pipeline itself. */
  open(path: string): Promise<PipelineView | undefined>;
  /** Opens this folder again whenever the workspace is opened. */
  remember(path: string): Promise<void>;
  isRemembered(path: string): boolean;
  /** Undoes `open` and `remember`. */
  close(path: string): Promise<void>;
  /** Settles once the workspace's pipelines are known. */
  ready(): Promise<void>;
  /** What a command is about: its argument (a `TaskRef`, `{ path }` or a URI), else the active editor, else a pick. */
  pickPipeline(argument?: unknown): Promise<PipelineView | undefined>;
  /** The same, but never a lone file. */
  pickFolder(argument?: unknown): Promise<PipelineView | undefined>;
  pickTask(argument?: unknown): Promise<TaskInFile | undefined>;
}

export function registerPipelines(extension: vscode.ExtensionContext, server: LanguageServer): Pipelines {
  const views = new Map<string, PipelineView>();
  /** A server that starts again must be told of these. */
  const opened = new Set<string>();
  const changed = new vscode.EventEmitter<string>();
  const rendersChanged = new vscode.EventEmitter<string>();
  let files = taskFiles([]);
  let loading = Promise.resolve();
  const remembered = () => extension.workspaceState.get<string[]>(REMEMBERED, []);
  const otherThan = (path: string) => remembered().filter((other) => other !== path);

  function set(path: string, view: PipelineView | undefined): void {
    if (view) views.set(path, view);
    else views.delete(path);
    files = taskFiles([...views.values()]);
    void vscode.commands.executeCommand('setContext', 'sqldag.taskFiles', files.paths);
    changed.fire(path);
  }

  async function open(target: string): Promise<PipelineView | undefined> {
    const path = await server.request('sqldag/open', { path: target });
    if (path === target) opened.add(path);
    return views.get(path);
  }

  async function startIfNeeded(): Promise<void> {
    const [manifest] = await vscode.workspace.findFiles(`**/${MANIFEST}`, '**/node_modules/**', 1);
    // The server finds every manifest itself. Its answer tells us that it has.
    if (manifest) await server.request('sqldag/open', { path: manifest.fsPath });
    // A folder that is missing, as on another branch, stays remembered.
    await Promise.allSettled(remembered().map(open));
  }

  function lookAgain(): void {
    // The language client itself tells the user of a server that can't start.
    loading = startIfNeeded().catch(() => {});
  }

  const pipelines: Pipelines = {
    request: server.request,
    notify: server.notify,
    onDidStart: server.onDidStart,
    all: () => [...views.values()],
    get: (path) => views.get(path),
    onDidChange: changed.event,
    onDidChangeRenders: rendersChanged.event,
    tasksIn: (uri) => files.tasksIn(uri),
    open,
    async remember(path) {
      await extension.workspaceState.update(REMEMBERED, [...otherThan(path), path]);
      changed.fire(path);
    },
    isRemembered: (path) => remembered().includes(path),
    async close(path) {
      await extension.workspaceState.update(REMEMBERED, otherThan(path));
      if (opened.delete(path)) await server.restart();
    },
    ready: () => loading,
    pickPipeline: (argument) => pickPipeline(pipelines, argument),
    pickFolder: (argument) => pickFolder(pipelines, argument),
    pickTask: (argument) => pickTask(pipelines, argument),
  };

  const manifests = vscode.workspace.createFileSystemWatcher(`**/${MANIFEST}`, false, true, true);
  extension.subscriptions.push(
    changed,
    rendersChanged,
    manifests,
    manifests.onDidCreate(lookAgain),
    vscode.workspace.onDidChangeWorkspaceFolders(lookAgain),
    server.onNotification('sqldag/pipelineChanged', (view) => set(view.path, view)),
    server.onNotification('sqldag/pipelineRemoved', ({ path }) => set(path, undefined)),
    server.onNotification('sqldag/rendersChanged', ({ path }) => rendersChanged.fire(path)),
    server.onDidStop(() => {
      for (const path of [...views.keys()]) set(path, undefined);
    }),
    server.onDidStart(() => {
      for (const path of opened) open(path).catch(() => opened.delete(path));
    }),
  );
  lookAgain();
  return pipelines;
}
