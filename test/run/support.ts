import { once } from 'node:events';
import net from 'node:net';
import { onTestFinished } from 'vitest';
import { PASSWORD, startTdsServer, type TdsServerOptions, USER } from '../support/tds-server';

/** A scripted server that closes when the test ends, and a connection to it. */
export async function scripted(options: TdsServerOptions = {}) {
  const server = await startTdsServer(options);
  onTestFinished(server.close);
  return Object.assign(server, { connection: connectionTo(server.port) });
}

export function connectionTo(port: number) {
  const login = { database: 'DW', user: USER, password: PASSWORD };
  return { host: '127.0.0.1', port, ...login, encrypt: false, trustServerCertificate: false, source: 'the test' };
}

/** A server that treats each connection as told, and speaks no TDS. */
export async function rawServer(onSocket: (socket: net.Socket) => void) {
  const listener = net.createServer((socket) => onSocket(socket.on('error', () => {})));
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void listener.close());
  return { port: listener.address().port, listener };
}

/** The port of a server of ours that has just stopped. */
export async function stoppedPort() {
  const server = await startTdsServer();
  await server.close();
  return server.port;
}

export const jsonLines = (stdout: string) =>
  stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** For `vi.waitFor`, on a busy machine. */
export const PATIENTLY = { timeout: 30_000, interval: 10 };

/** A result set of the numbers from 0. */
export const numbers = (length: number) => ({ columns: ['n'], rows: Array.from({ length }, (_, n) => [n]) });
