import { beforeAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { fromAirflowVariable } from '../../server/src/sqlserver/find-connection';
import { runFolder } from '../run/support';
import { folderWith } from '../support/cli';
import { NO_SERVER, scratchDatabase } from './support';
import { BEFORE_EACH, TRANSACTION_CASES, TRANSACTION_SET_UP } from './transaction-cases';

describe.skipIf(NO_SERVER)('transaction: true on a live server', () => {
  const database = scratchDatabase();
  const rows = async () => (await database.query('SELECT n FROM dbo.Whole ORDER BY n')).flat().map(Number);
  beforeAll(async () => {
    for (const sql of TRANSACTION_SET_UP) await database.query(sql);
  });

  async function run(sql: string, keys = {}, onEvent = undefined) {
    await database.query(BEFORE_EACH);
    const { connection } = fromAirflowVariable('test', { AIRFLOW_CONN_TEST: database.uri() });
    const folder = folderWith({ 't.sql': sql, 'sqldag.yml': stringify({ defaults: { transaction: true, ...keys } }) });
    const { events, ends } = await runFolder(folder, connection, {
      selection: { kind: 'tasks', tasks: ['t'] },
      onEvent,
    });
    const of = (kind: string) => events.filter(({ event }) => event === kind);
    return { state: ends.t, errors: of('error'), messages: of('message').map(({ text }) => text) };
  }

  test.for(TRANSACTION_CASES)('$name', async ({ sql, check, error, fate, rows: expected }) => {
    const { state, errors, messages } = await run(sql, { check });
    if (error) expect(errors[0]?.text).toMatch(error);
    else expect(errors).toEqual([]);
    expect([state, messages.at(-1), await rows()]).toEqual([error ? 'failed' : 'success', fate, expected]);
    expect(messages).not.toContain('went on');
  });

  test('an error keeps its number and its line', async () => {
    const { errors } = await run('PRINT 1\nGO\nPRINT 2\n\nINSERT dbo.Whole VALUES (0)\nPRINT 3');
    expect(errors).toMatchObject([{ number: 2627, file: 't.sql', line: 5 }]);
  });

  test("the log doesn't say that nothing was committed, where a trigger has committed", async () => {
    await database.query('CREATE TABLE dbo.Fired (n int)');
    await database.query(
      'CREATE TRIGGER g ON dbo.Fired AFTER INSERT AS BEGIN ROLLBACK; INSERT dbo.Whole VALUES (9); COMMIT; END',
    );
    const { messages } = await run('INSERT dbo.Fired VALUES (1)');
    await database.query('DROP TABLE dbo.Fired');
    expect([messages.at(-1), await rows()]).toEqual([expect.stringContaining('unless the SQL had ended it'), [0, 9]]);
  });

  test('a cancel leaves the table as it was', async () => {
    const cancelAtMessage = ({ event }, cancel) => event === 'message' && cancel();
    const { state, messages } = await run("DELETE dbo.Whole; PRINT 'emptied'\nGO\nPRINT 2", {}, cancelAtMessage);
    expect([state, messages.at(-1), await rows()]).toEqual(['failed', expect.stringContaining('rolled back'), [0]]);
  });
});
