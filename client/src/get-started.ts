import * as vscode from 'vscode';

export function registerGetStarted(extension: vscode.ExtensionContext): void {
  const walkthrough = `${extension.extension.id}#getStarted`;

  async function getStarted(): Promise<void> {
    // VS Code reads extensions' walkthroughs at the first use of any, too late for that use, and would open its own.
    // So the first use is this one, which fails on a step that doesn't exist.
    await Promise.allSettled([vscode.commands.executeCommand('welcome.markStepIncomplete', `${walkthrough}#none`)]);
    await vscode.commands.executeCommand('workbench.action.openWalkthrough', walkthrough);
  }

  extension.subscriptions.push(vscode.commands.registerCommand('sqldag.getStarted', getStarted));
}
