DECLARE @index_names TABLE (id int, type int, is_constraint bit, name nvarchar(260));
INSERT @index_names
SELECT index_id, type, CASE WHEN is_primary_key = 1 OR is_unique_constraint = 1 THEN 1 ELSE 0 END,
    QUOTENAME(CASE WHEN @is_babelfish = 1 AND name LIKE N'_%' + @name + REPLICATE(N'_', 32) THEN LEFT(name, LEN(name) - LEN(@name) - 32) ELSE name END)
FROM sys.indexes WHERE object_id = @old AND index_id IN (SELECT id FROM #indexes);
INSERT #script
SELECT 11, -id, 0, CASE WHEN is_constraint = 1 THEN @alter + N' DROP CONSTRAINT ' + name ELSE N'DROP INDEX ' + name + N' ON ' + @object END,
    N'keeping the index ' + name, NULL
FROM @index_names WHERE @is_babelfish = 0 OR is_constraint = 1;

INSERT #script
SELECT 31, x.id, 0, CASE
    WHEN x.is_constraint = 1 THEN @alter + N' ADD CONSTRAINT ' + x.name + CASE WHEN i.is_primary_key = 1 THEN N' PRIMARY KEY' ELSE N' UNIQUE' END
    WHEN i.is_unique = 1 THEN N'CREATE UNIQUE' ELSE N'CREATE' END
    + CASE x.type WHEN 1 THEN N' CLUSTERED' WHEN 2 THEN N' NONCLUSTERED' ELSE N' NONCLUSTERED COLUMNSTORE' END
    + CASE WHEN x.is_constraint = 1 THEN N'' ELSE N' INDEX ' + x.name + N' ON ' + @object END, NULL, NULL
FROM @index_names AS x JOIN sys.indexes AS i ON i.object_id = @old AND i.index_id = x.id;
-- The keys, then the included columns, which are all that a columnstore index has.
INSERT #script
SELECT 31, id, is_included * 10000 + place,
    CASE WHEN place > 1 THEN N', ' WHEN is_included = 1 AND type <> 6 THEN N') INCLUDE (' ELSE N' (' END
    + QUOTENAME(COL_NAME(@old, column_id)) + CASE WHEN is_descending_key = 1 THEN N' DESC' ELSE N'' END, NULL, NULL
FROM (
    SELECT x.id, x.type, k.column_id, k.is_descending_key, CAST(k.is_included_column AS int) AS is_included,
        ROW_NUMBER() OVER (PARTITION BY x.id, k.is_included_column ORDER BY k.key_ordinal, k.index_column_id) AS place
    FROM @index_names AS x JOIN sys.index_columns AS k ON k.object_id = @old AND k.index_id = x.id
    WHERE k.key_ordinal > 0 OR k.is_included_column = 1) AS listed;
INSERT #script
SELECT 31, x.id, 20000, N')' + CASE WHEN i.has_filter = 1 THEN N' WHERE ' + (i.filter_definition COLLATE DATABASE_DEFAULT) ELSE N'' END
    + CASE WHEN @is_babelfish = 1 THEN N'' ELSE
        CASE WHEN x.type = 6 THEN N'' ELSE N' WITH (IGNORE_DUP_KEY = ' + CASE WHEN i.ignore_dup_key = 1 THEN N'ON' ELSE N'OFF' END
            + CASE WHEN i.fill_factor > 0 THEN CONCAT(N', FILLFACTOR = ', i.fill_factor) ELSE N'' END
            + CASE WHEN i.is_padded = 1 THEN N', PAD_INDEX = ON' ELSE N'' END
            + CASE WHEN i.allow_row_locks = 0 THEN N', ALLOW_ROW_LOCKS = OFF' ELSE N'' END
            + CASE WHEN i.allow_page_locks = 0 THEN N', ALLOW_PAGE_LOCKS = OFF' ELSE N'' END
            + CASE WHEN s.no_recompute = 1 THEN N', STATISTICS_NORECOMPUTE = ON' ELSE N'' END + N')' END
        + ISNULL(N' ON ' + (QUOTENAME(d.name) COLLATE DATABASE_DEFAULT), N'')
        + ISNULL(N' (' + (QUOTENAME(COL_NAME(@old, p.column_id)) COLLATE DATABASE_DEFAULT) + N')', N'') END,
    N'keeping the index ' + x.name, NULL
FROM @index_names AS x JOIN sys.indexes AS i ON i.object_id = @old AND i.index_id = x.id
LEFT JOIN sys.stats AS s ON s.object_id = @old AND s.stats_id = x.id
LEFT JOIN sys.data_spaces AS d ON d.data_space_id = i.data_space_id
LEFT JOIN sys.index_columns AS p ON p.object_id = @old AND p.index_id = x.id AND p.partition_ordinal = 1 AND d.type = 'PS';

IF @is_babelfish = 0
    INSERT #script
    SELECT 32, x.id, p.partition_number, N'ALTER INDEX ' + x.name + N' ON ' + @object + N' REBUILD PARTITION = '
        + CASE WHEN MAX(p.partition_number) OVER (PARTITION BY x.id) = 1 THEN N'ALL' ELSE CAST(p.partition_number AS nvarchar(9)) END
        + N' WITH (DATA_COMPRESSION = ' + (p.data_compression_desc COLLATE DATABASE_DEFAULT) + N')', N'compressing the index ' + x.name, NULL
    FROM @index_names AS x JOIN sys.partitions AS p ON p.object_id = @old AND p.index_id = x.id
    WHERE EXISTS (SELECT 1 FROM sys.partitions WHERE object_id = @old AND index_id = x.id AND data_compression IN (1, 2, 4));
INSERT #script
SELECT 33, x.id, 0, N'ALTER INDEX ' + x.name + N' ON ' + @object + N' DISABLE', N'keeping the index ' + x.name, NULL
FROM @index_names AS x JOIN sys.indexes AS i ON i.object_id = @old AND i.index_id = x.id WHERE i.is_disabled = 1;
