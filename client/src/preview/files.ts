import * as vscode from 'vscode';

/** Previews as read-only files: VS Code restores the tab of a file after a reload, but not that of provided text. */
export function previewFiles(
  render: (uri: vscode.Uri) => Promise<string>,
  onOutdated: vscode.Event<vscode.Uri>,
): vscode.FileSystemProvider {
  let mtime = Date.now();
  const refuse = (uri: vscode.Uri) => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  return {
    onDidChangeFile: (listener) =>
      onOutdated((uri) => {
        // VS Code reads a file again only if its time has changed.
        mtime++;
        listener([{ type: vscode.FileChangeType.Changed, uri }]);
      }),
    watch: () => ({ dispose() {} }),
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime, size: 0 }),
    // The byte order mark wins over the user's `files.encoding`.
    readFile: async (uri) => Buffer.from(`\ufeff${await render(uri)}`),
    readDirectory: () => [],
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
}
