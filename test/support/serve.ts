// Both threads of the language server, within the test's own process.
import { PassThrough } from 'node:stream';
import { type Connection, createMessageConnection } from 'vscode-languageserver/node';
import { serveChecks } from '../../server/src/lsp/checker/checker';
import { serve as serveEditor } from '../../server/src/lsp/server';

export function serve(connection: Connection): void {
  const [up, down] = [new PassThrough(), new PassThrough()];
  serveChecks(createMessageConnection(up, down));
  serveEditor(connection, createMessageConnection(down, up));
}
