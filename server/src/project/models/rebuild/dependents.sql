-- What would keep the columns from being dropped.
INSERT #moved SELECT column_id FROM sys.columns WHERE object_id = @old AND is_computed = 1;
INSERT #constraints
SELECT object_id FROM sys.foreign_keys WHERE parent_object_id = @old AND referenced_object_id <> @old
UNION ALL SELECT object_id FROM sys.check_constraints WHERE parent_object_id = @old
UNION ALL SELECT object_id FROM sys.default_constraints WHERE parent_object_id = @old AND parent_column_id IN (SELECT id FROM #moved);
INSERT #indexes
SELECT i.index_id FROM sys.indexes AS i
WHERE i.object_id = @old AND i.type IN (1, 2, 6) AND i.is_hypothetical = 0 AND (i.has_filter = 1 OR EXISTS (
    SELECT 1 FROM sys.index_columns AS k
    WHERE k.object_id = @old AND k.index_id = i.index_id AND k.column_id IN (SELECT id FROM #moved)));

INSERT #script
SELECT 25, column_id, 0, @alter + N' ADD ' + QUOTENAME(name) + N' AS ' + definition + CASE
    WHEN is_persisted = 0 THEN N'' WHEN is_nullable = 1 THEN N' PERSISTED' ELSE N' PERSISTED NOT NULL' END,
    N'keeping the computed column ' + QUOTENAME(name), NULL
FROM sys.computed_columns WHERE object_id = @old;
