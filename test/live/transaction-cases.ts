// What `transaction: true` leaves in a table on a live server, whichever driver runs it.
import { TRANSACTION_TEXTS } from '../../server/src/run/task/transaction';

const { committed, rolledBack, rolledBackUnlessEnded, ended, leftOpen } = TRANSACTION_TEXTS;

export const TRANSACTION_SET_UP = [
  'CREATE TABLE dbo.Whole (n int PRIMARY KEY)',
  `CREATE PROCEDURE dbo.add_whole @n int AS
   BEGIN TRY BEGIN TRANSACTION; INSERT dbo.Whole VALUES (@n); COMMIT; END TRY
   BEGIN CATCH IF @@TRANCOUNT > 0 ROLLBACK; THROW; END CATCH`,
];
export const BEFORE_EACH = 'DELETE dbo.Whole; INSERT dbo.Whole VALUES (0); DROP VIEW IF EXISTS dbo.WholeView';

const add = (n: number | string) => `INSERT dbo.Whole VALUES (${n});`;
const handled = (sql: string, then: string) => `BEGIN TRY ${sql} END TRY BEGIN CATCH ${then} END CATCH;`;

interface Case {
  name: string;
  /** It runs after a batch that empties the table, which held 0, and adds 1. */
  sql: string;
  check?: { type: 'no_rows' | 'truthy' };
  /** Absent: it succeeds. */
  error?: string | RegExp;
  /** Default: just 0, as before. */
  rows?: number[];
  /** Default: committed or rolled back. */
  fate?: string;
}

const CASES: Case[] = [
  { name: 'batches', sql: `${add(2)}\nGO\n${add('(SELECT MAX(n) + 1 FROM dbo.Whole)')}\nGO 2`, rows: [1, 2, 3, 4] },
  {
    name: 'a view',
    sql: 'CREATE VIEW dbo.WholeView AS SELECT 2 AS n\nGO\nINSERT dbo.Whole SELECT n FROM dbo.WholeView',
    rows: [1, 2],
  },
  {
    name: 'a CTE first, a comment last',
    sql: 'WITH t AS (SELECT 2 AS n) INSERT dbo.Whole SELECT n FROM t -- end\nGO\n-- only',
    rows: [1, 2],
  },
  { name: 'a label and RETURN', sql: `;GOTO later; ${add(2)}\nlater: ${add(3)} RETURN; ${add(4)}`, rows: [1, 3] },
  { name: 'a temporary table', sql: 'SELECT 2 AS n INTO #t\nGO\nINSERT dbo.Whole SELECT n FROM #t', rows: [1, 2] },
  { name: 'a procedure by its bare name', sql: 'dbo.add_whole 2', rows: [1, 2] },
  { name: 'its own transaction', sql: `BEGIN TRAN; ${add(2)}\nGO\nCOMMIT; EXEC dbo.add_whole 3`, rows: [1, 2, 3] },
  { name: 'COMMITs too many', sql: `${add(2)} COMMIT;\nGO\nCOMMIT; COMMIT;\nGO 60\n${add(3)}`, rows: [1, 2, 3] },
  {
    name: 'an ELSE after a COMMIT',
    sql: `BEGIN TRAN; IF 1 = 0 COMMIT; ELSE ${add(2)} IF 1 = 1 COMMIT TRAN ELSE ${add(3)}`,
    rows: [1, 2],
  },
  { name: 'an error that it handles', sql: `${handled(add(1), add(2))} ${add(3)}`, rows: [1, 2, 3] },
  { name: 'a savepoint', sql: `SAVE TRAN part; ${add(2)} ROLLBACK TRAN part; ${add(3)}`, rows: [1, 3] },
  { name: 'a message', sql: `RAISERROR('Only a note', 10, 1); ${add(2)}`, rows: [1, 2] },
  { name: 'a check that passes', sql: 'SELECT n FROM dbo.Whole', check: { type: 'truthy' }, rows: [1] },

  { name: 'a check that fails', sql: 'SELECT n FROM dbo.Whole', check: { type: 'no_rows' }, error: /no rows/ },
  { name: 'a repeated key', sql: `${add(1)} PRINT 'went on'`, error: /duplicate key/ },
  { name: 'RAISERROR', sql: `RAISERROR('Stop', 16, 1); PRINT 'went on'; ${add(2)}`, error: 'Stop' },
  { name: 'THROW after a result', sql: "SELECT 1 AS n; THROW 50000, 'Stop', 1;\nGO\nPRINT 'went on'", error: 'Stop' },
  { name: 'a conversion', sql: `${add("CAST('x' AS int)")} PRINT 'went on'`, error: /x/ },
  { name: 'a missing table', sql: "SELECT 1 FROM dbo.Missing; PRINT 'went on'", error: /missing/i },
  { name: 'a syntax error', sql: 'SELECT FROM WHERE', error: /syntax/ },
  { name: 'dynamic SQL', sql: "EXEC ('SELECT 1 / 0'); PRINT 'went on'", error: /zero/ },
  { name: 'XACT_ABORT OFF', sql: `SET XACT_ABORT OFF; ${add(1)} PRINT 'went on'`, error: /duplicate key/ },
  { name: 'XACT_ABORT ON', sql: `SET XACT_ABORT ON; ${add(1)} PRINT 'went on'`, error: /duplicate key/ },
  { name: 'another database', sql: "USE master\nGO\nRAISERROR('Stop', 16, 1)", error: 'Stop' },
  {
    name: 'an error after its own COMMIT',
    sql: `BEGIN TRAN; ${add(2)} COMMIT; COMMIT; ${add(2)}`,
    error: /duplicate key/,
  },
  { name: 'a COMMIT missing', sql: `BEGIN TRAN; ${add(2)}`, error: leftOpen },
  { name: 'a doomed transaction', sql: `SET XACT_ABORT ON; ${handled(add(1), "PRINT 'caught'")}`, error: /./ },
  { name: 'a ROLLBACK, then writes', sql: `IF 1 = 1 ROLLBACK; ${add(2)}\nGO\nPRINT 'went on'`, error: ended },
  { name: 'a CATCH that logs', sql: handled(add(1), `ROLLBACK; ${add(9)} THROW;`), error: /duplicate key/ },
  { name: "a procedure's CATCH", sql: 'EXEC dbo.add_whole 1', error: /duplicate key/, fate: rolledBackUnlessEnded },
  {
    name: 'a ROLLBACK, then its own transaction',
    sql: `IF 1 = 1 ROLLBACK; BEGIN TRAN; ${add(2)} COMMIT;`,
    error: ended,
  },
  {
    name: 'a ROLLBACK, then a COMMIT',
    sql: `BEGIN TRAN; ${add(2)} IF 1 = 1 ROLLBACK; ${add(9)} COMMIT;`,
    error: ended,
  },
  {
    name: 'a CATCH that logs, then a COMMIT of what is open',
    sql: `BEGIN TRAN; ${handled(add(1), `ROLLBACK; ${add(9)}`)} IF @@TRANCOUNT > 0 COMMIT TRANSACTION`,
    error: ended,
  },
  {
    name: 'a CATCH that commits its log',
    sql: handled(add(1), `ROLLBACK; ${add(9)} COMMIT; THROW;`),
    error: /duplicate key/,
  },
  {
    name: 'a COMMIT of every level',
    sql: 'DECLARE @n int = @@TRANCOUNT; WHILE @n > 0 BEGIN BEGIN TRAN; COMMIT; COMMIT; SET @n -= 1; END',
    error: ended,
  },
  {
    name: 'a ROLLBACK, then a write, with implicit transactions set off',
    sql: `SET IMPLICIT_TRANSACTIONS OFF; IF 1 = 1 ROLLBACK; ${add(2)}`,
    error: ended,
    fate: rolledBackUnlessEnded,
  },
  {
    name: 'a ROLLBACK, then a COMMIT in dynamic SQL',
    sql: `EXEC ('ROLLBACK; ${add(2)} COMMIT; BEGIN TRAN')`,
    error: /./,
    rows: [0, 2],
    fate: rolledBackUnlessEnded,
  },
];

export const TRANSACTION_CASES = CASES.map(({ sql, error, rows = [0], fate, ...rest }) => ({
  ...rest,
  sql: `TRUNCATE TABLE dbo.Whole; ${add(1)}\nGO\n${sql}`,
  error,
  rows,
  fate: fate ?? (error ? rolledBack : committed),
}));
