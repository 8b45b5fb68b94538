// The test's end of the helper extension: `api.hints(file)` runs `hints` of calls.ts inside the editor.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { build } from 'esbuild';
import { until } from '../../support/until';
import type * as calls from './calls';

type Calls = typeof calls;
export type Api = {
  [Name in keyof Calls]: (...args: Parameters<Calls[Name]>) => Promise<Awaited<ReturnType<Calls[Name]>>>;
};

export async function startProbe() {
  const extension = fs.mkdtempSync(path.join(os.tmpdir(), 'probe-'));
  const manifest = {
    name: 'probe',
    publisher: 'sqldag',
    version: '1.0.0',
    engines: { vscode: '^1.101.0' },
    main: 'extension.js',
    activationEvents: ['onStartupFinished'],
    capabilities: { untrustedWorkspaces: { supported: true } },
  };
  fs.writeFileSync(path.join(extension, 'package.json'), JSON.stringify(manifest));
  const entryPoints = [path.join(import.meta.dirname, 'extension.ts')];
  await build({ entryPoints, outdir: extension, bundle: true, platform: 'node', external: ['vscode'] });

  const waiting = new Map();
  let connection: net.Socket | undefined;
  let count = 0;
  const server = net.createServer((socket) => {
    connection = socket;
    const lines = readline.createInterface(socket);
    lines.on('line', (line) => {
      const { id, result, error } = JSON.parse(line);
      if (error) waiting.get(id).reject(new Error(error));
      else waiting.get(id).resolve(result);
    });
    // The editor is killed, or reloads.
    lines.on('error', () => socket.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  async function call(name: string, args: unknown[]) {
    const socket = await until('the helper extension', () => connection);
    const id = count++;
    socket.write(`${JSON.stringify({ id, name, args })}\n`);
    return new Promise((resolve, reject) => {
      waiting.set(id, { resolve, reject });
      setTimeout(() => reject(new Error(`${name} did not return. Is a dialog open?`)), 60_000).unref();
    });
  }

  function disconnect() {
    connection?.destroy();
    connection = undefined;
  }

  return {
    extension,
    env: { SQLDAG_PROBE_PORT: String((server.address() as net.AddressInfo).port) },
    api: new Proxy({} as Api, {
      get:
        (_, name: string) =>
        (...args: unknown[]) =>
          call(name, args),
    }),
    /** Calls then wait for the next extension host, as after a reload. */
    disconnect,
    close() {
      disconnect();
      server.close();
      fs.rmSync(extension, { recursive: true, force: true });
    },
  };
}
