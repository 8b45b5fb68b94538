DECLARE @properties TABLE (name nvarchar(300), target nvarchar(1000), subject nvarchar(520), value sql_variant NULL);
IF EXISTS (SELECT 1 FROM #moved)
    INSERT @properties
    SELECT p.name, @target + CASE p.minor_id WHEN 0 THEN N'' ELSE N', N''COLUMN'', N' + QUOTENAME(c.name, N'''') END,
        ISNULL(QUOTENAME(c.name), @object), p.value
    FROM sys.extended_properties AS p LEFT JOIN sys.columns AS c ON c.object_id = p.major_id AND c.column_id = p.minor_id
    WHERE p.class = 1 AND p.major_id = @old AND (p.minor_id IN (SELECT id FROM #moved)
        OR (p.minor_id = 0 AND @way = 'replace' AND p.name NOT IN (N'sqldag', N'sqldag_not_null')));
IF EXISTS (SELECT 1 FROM #indexes)
BEGIN
    INSERT @properties
    SELECT p.name, @target + N', N''INDEX'', N' + QUOTENAME(i.name, N''''), QUOTENAME(i.name), p.value
    FROM sys.extended_properties AS p JOIN sys.indexes AS i ON i.object_id = p.major_id AND i.index_id = p.minor_id
    WHERE p.class = 7 AND p.major_id = @old AND p.minor_id IN (SELECT id FROM #indexes);
    INSERT #constraints SELECT object_id FROM sys.key_constraints WHERE parent_object_id = @old AND unique_index_id IN (SELECT id FROM #indexes);
END;
IF EXISTS (SELECT 1 FROM #constraints)
    INSERT @properties
    SELECT p.name, N', N''SCHEMA'', N' + QUOTENAME(OBJECT_SCHEMA_NAME(o.parent_object_id), N'''') + N', N''TABLE'', N'
        + QUOTENAME(OBJECT_NAME(o.parent_object_id), N'''') + N', N''CONSTRAINT'', N' + QUOTENAME(o.name, N''''), QUOTENAME(o.name), p.value
    FROM sys.extended_properties AS p JOIN sys.objects AS o ON o.object_id = p.major_id
    WHERE p.class = 1 AND p.major_id IN (SELECT id FROM #constraints);
-- ALTER VIEW may leave the properties of a column on whichever takes its place.
IF @way = 'alter'
    INSERT #script
    SELECT 12, 0, 0, N'EXEC sp_dropextendedproperty N' + QUOTENAME(name, N'''') + target, N'keeping a property of ' + subject, NULL FROM @properties;
INSERT #script
SELECT 70, 0, 0, N'EXEC sp_addextendedproperty N' + QUOTENAME(name, N'''') + N', @value' + target,
    N'keeping the property ' + QUOTENAME(name) + N' of ' + subject, value
FROM @properties;
