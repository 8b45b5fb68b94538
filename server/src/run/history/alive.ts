// Whether the process of a run is still there. It listens on a socket, which the system closes however it ends: a
// process id could be another's by now, and a heartbeat would stop in a process that is only suspended.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';

/** Gives the function that ends it. */
export function showAlive(recordId: string, onError: (error: Error) => void): () => void {
  const server = net.createServer((socket) => socket.destroy());
  server.on('error', onError).listen(addressOf(recordId)).unref();
  return () => void server.close();
}

/** The quick test. It is true once more after a process was killed. */
export function mayBeAlive(recordId: string): boolean {
  if (!fs.existsSync(addressOf(recordId))) return false;
  void isAlive({ id: recordId, state: 'running' });
  return true;
}

export async function isAlive({ id, state }: { id: string; state: string }): Promise<boolean> {
  if (state !== 'running') return false;
  const socket = net.connect(addressOf(id));
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // A process that was killed leaves its socket's file behind.
    if (code === 'ECONNREFUSED' && process.platform !== 'win32') fs.rm(addressOf(id), () => {});
    // The calls to a suspended process pile up.
    return code === 'EAGAIN';
  } finally {
    socket.destroy();
  }
}

/** Not in the temporary folder, which can differ between the editor and a terminal. */
function addressOf(recordId: string): string {
  const name = `sqldag-${recordId.replace(/\W/g, '')}`;
  return process.platform === 'win32' ? `\\\\.\\pipe\\${name}` : `/tmp/${name}.sock`;
}
