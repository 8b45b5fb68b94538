SELECT TOP (1) @misfit = u.what + N' needs the column ' + QUOTENAME(o.name) + N', which the SELECT lacks. Drop that first'
FROM (
    SELECT k.column_id, N'the index ' + (QUOTENAME(i.name) COLLATE DATABASE_DEFAULT) AS what
    FROM sys.index_columns AS k JOIN sys.indexes AS i ON i.object_id = k.object_id AND i.index_id = k.index_id
    WHERE k.object_id = @old AND i.type <> 5 AND i.is_hypothetical = 0
    UNION ALL SELECT parent_column_id, N'the default ' + QUOTENAME(name) FROM sys.default_constraints WHERE parent_object_id = @old
    UNION ALL SELECT parent_column_id, N'the check ' + QUOTENAME(name) FROM sys.check_constraints WHERE parent_object_id = @old
    UNION ALL SELECT parent_column_id, N'the foreign key ' + QUOTENAME(OBJECT_NAME(constraint_object_id)) FROM sys.foreign_key_columns WHERE parent_object_id = @old
    UNION ALL SELECT minor_id, N'the property ' + QUOTENAME(name) FROM sys.extended_properties WHERE class = 1 AND major_id = @old) AS u
JOIN sys.columns AS o ON o.object_id = @old AND o.column_id = u.column_id
WHERE o.column_id IN (SELECT id FROM #gone);
