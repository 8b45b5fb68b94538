// What a sign-in talks to besides the scripted server: an NTLM exchange, and SQL Server Browser. Both are on 127.0.0.1.
import { createHmac } from 'node:crypto';
import dgram from 'node:dgram';
import { once } from 'node:events';
import net from 'node:net';
import { CAPTURES } from './tds-server';
import * as wire from './tds-wire';

export const NTLM_PASSWORD = 'Password';
/** MD4 of that password, which Node no longer computes. */
const NT_HASH = Buffer.from('a4f49c406510bdcab6824ee7c30fd852', 'hex');
const NONCE = Buffer.from('0123456789abcdef', 'hex');
const [SSPI_PACKET, SSPI_TOKEN] = [0x11, 0xed];

/** Accepts any Windows account that proves NTLM_PASSWORD in its LMv2 response, and answers each batch with an empty success. */
export async function startNtlmServer() {
  const loginPackets: Buffer[] = [];
  const accounts: { domain: string; user: string; accepted: boolean }[] = [];
  const sockets = new Set<net.Socket>();
  const listener = net.createServer((socket) => {
    sockets.add(socket.on('error', () => {}));
    const read = wire.messageReader((type, payload) => {
      if (type === wire.PACKET.prelogin) return socket.write(CAPTURES.login_ok.prelogin_reply_hex, 'hex');
      if (type === wire.PACKET.login) {
        loginPackets.push(payload);
        return socket.write(wire.packets(challenge()));
      }
      if (type !== SSPI_PACKET) return socket.write(wire.packets(wire.doneToken(0)));
      const account = verify(payload);
      accounts.push(account);
      if (account.accepted) return socket.write(CAPTURES.login_ok.reply_hex, 'hex');
      const refusal = wire.messageToken('Login failed.', { number: 18452, severity: 14 });
      socket.write(wire.packets(wire.join(refusal, wire.doneToken(wire.DONE.error))));
    });
    socket.on('data', read);
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  function close() {
    for (const socket of sockets) socket.destroy();
    listener.close();
  }
  return { port: listener.address().port, loginPackets, accounts, close };
}

/** Knows these instances' ports; given none, it never answers. The protocol fixes its own port. */
export async function startSqlBrowser(instances?: Record<string, number>) {
  const socket = dgram.createSocket('udp4');
  const list = Object.entries(instances ?? {}).map(
    ([name, port]) => `ServerName;DB;InstanceName;${name};tcp;${port};;`,
  );
  if (instances) socket.on('message', (_, from) => socket.send(`\x05\0\0${list.join('')}`, from.port, from.address));
  await once(socket.bind(1434, '127.0.0.1'), 'listening');
  return { socket, close: () => new Promise<void>((resolve) => socket.close(resolve)) };
}

function challenge(): Buffer {
  const message = Buffer.alloc(60);
  message.write('NTLMSSP\0');
  message.writeInt32LE(2, 8);
  NONCE.copy(message, 24);
  message.writeInt16LE(4, 40);
  return wire.join([SSPI_TOKEN, message.length, 0], message);
}

function verify(message: Buffer) {
  const field = (at: number) => message.subarray(message.readUInt32LE(at + 4)).subarray(0, message.readUInt16LE(at));
  const [response, domain, user] = [field(12), field(28).toString('utf16le'), field(36).toString('utf16le')];
  const hmac = (key: Buffer, data: Buffer) => createHmac('md5', key).update(data).digest();
  // The user's name counts in upper case, and the domain's as it was sent.
  const key = hmac(NT_HASH, Buffer.from(user.toUpperCase() + domain, 'utf16le'));
  const accepted = hmac(key, wire.join(NONCE, response.subarray(16))).equals(response.subarray(0, 16));
  return { domain, user, accepted };
}
