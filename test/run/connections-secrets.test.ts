import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { loginMasker } from '../../server/src/sqlserver/connection';
import { openSession } from '../../server/src/sqlserver/open';
import { folderWith, sqldag } from '../support/cli';
import { PASSWORD } from '../support/tds-server';
import { runFolder, scripted } from './support';

const CLIENT_SECRET = 'client~secret.8Q';

const textUnder = (folder) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => fs.readFileSync(path.join(entry.parentPath, entry.name), 'utf8'))
    .join('\n');

test('no secret reaches the output, the history or a generated file', async () => {
  const server = await scripted();
  server.on(
    'EXEC load',
    { columns: [PASSWORD], rows: [[`selected ${PASSWORD}`]] },
    { print: `printed ${PASSWORD}` },
    { error: `raised ${encodeURIComponent(PASSWORD)}` },
  );
  const folder = folderWith({
    'sqldag.yml': `environments:
  dev:
    connections:
      mssql_default: { host: 127.0.0.1, port: ${server.port}, user: etl, password: "\${PW}" }
      unused: { host: 127.0.0.1, authentication: entra-service-principal, tenantId: t, user: app, password: "\${SECRET}" }
`,
    'load.sql': 'EXEC load;\n',
  });
  const [state, out] = [folderWith({}), folderWith({})];
  const env = { PW: PASSWORD, SECRET: CLIENT_SECRET, AIRFLOW_CONN_MSSQL_DEFAULT: server.uri, XDG_STATE_HOME: state };
  const ran = await sqldag(['run', folder, '--task', 'load'], { env });
  const generated = await sqldag(['generate', folder, '--out', out], { env });

  for (const text of [ran.stdout + ran.stderr, textUnder(state)])
    expect(text).toMatch(/printed \*\*\*.*raised \*\*\*/s);
  expect(textUnder(out)).toContain('EXEC load');
  const everything = [JSON.stringify([ran, generated]), ...[state, out, folder].map(textUnder)].join();
  for (const secret of [PASSWORD, encodeURIComponent(PASSWORD), CLIENT_SECRET])
    expect(everything).not.toContain(secret);
});

test('a refused login that quotes the password is masked', async () => {
  // The server quotes the user, which is where a password lands when it is pasted one box early.
  const { connection } = await scripted({ password: 'another' });
  const { failure } = await openSession({ ...connection, user: PASSWORD }, new AbortController().signal);
  expect(failure.text).toContain("Login failed for user '***'");
  expect(failure.text).not.toContain(PASSWORD);
});

test.each([`it's "a" pw`, `it''s "a" pw`, `it's \\"a\\" pw`, "it's%20%22a%22%20pw"])(
  'the form %s is masked',
  (form) => {
    expect(loginMasker({ password: `it's "a" pw` })(`<${form}>`)).toBe('<***>');
  },
);

test('a password that is just a word is left alone in results', async () => {
  const server = await scripted({ password: 'warehouse' });
  server.on('EXEC load', { columns: ['place'], rows: [['warehouse']] });
  const folder = folderWith({ 'sqldag.yml': '', 'load.sql': 'EXEC load;\n' });
  const { events } = await runFolder(folder, { ...server.connection, password: 'warehouse' });
  expect(events.find(({ event }) => event === 'row').values).toEqual(['warehouse']);
});
