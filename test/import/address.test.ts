import pg from 'pg';
import { expect, test } from 'vitest';
import { addressOf } from '../../server/src/import';

/** What the driver makes of it. Nothing connects. */
function parsed(url, env = {}) {
  const { host, port, user, password, database, ssl } = new pg.Client(addressOf(url, env));
  return { host, port, user, password, database, ssl };
}

test.each([
  ['postgresql://me:p%23w@db.test:5433/etl', { host: 'db.test', port: 5433, user: 'me', password: 'p#w' }],
  ['postgresql+psycopg2://me:p@ss@[::1]/etl', { host: '::1', password: 'p@ss', database: 'etl' }],
  ['postgres://me@/etl?host=/run/pg', { host: '/run/pg', user: 'me', database: 'etl' }],
  ['postgres://me:100% sure@db.test/etl?host=/run/pg', { host: '/run/pg', password: '100% sure' }],
  ['postgres://db.test?sslmode=require', { ssl: { rejectUnauthorized: false } }],
])('%s', (url, expected) => {
  expect(parsed(url)).toMatchObject(expected);
});

test("PGSSLMODE means what it does to psql, and the URL's wins", () => {
  expect(parsed('postgres://db.test', { PGSSLMODE: 'require' }).ssl).toEqual({ rejectUnauthorized: false });
  expect(parsed('postgres://db.test?sslmode=verify-full', { PGSSLMODE: 'require' }).ssl).toEqual({});
});

test.each([
  'postgres://me:123#hush@db.test/etl',
  'postgres://me:123/hush@db.test/etl',
  'postgres://me:123?hush@db.test/etl',
  'postgres://me:hush/etl',
  'mssql://me:hush@db.test',
  '',
])("'%s' is refused, and not repeated", (url) => {
  const { problem } = addressOf(url, { PGHOST: 'db.test' });
  expect(problem).toMatch(/^The URL must look like/);
  expect(problem).not.toContain('hush');
});

test.each([undefined, 'postgres:///etl', 'postgres://me@/etl'])('%s names no server', (url) => {
  expect(addressOf(url, { PGPASSWORD: 'hush', PGDATABASE: 'etl' }).problem).toMatch(/^Name the PostgreSQL server/);
});
