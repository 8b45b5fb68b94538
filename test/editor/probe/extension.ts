// A helper extension that lets a test call VS Code's API. It connects to the test, and answers one call to a line.
import { once } from 'node:events';
import net from 'node:net';
import readline from 'node:readline';
import * as calls from './calls';

export function activate(): void {
  void run();
}

/** The desktop editor stays open until this settles. */
export async function run(): Promise<void> {
  connected ??= serve();
  await connected;
}

let connected: Promise<unknown> | undefined;

function serve() {
  const socket = net.connect(Number(process.env.SQLDAG_PROBE_PORT), '127.0.0.1');
  readline.createInterface(socket).on('line', async (line) => {
    const { id, name, args } = JSON.parse(line);
    try {
      socket.write(`${JSON.stringify({ id, result: await Reflect.get(calls, name)(...args) })}\n`);
    } catch (error) {
      socket.write(`${JSON.stringify({ id, error: String(error) })}\n`);
    }
  });
  return once(socket, 'close');
}
