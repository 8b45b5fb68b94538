INSERT #script VALUES (20, 0, 0, N'TRUNCATE TABLE ' + @object, N'emptying it', NULL);
-- A rebuild is no change of rows that a trigger should see.
INSERT #script
SELECT s.step, t.object_id, 0, @alter + s.verb + (QUOTENAME(t.name) COLLATE DATABASE_DEFAULT), N'keeping the trigger ' + QUOTENAME(t.name), NULL
FROM sys.triggers AS t CROSS JOIN (VALUES (50, N' DISABLE TRIGGER '), (52, N' ENABLE TRIGGER ')) AS s (step, verb)
WHERE t.parent_class = 1 AND t.parent_id = @old AND t.is_disabled = 0;
IF EXISTS (
    SELECT 1 FROM #columns AS c
    JOIN sys.columns AS o ON o.object_id = @old AND o.column_id = c.old_id
    JOIN sys.columns AS n ON n.object_id = @new AND n.column_id = c.place
    WHERE o.is_identity = 1 AND (c.is_added = 0 OR n.is_identity = 1))
    INSERT #script VALUES (51, 0, 0, N'SET IDENTITY_INSERT ' + @object + N' ON; ', NULL, NULL);
INSERT #script
SELECT 51, 0, column_id, CASE column_id WHEN 1 THEN N'INSERT INTO ' + @object + N' WITH (TABLOCK) (' ELSE N', ' END + QUOTENAME(name), NULL, NULL
FROM sys.columns WHERE object_id = @new;
INSERT #script VALUES (51, 1, 0, N') SELECT * FROM ' + @scratch, N'storing the new rows', NULL);
