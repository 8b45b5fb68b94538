-- Babelfish can't drop a column that SELECT INTO named with capitals, nor add a number of no fixed scale.
IF EXISTS (SELECT 1 FROM sys.columns
    WHERE (object_id = @new AND precision = 38 AND scale = 38 AND column_id IN (SELECT place FROM #columns WHERE is_added = 1))
    OR (object_id = @old AND column_id IN (SELECT id FROM #moved) AND CAST(name AS varbinary(256)) <> CAST(LOWER(name) AS varbinary(256))))
BEGIN
    SET @way = 'replace';
    INSERT #moved SELECT old_id FROM #columns WHERE is_added = 0;
END;
IF EXISTS (SELECT 1 FROM #moved) AND EXISTS (SELECT 1 FROM pg_catalog.pg_index WHERE indrelid = @old AND indpred IS NOT NULL)
    SET @misfit = N'Babelfish does not give the filter of its index. Drop that first';
