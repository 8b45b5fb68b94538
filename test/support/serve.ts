// Both threads of the language server, within the test's own process.
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { onTestFinished } from 'vitest';
import {
  type Connection,
  createMessageConnection,
  PortMessageReader,
  PortMessageWriter,
} from 'vscode-languageserver/node';
import { serveChecks } from '../../server/src/lsp/checker/checker';
import { serve as serveEditor } from '../../server/src/lsp/server';

export function serve(connection: Connection): void {
  const { port1, port2 } = new MessageChannel();
  const over = (port: MessagePort) => createMessageConnection(new PortMessageReader(port), new PortMessageWriter(port));
  serveChecks(over(port1));
  serveEditor(connection, over(port2));
  onTestFinished(() => port1.close());
}
