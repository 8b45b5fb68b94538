// From Airflow's connection to a login, with each driver, against the scripted server.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { expect, test } from 'vitest';
import { MICROSOFT_DRIVER } from '../support/odbc';
import { describeEachDriver, type Setting } from './operator-drivers';
import { entraTests } from './operator-entra';
import { freetdsTests } from './operator-freetds';
import { kerberosTests } from './operator-kerberos';
import { certificateTests } from './operator-tls';
import { waitingTests } from './operator-waiting';

await describeEachDriver((setting) => {
  const { driver, probe, serve } = setting;

  test.for(['tcp:127.0.0.1\\REPORTS, PORT', '[::ffff:127.0.0.1],PORT'])('takes the address %s', async (written) => {
    const { server, run } = await serve();
    const connection = { host: written.replace(/PORT$/, `${server.port}`), port: null };
    expect(await run('PRINT 1', { connection })).not.toHaveProperty('error');
    expect(server.batches).toEqual(['PRINT 1']);
  });

  test.for(['a;b}c', '{a}', 'a}', '}}', ' a=b;UID=other; ', `"größe' €`])(
    'the password %j stays text',
    async (password) => {
      const { server, run } = await serve({ password });
      const connection = { login: 'e;t=l', schema: 'D;W} é' };
      expect(await run('PRINT 1', { connection })).not.toHaveProperty('error');
      expect(server.logins).toEqual([{ user: 'e;t=l', database: 'D;W} é', accepted: true }]);
    },
  );

  test('a password with `};` signs in, or the error says why not', async () => {
    const { server, run } = await serve({ password: 'a};UID=other' });
    const { error } = await run('PRINT 1');
    if (error) expect([driver, error]).toEqual(['FreeTDS', expect.stringContaining('FreeTDS before 1.4')]);
    else expect(server.logins).toMatchObject([{ user: 'etl', accepted: true }]);
  });

  test('names a server that is down', async () => {
    const { server, run } = await serve();
    await server.close();
    const { error } = await run('x', { extras: driver === 'Microsoft' ? { connect_kwargs: { timeout: 1 } } : {} });
    expect(error).toMatch(new RegExp(`^Can't connect to 127.0.0.1:${server.port}/DW: .*(refused|unavailable|timeout)`));
  });

  test('a timeout ends a login that gets no answer', async () => {
    const { run } = await serve();
    const silent = net.createServer().listen(0, '127.0.0.1');
    await once(silent, 'listening');
    const running = run('x', { connection: { port: (silent.address() as net.AddressInfo).port } });
    const [socket] = await once(silent, 'connection');
    socket.resume();
    probe.signal('SIGALRM');
    const outcome = { ...(await running), driverGaveUp: socket.readableEnded };
    silent.close();
    socket.destroy();
    expect(outcome).toMatchObject({ timeout: true, driverGaveUp: false });
  });

  test('names the cause of a failed login, and never the password', async () => {
    const { run } = await serve({ tls: true });
    const wrong = await run('x', { connection: { password: 'wrong-secret' }, extras: { trustServerCertificate: 1 } });
    expect(wrong.error).toContain("Login failed for user 'etl'.");
    expect(wrong.error).not.toContain('certificate');
    expect(JSON.stringify(wrong)).not.toContain('wrong-secret');
  });

  test.for([
    { tls: true, extras: {}, error: driver === 'pymssql' ? /encryption=require/ : /TrustServerCertificate=yes/ },
    { tls: true, extras: { TrustServerCertificate: 'yes' } },
    { tls: true, extras: { Encrypt: 'true', trustServerCertificate: 'true' } },
    { tls: false, extras: { trustServerCertificate: true }, error: /no TLS, (encryption=request|Encrypt=no)/ },
    { tls: false, extras: { encrypt: 'maybe' }, error: /encrypt must be true or false|attribute 'encrypt'/i },
  ])('with TLS $tls and the extras $extras', async ({ tls, extras, error }) => {
    const { server, run } = await serve({ tls });
    const outcome = await run('PRINT 1', { extras });
    expect(outcome.error ?? 'none').toMatch(error ?? /^none$/);
    expect(server.logins).toHaveLength(error ? 0 : 1);
    expect(server.sawPassword).toBe(false);
  });

  test.for([
    { tls: true, extras: { encrypt: false } },
    { tls: true, extras: { Encrypt: 'Optional' } },
    { tls: true, extras: { encrypt: false, encryption: 'off' } },
    { tls: 'forced', extras: { encrypt: false, trustServerCertificate: driver === 'Microsoft' } },
    ...(driver === 'Microsoft' ? [] : [{ tls: 'old', extras: { encrypt: false } } as const]),
    ...(driver === 'pymssql' ? [] : [{ tls: true, extras: { Encrypt: 'no', Authentication: 'SqlPassword' } }]),
    { tls: false, extras: { encrypt: false } },
  ] as const)('with TLS $tls and $extras, the password is readable only without TLS', async ({ tls, extras }) => {
    const { server, run } = await serve({ tls, hangsUp: true });
    expect((await run('PRINT 1', { extras })).error).toBeUndefined();
    expect(server.batches).toEqual(['PRINT 1']);
    expect(server.sawPassword).toBe(!tls);
  });

  test("takes SQLAlchemy's URL, and MultiSubnetFailover", async () => {
    const { server, uriOf } = await serve();
    const scheme = driver === 'pymssql' ? 'mssql+pymssql:' : 'mssql+pyodbc:';
    // Microsoft's driver is the default.
    const named = driver === 'FreeTDS' ? JSON.parse(uriOf({})).extra : { encrypt: false };
    const uri = `${server.uri.replace('mssql:', scheme)}?${new URLSearchParams({ ...named, MultiSubnetFailover: 'True' })}`;
    const without = [driver === 'pymssql' ? 'pyodbc' : 'pymssql'];
    expect(await probe.ask('execute', { sql: 'PRINT 1', uri, without })).not.toHaveProperty('error');
    expect(server.batches).toEqual(['PRINT 1']);
  });

  test("names the driver's package when it is missing", async () => {
    const { run } = await serve();
    const [needed, other] = driver === 'pymssql' ? ['pymssql', 'pyodbc'] : ['pyodbc', 'pymssql'];
    expect((await run('x', { without: [needed] })).error).toContain(`needs the Python package ${needed} on`);
    expect(await run('x', { without: [other] })).not.toHaveProperty('error');
  });

  certificateTests(setting);
  if (driver !== 'Microsoft') freetdsTests(setting);
  waitingTests(setting);
  entraTests(setting);
  kerberosTests(setting);

  if (driver === 'pymssql') pymssqlOnly(setting);
  else odbcOnly(setting);
});

function pymssqlOnly({ serve, probe }: Setting) {
  test("one connection serves Airflow's MsSqlHook and the operators", async () => {
    const { server } = await serve({ tls: true });
    const extras = 'encryption=require&appname=Loads&read_only=1&tds_version=7.4&login_timeout=30&charset=cp1252';
    const uri = `${server.uri}?${extras}&sqlalchemy_scheme=mssql%2Bpymssql`;
    expect(await probe.ask('execute', { sql: "PRINT N'Ж'", uri })).not.toHaveProperty('error');
    expect(server.sessions).toMatchObject([{ application: 'Loads', readOnly: true }]);
    expect(server.batches).toEqual(["PRINT N'Ж'"]);
    await probe.ask('connect_stock_hook', { uri });
    expect(server.logins).toMatchObject([{ accepted: true }, { accepted: true }]);
    expect(server.sawPassword).toBe(false);
  });

  test('login_timeout ends a login that gets no answer', async () => {
    const { run } = await serve();
    const silent = net.createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
    await once(silent, 'listening');
    const connection = { port: (silent.address() as net.AddressInfo).port };
    const { error } = await run('x', { connection, extras: { login_timeout: '1', tds_version: '7.3' } });
    silent.close();
    expect(error).toContain('timed out');
  });

  test.for([
    { connection: { login: null }, error: 'has no login' },
    { extras: { authentication: 'ActiveDirectoryPassword' }, error: 'needs one of sql, ntlm, integrated' },
    { extras: { tds_version: '7.0' }, error: '7.3 or 7.4' },
    { extras: { login_timeout: 'soon' }, error: 'whole seconds' },
    { extras: { timeout: -1 }, error: 'whole seconds for its extra timeout' },
    { extras: { conn_properties: 'SET DATEFIRST 1' }, error: 'Put its SQL in the tasks' },
    { extras: { ApplicationIntent: 'ReadOnly' }, error: 'the extra ApplicationIntent' },
  ])('refuses what it would have to ignore: $error', async ({ error, ...args }) => {
    const { server, run } = await serve();
    expect((await run('x', args)).error).toContain(error);
    expect(server.logins).toEqual([]);
  });
}

function odbcOnly({ driver, serve, home }: Setting) {
  test('a connection of the type mssql uses pyodbc once it names a driver', async () => {
    const { run } = await serve();
    const { error } = await run('x', { connection: { conn_type: 'mssql' }, without: ['pyodbc'] });
    expect(error).toContain('needs the Python package pyodbc');
  });

  test('extras go to the driver, but replace no field, and autocommit stays on', async () => {
    const { server, run } = await serve();
    const connect_kwargs = { autocommit: false, ansi: true, timeout: 30, attrs_before: { 102: '0' }, Database: 'Kw' };
    const extras = { encrypt: 'no', UID: 'other', sqlalchemy_scheme: 'mssql+pyodbc', connect_kwargs };
    expect(await run('PRINT 1', { connection: { schema: null }, extras })).not.toHaveProperty('error');
    expect(server.sessions).toMatchObject([{ user: 'etl', database: 'Kw' }]);
    expect(server.batches).toEqual(['PRINT 1']);
    expect(server.sessions[0].packetTypes).not.toContain(0x0e);
  });

  test.for([
    [{ driver: '/opt/any.so' }, /isn't installed\. The installed drivers are: .*FreeTDS.*allow_driver_in_extra/],
    [{ driver: 'FreeTDS', 'a=b;Driver': '/opt/any.so' }, /has the extra 'a=b;Driver'/],
    [{ driver: 'FreeTDS', connect_kwargs: { FileDSN: '/opt/any.dsn' } }, /has the extra 'FileDSN'/],
    [{ driver: 'FreeTDS', connect_kwargs: '{}' }, /connect_kwargs .*JSON object/],
    [{ driver: 'FreeTDS', TDS_Version: '7.0' }, /can't encrypt the password/],
    // Airflow 3.3 takes any `dsn` for a secret.
    [{ driver: '', dsn: 'absent' }, /the data source (absent|\*{3}), which ODBC doesn't have/],
  ] as const)('refuses the extras %j', async ([extras, error]) => {
    const { server, run } = await serve();
    expect((await run('x', { extras, env: {} })).error).toMatch(error);
    expect(server.logins).toEqual([]);
  });

  if (driver === 'Microsoft') {
    test("takes Microsoft's driver when the connection names none, or a data source of it", async () => {
      const { server, run } = await serve();
      const source = `[Shop]\nDriver = ${MICROSOFT_DRIVER}\nServer = 127.0.0.1,${server.port}\nEncrypt = no\n`;
      fs.writeFileSync(path.join(home, 'odbc.ini'), source);
      await run('PRINT 1', { connection: { extra: { encrypt: false } } });
      await run('PRINT 2', { connection: { host: null, port: null, extra: { dsn: 'Shop' } }, database: 'Mine' });
      expect(server.batches).toEqual(['PRINT 1', 'PRINT 2']);
      expect(server.sessions).toMatchObject([{ database: 'DW' }, { database: 'Mine', language: '' }]);
    });
    return;
  }

  test('takes an installed driver, in braces or not, with no setting in Airflow', async () => {
    const { server, run } = await serve();
    const connection = { extra: { Driver: '{FreeTDS}', encrypt: false } };
    expect(await run('PRINT 1', { connection, env: {} })).not.toHaveProperty('error');
    expect(server.batches).toEqual(['PRINT 1']);
  });

  test.for([
    { dsn: 'Plain', says: 'Encryption = off', extras: { encrypt: false } },
    { dsn: 'OffSource', says: 'Encryption = OFF', extras: { Authentication: 'SqlPassword' } },
    { dsn: 'OldSource', says: 'TDS_Version = 7.0', error: /can't encrypt the password/ },
    { dsn: 'EntraSource', says: 'Authentication = ActiveDirectoryServicePrincipal', error: /FreeTDS can't/ },
  ])('the password is not readable, though the data source has $says', async ({ dsn, says, extras, error }) => {
    const { server, run } = await serve({ tls: true });
    const source = `[${dsn}]\nDriver = FreeTDS\nServer = 127.0.0.1\nPort = ${server.port}\n${says}\n`;
    fs.writeFileSync(path.join(home, 'odbc.ini'), source);
    const outcome = await run('PRINT 1', { connection: { host: null, port: null, extra: { dsn, ...extras } } });
    expect(outcome.error ?? 'none').toMatch(error ?? /^none$/);
    expect([server.logins.length, server.sawPassword]).toEqual([error ? 0 : 1, false]);
  });

  test("a data source gives the address, and the task's database beats its own", async () => {
    const { server, run } = await serve();
    const source = `[Sales]\nDriver = FreeTDS\nServer = 127.0.0.1\nPort = ${server.port}\nDatabase = Own\n`;
    fs.writeFileSync(path.join(home, 'odbc.ini'), source);
    const connection = { host: null, port: null, schema: null, extra: { dsn: 'Sales' } };
    const { log } = await run('PRINT 1', { connection, database: 'Mine' });
    expect(log).toContain('Connecting to Sales/Mine with the connection mssql_default');
    await run('PRINT 1', { connection });
    const { error } = await run('PRINT 1', { connection: { ...connection, extra: { dsn: 'Sales', encrypt: true } } });
    expect(error).toContain('Encrypt=no');
    expect(server.sessions).toMatchObject([{ database: 'Mine' }, { database: 'Own', language: '' }]);
  });
}
