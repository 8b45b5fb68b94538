import { once } from 'node:events';
import { expect, test } from 'vitest';
import { CancellationTokenSource, ErrorCodes, LSPErrorCodes } from 'vscode-languageserver';
import { URI } from 'vscode-uri';
import { folderWith } from '../support/cli';
import { startServer } from '../support/language-client';
import { serve } from '../support/serve';

const FILES = { 'sqldag.yml': 'params: {spare: 1}\nflow: [a >> b]', 'a.sql': 'SELECT 1', 'b.sql': '' };
const range = (line: number, start: number, end: number) => ({
  start: { line, character: start },
  end: { line, character: end },
});

test('an editor that declares nothing is offered and sent nothing that needs declaring', async () => {
  const root = folderWith(FILES);
  const initialize = { capabilities: {}, workspaceFolders: null, rootUri: URI.file(root).toString() };
  const { capabilities, eventually, views, take, type, connection } = await startServer(root, { serve, initialize });
  expect(
    Object.keys(capabilities)
      .filter((key) => key.endsWith('Provider'))
      .sort(),
  ).toEqual(['codeLensProvider', 'inlayHintProvider', 'referencesProvider']);
  await eventually(() => views.size).toBe(1);
  take();
  const at = await type('sqldag.yml', 'params: {spare: 1}\nflow: [$0a >> b]');
  await expect(connection.sendRequest('textDocument/rename', { ...at, newName: 'c' })).rejects.toThrow("can't do");
  await connection.sendRequest('sqldag/open', { path: root });
  const [sent] = take('textDocument/publishDiagnostics');
  expect([sent.diagnostics[0].code, sent.diagnostics[0].tags, sent.version]).toEqual([
    'unused-param',
    undefined,
    undefined,
  ]);
});

test('positions count UTF-16 units, and a lone CR ends a line, in edits too', async () => {
  const root = folderWith(FILES);
  const { type, connection, diagnostics, eventually } = await startServer(root, { serve });
  const { textDocument } = await type('a.sql', '--\r--\r\n😀 {{ 1 }}');
  await connection.sendNotification('textDocument/didChange', {
    textDocument: { ...textDocument, version: 9 },
    contentChanges: [{ range: range(2, 6, 7), text: 'nope' }],
  });
  await eventually(() => diagnostics('a.sql')).toMatchObject([{ range: range(2, 6, 10) }]);
});

test('a request that waits for a check can be cancelled, and is refused if its file has changed since', async () => {
  const root = folderWith(FILES);
  const initialize = { initializationOptions: { pause: 60_000 } };
  const { type, connection } = await startServer(root, { serve, initialize });
  const params = { ...(await type('a.sql', 'SELECT * FROM $0t')), context: { includeDeclaration: true } };
  const source = new CancellationTokenSource();
  const cancelled = connection.sendRequest('textDocument/references', params, source.token);
  const outdated = connection.sendRequest('textDocument/references', params).catch(({ code }) => code);
  await connection.sendRequest('textDocument/codeLens', params);
  source.cancel();
  await expect(cancelled).rejects.toMatchObject({ code: LSPErrorCodes.RequestCancelled });
  await type('a.sql', 'SELECT 2');
  await connection.sendRequest('sqldag/open', { path: root });
  expect(await outdated).toBe(LSPErrorCodes.ContentModified);
});

test('after a shutdown it refuses requests, sends nothing more, and exits with 0', async () => {
  const root = folderWith(FILES);
  const { type, connection, child, take } = await startServer(root, {
    initialize: { initializationOptions: { pause: 0 } },
  });
  await connection.sendRequest('shutdown');
  take();
  const at = await type('a.sql', '{{ nope$0 }}');
  for (const [method, params] of Object.entries({ 'textDocument/hover': at, 'sqldag/open': { path: root } }))
    await expect(connection.sendRequest(method, params)).rejects.toMatchObject({ code: ErrorCodes.InvalidRequest });
  void connection.sendNotification('exit');
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(take()).toEqual([]);
});
