// Talks to the built language server over standard input and output.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { createMessageConnection, type Diagnostic, type TextEdit } from 'vscode-languageserver/node';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { URI } from 'vscode-uri';
import type { PipelineView } from '../../server/src/lsp/protocol';
import { DIST } from './cli';

export async function startServer(root: string) {
  const args = ['--disallow-code-generation-from-strings', path.join(DIST, 'server.js'), '--stdio'];
  const child = spawn(process.execPath, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const connection = createMessageConnection(child.stdout, child.stdin);
  onTestFinished(() => {
    connection.dispose();
    child.kill();
  });
  const uri = (file: string) => URI.file(path.join(root, file)).toString();
  const diagnostics = new Map<string, Diagnostic[]>();
  const views = new Map<string, PipelineView>();
  const texts = new Map<string, string>();
  connection.onNotification(
    'textDocument/publishDiagnostics',
    (sent) => void diagnostics.set(sent.uri, sent.diagnostics),
  );
  connection.onNotification('sqldag/pipelineChanged', (view) => void views.set(view.path, view));
  connection.onNotification('sqldag/pipelineRemoved', (removed) => void views.delete(removed.path));
  connection.listen();
  const workspaceFolders = [{ uri: uri(''), name: 'demo' }];
  const { capabilities } = await connection.sendRequest('initialize', {
    processId: null,
    capabilities: {},
    workspaceFolders,
  });
  await connection.sendNotification('initialized', {});

  let version = 0;
  const documentOf = (file: string) =>
    TextDocument.create(file, 'sql', 0, texts.get(file) ?? fs.readFileSync(path.join(root, file), 'utf8'));
  return {
    connection,
    capabilities,
    uri,
    views,
    diagnostics: (file: string) => diagnostics.get(uri(file)) ?? [],
    eventually: <T>(probe: () => T) => expect.poll(probe, { timeout: 30_000 }),
    /** Puts unsaved text in the editor, and gives the place of its `$0`. */
    async type(file: string, marked: string) {
      const text = marked.replace('$0', '');
      const textDocument = { uri: uri(file), version: ++version };
      await (texts.has(file)
        ? connection.sendNotification('textDocument/didChange', { textDocument, contentChanges: [{ text }] })
        : connection.sendNotification('textDocument/didOpen', {
            textDocument: { ...textDocument, languageId: 'sql', text },
          }));
      texts.set(file, text);
      return { textDocument, position: documentOf(file).positionAt(marked.indexOf('$0')) };
    },
    /** Writes or deletes a file, and reports it as an editor's watcher would. */
    async save(file: string, text?: string) {
      if (text === undefined) fs.rmSync(path.join(root, file), { recursive: true });
      else fs.writeFileSync(path.join(root, file), text);
      const changes = [{ uri: uri(file), type: text === undefined ? 3 : 2 }];
      await connection.sendNotification('workspace/didChangeWatchedFiles', { changes });
    },
    edited: (file: string, edits: TextEdit[]) => TextDocument.applyEdits(documentOf(file), edits),
  };
}
