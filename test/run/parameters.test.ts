import path from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, sqldag } from '../support/cli';
import { runFolder, scripted } from './support';

const eventsOf = ({ events }, kind: string) => events.filter(({ event }) => event === kind);

test.each([false, true])(
  'a bound batch is sent, masked in the output, and its error is placed (transaction: %s)',
  async (transaction) => {
    const server = await scripted();
    server.on('boom', { error: 'No good', line: 2 });
    const header = `/* sqldag { parameters: ["{{ var.value.token }}"], transaction: ${transaction} } */`;
    const folder = folderWith({ 'a.sql': `${header}\r\nPRINT 1\r\nGO\r\nPRINT 'a';\r\nSELECT ? AS boom` });
    const ran = await runFolder(folder, server.connection, { context: { variables: { token: "it's-77x" } } });
    const sent = "EXEC sp_executesql N'PRINT ''a'';\nSELECT @P1 AS boom', N'@P1 nvarchar(4000)', N'it''s-77x';";
    expect(server.batches).toContainEqual(expect.stringContaining(sent));
    expect(eventsOf(ran, 'error')[0]).toMatchObject({ text: 'No good', file: 'a.sql', line: 5 });
    expect(JSON.stringify(ran.events)).not.toContain('77x');
  },
);

test('a run and `render` say which stand-ins they have', async () => {
  const server = await scripted();
  const folder = folderWith({
    'sqldag.yml':
      'macros: { year: { import: company.year, preview: 2025 } }\nenvironments: { dev: { stand_ins: true } }',
    'a.sql': 'SELECT {{ year() }}',
  });
  const note = 'This has a stand-in for year, so Airflow may send other SQL.';
  expect(eventsOf(await runFolder(folder, server.connection), 'message')).toMatchObject([{ text: note }]);
  expect(server.batches).toEqual(['SELECT 2025']);
  const { stdout, stderr } = await sqldag(['render', path.join(folder, 'a.sql'), '--json']);
  expect(JSON.parse(stdout)).toEqual({ task: 'a', sql: 'SELECT 2025', masked: false, standIns: ['year'] });
  expect(stderr).toContain(note);
});
