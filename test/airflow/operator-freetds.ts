// What a worker's own freetds.conf and variables can't take from a login. operator-login.test.ts runs these.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { certificateFor } from '../support/certificates';
import type { Setting } from './operator-drivers';

const OFF = 'encryption = off';
const OLD = 'tds version = 7.0';

export function freetdsTests({ driver, home, serve }: Setting) {
  /** The variables of a worker that has this file. */
  function workerWith(conf: string, env = {}) {
    const folder = fs.mkdtempSync(path.join(home, 'worker-'));
    fs.mkdirSync(path.join(folder, 'etc'));
    fs.writeFileSync(path.join(folder, 'etc/freetds.conf'), `${conf}\n`);
    return { FREETDS: folder, ...env };
  }

  test.for([
    { conf: `[global]\n${OFF}\n${OLD}` },
    { conf: `[127.0.0.1]\nhost = 127.0.0.1\nport = PORT\n${OFF}` },
    { conf: `[127.0.0.1:PORT]\nhost = 127.0.0.1\nport = PORT\n${OFF}` },
    { conf: '', env: { TDSVER: '7.0' } },
  ])('with a host, the password is not readable under $conf $env', async ({ conf, env }) => {
    const { server, run } = await serve({ tls: true });
    const worker = workerWith(conf.replaceAll('PORT', `${server.port}`), env);
    const { error } = await run('PRINT 1', { extras: { trustServerCertificate: true }, env: worker });
    expect([error, server.batches, server.sawPassword]).toEqual([undefined, ['PRINT 1'], false]);
  });

  test("freetds.conf can't have another host's certificate accepted", async () => {
    const issuer = certificateFor('Company CA', { isAuthority: true });
    const { server, run } = await serve({ tls: true, certificate: certificateFor('elsewhere', { issuer }) });
    const env = workerWith('[global]\ncheck certificate hostname = no');
    const caFile = path.join(env.FREETDS, 'ca.pem');
    fs.writeFileSync(caFile, issuer.cert);
    const { error } = await run('PRINT 1', { extras: { caFile }, env });
    expect([error, server.logins]).toEqual([expect.stringContaining('name the host'), []]);
  });

  if (driver === 'pymssql') return;

  const NAMED = 'Servername = dw';
  // unixODBC keeps what it has read of a data source, so each has a name of its own.
  test.for([
    { dsn: 'Section', section: OFF },
    { dsn: 'Global', global: OFF },
    { dsn: 'Version', section: OLD },
    { dsn: 'Variable', env: { TDSVER: '7.0' } },
    { dsn: 'Yes', source: `${NAMED}\nEncrypt = yes`, section: OFF },
    { dsn: 'No', source: `${NAMED}\nEncrypt = no`, section: OFF },
    { dsn: 'Direct', source: 'Server = 127.0.0.1\nPort = PORT', global: `${OFF}\n${OLD}` },
    { dsn: 'Required', section: 'encryption = require', tls: false, error: /if it has no TLS, Encrypt=no/ },
    { dsn: 'Requested', source: `${NAMED}\nEncryption = request`, tls: false },
    { dsn: 'Optional', extras: { Encrypt: 'no' }, tls: false },
  ])('the data source $dsn shows the password only where it allows a server without TLS', async (given) => {
    const { dsn, source = NAMED, global = '', section = '', env, extras, tls = true, error } = given;
    const { server, run } = await serve({ tls });
    const withPort = (text: string) => text.replace('PORT', `${server.port}`);
    fs.writeFileSync(path.join(home, 'odbc.ini'), withPort(`[${dsn}]\nDriver = FreeTDS\n${source}\n`));
    const worker = workerWith(withPort(`[global]\n${global}\n[dw]\nhost = 127.0.0.1\nport = PORT\n${section}`), env);
    const connection = { host: null, port: null, extra: { dsn, ...extras } };
    expect((await run('PRINT 1', { connection, env: worker })).error ?? 'none').toMatch(error ?? /^none$/);
    expect([server.batches, server.sawPassword]).toEqual([error ? [] : ['PRINT 1'], !tls && !error]);
  });
}
