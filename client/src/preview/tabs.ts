import * as vscode from 'vscode';
import type { TaskRef } from '../../../server/src/lsp';
import { allTabs, uriIn } from '../editors';
import { createQueue } from '../timing';
import { previewedTask, previewUri } from './uri';

const inTurn = createQueue();

/** A preview's address holds its task, so its tab gives way to one with the new address. Calls take turns. */
export function readdress(next: (old: TaskRef) => TaskRef | undefined): Promise<unknown> {
  return inTurn(() => replaceTabs(next));
}

async function replaceTabs(next: (old: TaskRef) => TaskRef | undefined): Promise<void> {
  for (const tab of allTabs()) {
    const old = uriIn(tab);
    const task = old && previewedTask(old);
    const moved = task && next(task);
    const uri = moved && previewUri(moved);
    if (!uri || `${uri}` === `${old}`) continue;
    const { viewColumn } = tab.group;
    const options = { viewColumn, preview: tab.isPreview, preserveFocus: true };
    // Only the first leaves the active group as it is, and only the second can open a tab behind another.
    if (tab.isActive) await vscode.window.showTextDocument(uri, options);
    else await vscode.commands.executeCommand('vscode.open', uri, { ...options, background: true });
    const stale = allTabs().filter((one) => one.group.viewColumn === viewColumn && `${uriIn(one)}` === `${old}`);
    await vscode.window.tabGroups.close(stale, true);
  }
}
