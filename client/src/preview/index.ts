import * as vscode from 'vscode';
import type { Piece } from '../../../server/src/jinja';
import { editorOf, uriOf } from '../editors';
import { pickTask } from '../pick';
import type { Pipelines } from '../pipelines';
import { registerLink } from './link';
import { problemText } from './problem';
import { readdress } from './tabs';
import { previewedTask, previewUri } from './uri';

/** Show Rendered SQL: a read-only document for each task. Returns what gives such a document its text. */
export function registerPreview(
  extension: vscode.ExtensionContext,
  pipelines: Pipelines,
  outdated: vscode.EventEmitter<vscode.Uri>,
): (uri: vscode.Uri) => Promise<string> {
  /** The last good rendering, by the address of its document. */
  const rendered = new Map<string, { sql: string; pieces: Piece[] }>();
  const link = registerLink(extension, pipelines, (preview) => {
    const last = rendered.get(preview.uri.toString());
    return last && last.sql === preview.getText() ? last.pieces : [];
  });

  async function render(uri: vscode.Uri): Promise<string> {
    const task = previewedTask(uri);
    if (!task) throw vscode.FileSystemError.FileNotFound(uri);
    await pipelines.ready();
    const isRestored = !vscode.workspace.textDocuments.some((document) => `${document.uri}` === `${uri}`);
    // Nothing else opens a lone file again after a reload.
    if (isRestored) await pipelines.openFound([task.path]);
    const result = await pipelines
      .request('sqldag/preview', task)
      .catch((error: Error) => ({ problem: error.message }));
    if ('problem' in result) return problemText(task.task, result.problem, rendered.get(uri.toString())?.sql);
    rendered.set(uri.toString(), result);
    // An edit can move the pieces and leave the SQL as it was.
    link.update();
    return result.sql;
  }

  function refresh(path: string): void {
    for (const { uri } of vscode.workspace.textDocuments) if (previewedTask(uri)?.path === path) outdated.fire(uri);
  }

  async function show(argument: unknown): Promise<void> {
    const picked = await pickTask(pipelines, argument);
    if (!picked) return;
    const { pipeline, task } = picked;
    const file = uriOf(pipeline, task.location.file);
    // From the tree or the palette, the file may not be on screen yet.
    const { viewColumn = vscode.ViewColumn.One } =
      editorOf(file) ?? (await vscode.window.showTextDocument(file, { viewColumn: 1 }));
    const uri = previewUri({ path: pipeline.path, task: task.id });
    await vscode.window.showTextDocument(uri, {
      viewColumn: editorOf(uri)?.viewColumn ?? viewColumn + 1,
      preserveFocus: true,
      preview: true,
    });
  }

  function opened(document: vscode.TextDocument): void {
    if (!previewedTask(document.uri)) return;
    // Its pipeline may have changed between the rendering and now.
    outdated.fire(document.uri);
    // The user may have given every *.sql to Jinja SQL, but this is plain SQL.
    if (document.languageId === 'jinja-sql') void vscode.languages.setTextDocumentLanguage(document, 'sql');
  }

  extension.subscriptions.push(
    vscode.workspace.onDidOpenTextDocument(opened),
    pipelines.onDidRename(({ from, to, tasks }) => {
      const newIds = new Map(tasks);
      return readdress(({ path, task }) => (path === from ? { path: to, task: newIds.get(task) ?? task } : undefined));
    }),
    // A lone file has become a task of a pipeline.
    pipelines.onDidChange(() =>
      readdress(({ path }) => {
        const [found] = pipelines.get(path) ? [] : pipelines.tasksIn(vscode.Uri.file(path));
        return found && { path: found.pipeline.path, task: found.task.id };
      }),
    ),
    pipelines.onDidChange(refresh),
    pipelines.onDidChangeRenders(refresh),
    vscode.workspace.onDidCloseTextDocument(
      (document) => document.isClosed && rendered.delete(document.uri.toString()),
    ),
    vscode.commands.registerCommand('sqldag.showRenderedSql', show),
  );
  return render;
}
