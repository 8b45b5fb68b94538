import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';

const OPEN = 'workbench.action.openWalkthrough';
const MOST_TRIES = 10;

export function registerGetStarted(extension: vscode.ExtensionContext): void {
  const { id, packageJSON } = extension.extension;
  const isShown = () => vscode.window.tabGroups.activeTabGroup.activeTab?.label.includes(packageJSON.displayName);

  /** VS Code reads our walkthrough only once a window has shown some walkthrough, and till then opens its own instead. */
  async function getStarted(): Promise<void> {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      await vscode.commands.executeCommand(OPEN, `${id}#getStarted`);
      await sleep(200);
      if (isShown()) return;
    }
  }

  extension.subscriptions.push(vscode.commands.registerCommand('sqldag.getStarted', getStarted));
}
