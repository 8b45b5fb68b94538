import * as vscode from 'vscode';
import { type Pipelines, reveal } from '../pipelines';
import { setUpWebview } from '../webview';
import { recentRuns, summaryOf, type TaskRun } from './history';
import { type HostMessage, PageMessage } from './messages';
import { cellAt, pageOf } from './transcript';

const VIEW = 'sqldag.run';
const CELL_SCHEME = 'sqldag-cell';
const UPDATE_INTERVAL = 40;

export interface RunPanel {
  /** Shows a new run, leaving the focus where it is. */
  add(run: TaskRun): void;
  /** Call after any change to a run. */
  refresh(): void;
}

/** The page is destroyed whenever it is hidden, so runs live here and the page is sent what it lacks. */
export function registerPanel(extension: vscode.ExtensionContext, pipelines: Pipelines): RunPanel {
  let runs: TaskRun[] = [];
  let selected: TaskRun | undefined;
  let page: vscode.Webview | undefined;
  let sent = 0;
  let timer: NodeJS.Timeout | undefined;

  const runWithId = (id: number | undefined) => runs.find((run) => run.id === id);
  const post = (message: HostMessage) => void page?.postMessage(message);

  function refresh(): void {
    timer ??= setTimeout(update, UPDATE_INTERVAL);
  }

  function update(): void {
    timer = undefined;
    if (!page) return;
    post({ type: 'runs', runs: runs.map((run) => summaryOf(run, Date.now())), selected: selected?.id });
    if (!selected || sent === selected.transcript.entries.length) return;
    const entries = pageOf(selected.transcript.entries, sent);
    post({ type: 'entries', run: selected.id, from: sent, entries });
    sent += entries.length;
    if (sent < selected.transcript.entries.length) refresh();
  }

  function select(run: TaskRun | undefined): void {
    selected = run;
    sent = 0;
    refresh();
  }

  async function receive(message: PageMessage, webview: vscode.Webview): Promise<void> {
    if (message.type === 'ready') {
      page = webview;
      return select(selected);
    }
    if (message.type === 'cancel') return vscode.commands.executeCommand('sqldag.cancelRun');
    if (message.type === 'pickTask') return vscode.commands.executeCommand('sqldag.runTask');
    const run = 'run' in message ? runWithId(message.run) : undefined;
    if (!run) return;
    switch (message.type) {
      case 'select':
        return select(run);
      case 'openTask':
        return openTask(run);
      case 'openError':
        return openError(run, message.entry);
      case 'openCell':
        return openCell(run, message.entry, message.column);
      case 'runAgain':
        return runAgain(run);
      case 'remedy':
        if (!(await run.remedy?.apply())) return;
        run.remedy = undefined;
        refresh();
        return runAgain(run);
    }
  }

  async function openTask(run: TaskRun): Promise<void> {
    const picked = await pipelines.pickTask({ path: run.path, task: run.task });
    if (picked) await reveal(picked.pipeline, picked.task.location);
  }

  async function openError(run: TaskRun, index: number): Promise<void> {
    const error = run.transcript.entries[index];
    const pipeline = pipelines.get(run.path);
    if (error?.kind !== 'error' || error.file === null || !pipeline) return;
    await reveal(pipeline, { file: error.file, line: error.line ?? 1, column: 1 });
  }

  function cellText(uri: vscode.Uri): string | undefined {
    const [id, entry = 0, column = 0] = uri.query.split(',').map(Number);
    return cellAt(runWithId(id)?.transcript.entries ?? [], entry, column)?.text;
  }

  function resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = view;
    const listener = webview.onDidReceiveMessage(async (data: unknown) => {
      const message = PageMessage.safeParse(data);
      if (message.success) await receive(message.data, webview);
    });
    view.onDidDispose(() => {
      listener.dispose();
      if (page === webview) page = undefined;
    });
    setUpWebview(webview, extension.extensionUri, 'run', 'SQL DAG Run');
  }

  extension.subscriptions.push(
    vscode.window.registerWebviewViewProvider(VIEW, { resolveWebviewView }),
    vscode.workspace.registerTextDocumentContentProvider(CELL_SCHEME, { provideTextDocumentContent: cellText }),
    { dispose: () => clearTimeout(timer) },
  );

  return {
    refresh,
    add(run) {
      runs = recentRuns([run, ...runs]);
      select(run);
      void vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true });
    },
  };
}

async function runAgain({ path, task }: TaskRun): Promise<void> {
  await vscode.commands.executeCommand('sqldag.runTask', { path, task });
}

async function openCell(run: TaskRun, entry: number, column: number): Promise<void> {
  const cell = cellAt(run.transcript.entries, entry, column);
  if (!cell) return;
  const name = cell.name.replace(/[^\p{L}\p{N} _-]/gu, '_') || `Column ${column + 1}`;
  const uri = vscode.Uri.from({ scheme: CELL_SCHEME, path: `/${name}`, query: [run.id, entry, column].join() });
  await vscode.window.showTextDocument(uri, { preview: true });
}
