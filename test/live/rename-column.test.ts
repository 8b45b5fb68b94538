import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { rename } from '../../server/src/ide';
import { folderWith } from '../support/cli';
import { edited, fixture } from '../support/fixture';
import { exampleOn, NO_SERVER, scratchDatabase } from './support';

const FILES = {
  'sqldag.yml': 'defaults: { conn_id: warehouse }\nflow: [create >> load >> views >> report]',
  '_m.sql': '{% macro paid(t) %}{{ t }}.Amount > 0{% endmacro %}',
  'create.sql': `IF OBJECT_ID('dbo.Orders') IS NULL CREATE TABLE dbo.Orders (Id int, Amo$0unt int);
IF COL_LENGTH('dbo.Orders', 'Amount') IS NULL THROW 50000, 'No such column', 1;`,
  'load.sql':
    'INSERT dbo.Orders (Id, Amount) VALUES (1, 5), (2, -1); UPDATE dbo.Orders SET Amount = Amount + 1 WHERE Id = 1;',
  'views.sql': `DROP VIEW IF EXISTS dbo.Everything;\nGO\nCREATE VIEW dbo.Everything AS SELECT * FROM dbo.Orders`,
  'report.sql': `{% import '_m.sql' as m %}DROP TABLE IF EXISTS dbo.Report;
WITH paid AS (SELECT Amount FROM dbo.Everything e WHERE {{ m.paid('e') }}) SELECT Amount INTO #t FROM paid;
SELECT Amount INTO dbo.Report FROM #t;`,
};

describe.skipIf(NO_SERVER)('a renamed column', () => {
  const { uri, query } = scratchDatabase();

  test('loads as before, once the server has had its statement', { timeout: 300_000 }, async () => {
    const { pipeline, cursor, files } = fixture(FILES);
    const { folder, run, runGreen } = exampleOn(folderWith(files), uri());
    await runGreen([]);
    const { edits, review } = rename(pipeline, cursor, 'Net Amount');
    for (const [file, text] of Object.entries(edited(files, edits))) fs.writeFileSync(path.join(folder, file), text);
    expect(await run([])).toMatchObject({ status: 1, errors: [{ task: 'create' }] });
    await query(review.notes[0].statement);
    await runGreen([]);
    expect(await query('SELECT Amount FROM dbo.Report ORDER BY 1')).toEqual([['6'], ['7']]);
  });
});
