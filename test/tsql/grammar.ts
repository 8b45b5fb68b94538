// Random valid T-SQL whose lineage is known: each name says what is done to it.
import fc from 'fast-check';
import type { ObjectNames } from '../../server/src/tsql';
import { seeded } from '../airflow/random';

/** `$name` stands for any production of that rule. The first must lead to an end. */
const RULES: Record<string, string> = {
  script: '$batch ¦ $batch⏎GO⏎$batch ¦ $batch⏎GO 2⏎$batch⏎GO',
  batch: `$statements ¦ $statements ¦ $statements
    CREATE PROCEDURE $made @a int = 1, @b AS nvarchar(9) OUTPUT AS $statements
    CREATE OR ALTER PROC $made WITH EXECUTE AS OWNER AS BEGIN $statements END
    CREATE VIEW $made AS $query ¦ CREATE OR ALTER VIEW $made (a) WITH SCHEMABINDING AS $ctes $query
    CREATE FUNCTION $made (@a int) RETURNS TABLE AS RETURN $query
    CREATE FUNCTION $made () RETURNS TABLE AS RETURN ($ctes $query)
    CREATE FUNCTION $made () RETURNS int AS BEGIN DECLARE @a int = $value RETURN $value END`,
  statements: '$statement ¦ $statement$end $statements ¦ $statement$end $statement$end $statement$end',
  end: '∅ ¦ ; ¦ ⏎',
  statement: `$query ¦ $change ¦ $change ¦ $change ¦ $control ¦ $other ¦ $query ORDER BY 1 $tail
    BEGIN ; $ctes $query END ¦ BEGIN ; $ctes $change END`,
  tail: `∅ ¦ OFFSET 1 ROWS FETCH NEXT 1 ROWS ONLY ¦ FOR XML PATH('') ¦ FOR JSON AUTO ¦ OPTION (MERGE JOIN, MAXDOP 1)`,
  ctes: 'WITH c AS ($query) ¦ WITH c (a) AS ($query), d AS (SELECT a FROM c JOIN $source ON $test)',
  change: `INSERT $written VALUES ($value) ¦ INSERT INTO $written (a, b) $query ¦ INSERT $written DEFAULT VALUES
    INSERT INTO $written WITH (TABLOCK) (a) OUTPUT inserted.a INTO $written (a) $query ¦ INSERT TOP (5) INTO $written ($query)
    INSERT #t $query ¦ INSERT INTO @t (a) $query ¦ UPDATE $written SET a = $value $where
    UPDATE x SET a = $value, b += 1 FROM $written AS x JOIN $source ON $test $where
    UPDATE TOP (1) $written WITH (ROWLOCK) SET a = $value OUTPUT deleted.a INTO @t FROM $from $where
    DELETE $written $where ¦ DELETE FROM $written FROM $from $where ¦ DELETE x FROM $source JOIN $written x ON $test
    MERGE INTO $written AS t USING $source ON $test $when $when ; ¦ MERGE $written USING $source ON $test $when OUTPUT $$action INTO $written ;`,
  when: `WHEN MATCHED THEN DELETE ¦ WHEN MATCHED AND $test THEN UPDATE SET a = $value, b = 1
    WHEN NOT MATCHED BY TARGET THEN INSERT (a, b) VALUES ($value, 1) ¦ WHEN NOT MATCHED BY SOURCE THEN DELETE`,
  control: `IF $test $statement ¦ IF $test BEGIN $statements END ELSE $statement ¦ WHILE $test BEGIN $statements BREAK END
    BEGIN TRY $statements END TRY BEGIN CATCH $statements ; THROW END CATCH ¦ BEGIN TRAN $statements COMMIT
    BEGIN again: $statement GOTO again END`,
  other: `PRINT 'SELECT 1 FROM no' ¦ SET NOCOUNT ON ¦ SET @a = $value ¦ DECLARE @a int = $value, @b int ¦ DECLARE @t TABLE (a int)
    TRUNCATE TABLE $written ¦ DROP TABLE IF EXISTS $written, $written ¦ ALTER TABLE $written ADD a int NULL
    ALTER TABLE $written DROP COLUMN a ¦ ALTER TABLE $written ALTER COLUMN a int ¦ CREATE TABLE $made (a int, b AS a + 1)
    CREATE TABLE #t (a int) ¦ EXEC $called ¦ EXECUTE @a = $called 1, @b = @c OUTPUT ¦ INSERT $written EXEC $called
    EXEC ('DELETE $written') ¦ EXEC sp_executesql N'SELECT 1 FROM $read WHERE a = ''x''' ¦ RAISERROR ('a', 10, 1) WITH NOWAIT
    DECLARE k CURSOR FOR $query ¦ FETCH NEXT FROM k INTO @a ¦ SELECT a INTO #t FROM $from ¦ BULK INSERT $written FROM 'f'
    GRANT SELECT, INSERT ON s.other TO someone ¦ CREATE INDEX i ON s.other (a) WITH (ONLINE = ON) ¦ UPDATE STATISTICS s.other`,
  query: `SELECT $value ¦ SELECT $value AS a, $value b FROM $from $where ¦ SELECT DISTINCT TOP (1) * FROM $from $where GROUP BY a, b
    $query UNION ALL $query ¦ $query EXCEPT ($query) ¦ SELECT a FROM $from GROUP BY a HAVING $test`,
  where: '∅ ¦ WHERE $test',
  from: `$source ¦ $from, $source ¦ $from LEFT OUTER JOIN $source ON $test ¦ $from INNER MERGE JOIN $source ON $test
    $from CROSS APPLY ($query) y ¦ $from OUTER APPLY OPENJSON(y.a) WITH (a int) j ¦ ($source JOIN $source ON $test)`,
  source: `$read ¦ $read y ¦ $read AS y WITH (NOLOCK, INDEX(i)) ¦ ($query) y ¦ (VALUES (1), ($value)) y (a) ¦ #t ¦ @t y
    sys.objects ¦ $read FOR SYSTEM_TIME FROM @a TO @b y ¦ $read y PIVOT (SUM(a) FOR b IN ([1], [2])) p`,
  test: `a = 1 ¦ EXISTS ($query) ¦ $value NOT IN ($query) ¦ $test AND ($test) ¦ a IS DISTINCT FROM b ¦ $value > $value`,
  value: `1 ¦ y.a ¦ @a ¦ N'it''s -- FROM no' ¦ [FROM] ¦ 1.5e3 ¦ ($query) ¦ CASE WHEN $test THEN $value ELSE $value END
    COALESCE($value, $value) ¦ $value - -1 ¦ TRIM('a' FROM b) ¦ SUM(a) OVER (PARTITION BY a, b ORDER BY b) ¦ CAST($value AS int)`,
};

const NAMED = { read: 'reads', written: 'writes', made: 'creates', called: 'calls' } as const;
const PRODUCTIONS = new Map(Object.entries(RULES).map(([name, text]) => [name, text.split(/ ¦ |\n\s*/)]));

export const validScripts = fc.noBias(fc.nat()).map((seed) => {
  const { pick, chance } = seeded(String(seed));
  const lineage: ObjectNames = { reads: [], writes: [], creates: [], calls: [] };
  let count = 0;
  const expand = (text: string, depth: number): string =>
    text.replace(/\$(\$?\w+)/g, (_, rule: string) => {
      if (rule.startsWith('$')) return rule;
      const productions = PRODUCTIONS.get(rule);
      if (productions) return expand(depth <= 0 || chance(0.1) ? productions[0] : pick(productions), depth - 1);
      const name = rule + count++;
      const written = pick([name, `s.${name}`, `[s].[${name}]`, `"${name}"`]);
      lineage[NAMED[rule]].push(written.replace(/[[\]"]/g, ''));
      return written;
    });
  const sql = expand('$script', pick([5, 6, 7, 8])).replace(/[⏎∅]/g, (mark) => (mark === '⏎' ? '\n' : ''));
  for (const names of Object.values(lineage)) names.sort();
  return { sql, lineage };
});
