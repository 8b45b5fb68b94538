/** Reads a server as people type it: `host`, `host:port`, `host,port`, `tcp:host,port` or `[::1]:port`. */
export function parseAddress(text: string): { host: string; port?: number } | { error: string } {
  const address = text.trim().replace(/^tcp:/i, '');
  if (!address) return { error: 'Enter a server, such as localhost or db.example.com,1433.' };
  if (address.includes('\\')) {
    return { error: "Named instances are not supported yet. Enter the host and the instance's port: host,port." };
  }
  const [, host, port] =
    /^\[([\da-f:.]+)\](?:\s*[:,]\s*(\d+))?$/i.exec(address) ??
    /^([\p{L}\p{N}_.-]+)(?:\s*[:,]\s*(\d+))?$/u.exec(address) ??
    /^([\da-f.]*:[\da-f.]*:[\da-f:.]*)(?:\s*,\s*(\d+))?$/i.exec(address) ??
    /^(\(local\))(?:\s*[:,]\s*(\d+))?$/i.exec(address) ??
    [];
  if (!host) return { error: 'Enter the server as host, host:port or host,port.' };
  if (port !== undefined && (Number(port) < 1 || Number(port) > 65535)) {
    return { error: 'The port must be from 1 to 65535.' };
  }
  // SQL Server's own tools have these two names for this machine.
  const name = /^(\.|\(local\))$/i.test(host) ? 'localhost' : host;
  return port === undefined ? { host: name } : { host: name, port: Number(port) };
}
