// The language server. It speaks over IPC, or over standard input and output with --stdio.
import { MessageChannel, Worker } from 'node:worker_threads';
import {
  createConnection,
  createMessageConnection,
  PortMessageReader,
  PortMessageWriter,
} from 'vscode-languageserver/node';
import { serve } from './server';

const { port1: port, port2: workerData } = new MessageChannel();
// If it fails, so does the process, which the editor then starts again.
new Worker(new URL('./checker.js', import.meta.url), { workerData, transferList: [workerData] });
serve(createConnection(), createMessageConnection(new PortMessageReader(port), new PortMessageWriter(port)));
