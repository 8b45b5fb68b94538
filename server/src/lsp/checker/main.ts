// The language server's second thread.
import { workerData as port } from 'node:worker_threads';
import { createMessageConnection, PortMessageReader, PortMessageWriter } from 'vscode-languageserver/node';
import { serveChecks } from './checker';

serveChecks(createMessageConnection(new PortMessageReader(port), new PortMessageWriter(port)));
