import * as vscode from 'vscode';

/**
 * Registers a command that changes something, and stands on a row of the tree. For a row that it is redrawing, VS Code
 * passes nothing, and the open file must not take the row's place.
 */
export function registerRowCommand(id: string, act: (argument: unknown) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(id, (...args: unknown[]) => {
    if (!args.length || args[0] != null) return act(args[0]);
    void vscode.window.showWarningMessage('Nothing was done: the list changed. Click again.');
    return undefined;
  });
}
