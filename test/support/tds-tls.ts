import { generateKeyPairSync, sign } from 'node:crypto';
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { createSecureContext, TLSSocket } from 'node:tls';
import { join, messageReader, PACKET, packets } from './tds-wire';

/** For a socket after PRELOGIN, whose bytes go to `receive`. TDS wraps the handshake in packets of its own, and nothing after it. */
export function startTls(socket: Socket, isOld = false) {
  let sendsBare = false;
  const carrier = new Duplex({
    read() {},
    write(bytes, _, done) {
      socket.write(sendsBare ? bytes : packets(bytes, { type: PACKET.prelogin }), () => done());
    },
  });
  const unwrap = messageReader((_, payload) => carrier.push(payload));
  const receive = (bytes: Buffer) => {
    sendsBare ||= bytes[0] !== PACKET.prelogin;
    if (sendsBare) carrier.push(bytes);
    else unwrap(bytes);
  };
  // TDS 7.4 stops at TLS 1.2. The session tickets of 1.3 would reach FreeTDS wrapped, after it has stopped unwrapping.
  const old = { minVersion: 'TLSv1', maxVersion: 'TLSv1', ciphers: 'DEFAULT:@SECLEVEL=0' } as const;
  const secureContext = createSecureContext({ ...selfSigned(), maxVersion: 'TLSv1.2', ...(isOld && old) });
  const stream: Duplex = new TLSSocket(carrier, { isServer: true, secureContext }).on('error', () => socket.destroy());
  return { stream, receive };
}

/** A fresh key and the smallest X.509 certificate, so that no private key is kept in the repository. */
function selfSigned() {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const der = (tag: number, ...parts: (number[] | Buffer)[]) => {
    const body = join(...parts);
    const { length } = body;
    return join([tag], length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length], body);
  };
  const sequence = (...parts: Buffer[]) => der(0x30, ...parts);
  const ecdsaWithSha256 = sequence(der(0x06, [0x2a, 0x86, 0x48, 0xce, 0x3d, 0x04, 0x03, 0x02]));
  const name = sequence(der(0x31, sequence(der(0x06, [0x55, 0x04, 0x03]), der(0x0c, Buffer.from('localhost')))));
  const validity = sequence(der(0x17, Buffer.from('200101000000Z')), der(0x18, Buffer.from('99991231235959Z')));
  const key = publicKey.export({ type: 'spki', format: 'der' });
  const signed = sequence(der(0x02, [1]), ecdsaWithSha256, name, validity, name, key);
  const certificate = sequence(signed, ecdsaWithSha256, der(0x03, [0], sign('sha256', signed, privateKey)));
  return {
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
    cert: `-----BEGIN CERTIFICATE-----\n${certificate.toString('base64')}\n-----END CERTIFICATE-----\n`,
  };
}
