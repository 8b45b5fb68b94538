// The host's part in showing columns. The page knows which table is open, and asks again after each edit.
import * as vscode from 'vscode';
import { messageOf } from '../../../server/src/base';
import type { ColumnPath, ColumnRef } from '../../../server/src/ide';
import type { PipelineView, TableView } from '../../../server/src/lsp';
import { SQL_LANGUAGES } from '../names';
import { showInformation, warn } from '../notifications';
import { pickPipeline } from '../pick';
import type { Pipelines } from '../pipelines';
import { count, withoutIcons } from '../words';
import type { ColumnsAnswer, FromGraph, ToGraph } from './messages';

const stepFiles = new WeakMap<vscode.WebviewPanel, Set<string>>();

export async function answerColumns(
  pipelines: Pipelines,
  path: string,
  { turn, table, column, limit }: FromGraph & { type: 'askColumns' },
  panel: vscode.WebviewPanel,
): Promise<void> {
  const { webview } = panel;
  const answer: ColumnsAnswer = { type: 'columns', turn };
  try {
    answer.view = (await pipelines.request('sqldag/columns', { path, table, column, limit })) ?? undefined;
  } catch (error) {
    answer.problem = messageOf(error);
  }
  if (answer.view?.path) stepFiles.set(panel, new Set([...filesOfSteps(panel), ...filesOn(answer.view.path)]));
  await webview.postMessage(answer);
}

/** The files of the paths that a panel was sent, which it may ask to open. */
export function filesOfSteps(panel: vscode.WebviewPanel): Iterable<string> {
  return stepFiles.get(panel) ?? [];
}

/** The tables of `task` come first. */
export async function pickTable({ tables }: PipelineView, task: string | undefined, panel: vscode.WebviewPanel) {
  const { webview } = panel;
  if (!tables.length) return webview.postMessage({ type: 'say', text: 'No task uses a table' } satisfies ToGraph);
  const items = tables.toSorted((a, b) => a.label.localeCompare(b.label)).map((table) => tableItem(table, task));
  const own = items.filter(({ table }) => task !== undefined && table.task === task);
  const heading = (label: string) => ({ label, kind: vscode.QuickPickItemKind.Separator, table: undefined });
  const others = items.filter((item) => !own.includes(item));
  const choices = own.length ? [heading(`used by ${task}`), ...own, heading('others'), ...others] : items;
  const picked = await vscode.window.showQuickPick(choices, { placeHolder: 'Choose a table to see its columns' });
  if (picked?.table) await webview.postMessage({ type: 'openColumns', table: picked.table } satisfies ToGraph);
}

export async function pickColumnAtCursor(
  pipelines: Pipelines,
): Promise<(ColumnRef & { pipeline: PipelineView }) | undefined> {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== 'file' || !SQL_LANGUAGES.includes(editor.document.languageId))
    return warn("Put the cursor on a column in a task's SQL first.");
  const { line, character } = editor.selection.start;
  const at = { textDocument: { uri: `${editor.document.uri}` }, position: { line, character } };
  const pipeline = await pickPipeline(pipelines, editor.document.uri);
  if (!pipeline) return undefined;
  const progress = { location: vscode.ProgressLocation.Window, title: 'Finding the column' };
  const found = (await vscode.window.withProgress(progress, () => pipelines.request('sqldag/columnsAt', at))) ?? [];
  if (!found.length) {
    void showInformation('The cursor is not on a column of a table or view, nor on a value that ends up in one.');
    return undefined;
  }
  const items = found.map((ref) => ({ label: withoutIcons(`${ref.table.label}.${ref.column}`), ref }));
  const placeHolder = 'This value is a part of several columns. Choose one';
  const picked = items.length > 1 ? await vscode.window.showQuickPick(items, { placeHolder }) : items[0];
  return picked && { ...picked.ref, pipeline };
}

function tableItem({ label, kind, writers, readers, others }: TableView, wanted: string | undefined) {
  const users = [...new Set([...writers, ...readers, ...others].map(({ task }) => task))];
  const [first, second] = writers;
  return {
    label: `$(${kind === 'view' ? 'eye' : 'table'}) ${withoutIcons(label)}`,
    description: first && withoutIcons(`from ${second ? count(writers.length, 'task') : first.task}`),
    table: { label, task: users.find((task) => task === wanted) ?? users[0] },
  };
}

function filesOn({ upstream, downstream, unfollowed }: ColumnPath): string[] {
  const parts = [...upstream.links, ...downstream.links].flatMap(({ from, steps }) => [...from, ...steps]);
  return [...parts, ...unfollowed.shown].flatMap((part) => ('at' in part ? part.at.file : []));
}
