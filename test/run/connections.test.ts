import { expect, test } from 'vitest';
import { describeServer, findConnection } from '../../server/src/run/connections';

const SECRET = 's3cr3t';
const fromVariable = (text) => findConnection('dw', undefined, { AIRFLOW_CONN_DW: text });
const environment = (declared) => ({ name: 'dev', connections: { dw: declared } });
const declared = { host: 'db', user: 'etl', passwordVariable: 'PW' };
const defaults = { host: 'db', port: 1433, user: 'etl', encrypt: true, trustServerCertificate: false };

test.each([
  ['mssql://etl:pw@db', { password: 'pw' }],
  ['mssql://etl:p%40ss%2F%25@db:1500/My%20DW', { password: 'p@ss/%', port: 1500, database: 'My DW' }],
  ['mssql://etl:pw@[::1]:1500', { password: 'pw', host: '::1', port: 1500 }],
  ['mssql://etl:pw@db?Encrypt=no&trustservercertificate=True', { encrypt: false, trustServerCertificate: true }],
  [`mssql://etl:pw@db?__extra__=${encodeURIComponent('{"encrypt": false}')}`, { encrypt: false }],
  ['{"host": "tcp:db,1500", "login": "etl", "password": "pw", "schema": "DW"}', { port: 1500, database: 'DW' }],
  ['{"host": "db", "login": "etl", "password": "pw", "extra": "{\\"encrypt\\": \\"0\\"}"}', { encrypt: false }],
])('reads %s', (text, fields) => {
  expect(fromVariable(text)).toEqual({
    connection: { ...defaults, password: 'pw', source: 'AIRFLOW_CONN_DW', ...fields },
  });
});

test.each([
  [`mssql://etl:${SECRET}/x@db`, 'Percent-encode'],
  [`mssql://etl:1#${SECRET}@db`, 'Percent-encode'],
  [`mssql://etl:1?${SECRET}@db`, 'Percent-encode'],
  [`mssql://etl:${SECRET}%@db`, 'Percent-encode'],
  [`Server=db;Password=${SECRET}`, 'is not a URI'],
  [`postgres://etl:${SECRET}@db`, "is not of the type 'mssql'"],
  [`mssql://etl:${SECRET}@db?driver=odbc`, "the extra 'driver'"],
  [`mssql://etl:${SECRET}@db?encrypt=maybe`, "true or false for 'encrypt'"],
  [`mssql://CORP%5Cetl:${SECRET}@db`, 'NTLM is not supported'],
  ['mssql://etl@db', 'has no password'],
  ['mssql://db', 'has no user'],
  [`{"password": ${SECRET}}`, 'is not valid JSON'],
  [`{"host": "db", "user": "etl", "password": "${SECRET}"}`, "has the key 'user'"],
  [`{"host": "db\\\\DW", "login": "etl", "password": "${SECRET}"}`, 'names an instance'],
  [`{"host": "db", "port": "many", "login": "etl", "password": "${SECRET}"}`, 'a port from 1 to 65535'],
  [`{"host": "db,1", "port": 2, "login": "etl", "password": "${SECRET}"}`, 'two different ports'],
])('refuses %s without repeating the password', (text, words) => {
  const { error } = fromVariable(text);
  expect(error).toContain('AIRFLOW_CONN_DW');
  expect(error).toContain(words);
  expect(error).not.toContain(SECRET);
});

test("the manifest wins over Airflow's variable", () => {
  expect(findConnection('dw', environment(declared), { PW: SECRET, AIRFLOW_CONN_DW: 'mssql://a:b@c' })).toEqual({
    connection: { ...defaults, password: SECRET, source: 'environment dev in sqldag.yml' },
  });
});

test("an unset password variable is named, and Airflow's variable doesn't stand in", () => {
  expect(findConnection('dw', environment(declared), { AIRFLOW_CONN_DW: 'mssql://a:b@c' })).toEqual({
    error: 'The connection from environment dev in sqldag.yml needs the environment variable PW.',
  });
});

test.each(['other', 'constructor'])('the missing connection %s names both places to give it', (id) => {
  expect(findConnection(id, environment(declared), {}).error).toContain(
    `Add it to the environment dev in sqldag.yml, or set AIRFLOW_CONN_${id.toUpperCase()}=`,
  );
});

test('an IPv6 address is bracketed', () => {
  expect(describeServer({ host: '::1', port: 1433, database: 'DW' })).toBe('[::1]:1433/DW');
});
