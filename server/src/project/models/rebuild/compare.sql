DECLARE @before TABLE (id int, place int, place_if_kept int);
INSERT @before
SELECT o.column_id, ROW_NUMBER() OVER (ORDER BY o.column_id),
    ROW_NUMBER() OVER (ORDER BY CASE WHEN n.name IS NULL THEN 1 ELSE 0 END, o.column_id)
FROM sys.columns AS o LEFT JOIN sys.columns AS n ON n.object_id = @new AND n.name = o.name
WHERE o.object_id = @old AND o.is_computed = 0;

-- No INSERT can write a rowversion (type 189), so it becomes binary(8) (type 173).
INSERT #columns
SELECT n.column_id, o.column_id, x.is_nullable, CASE WHEN b.place_if_kept = n.column_id
    AND CAST(o.name AS varbinary(256)) = CAST(n.name AS varbinary(256))
    AND o.user_type_id = CASE n.user_type_id WHEN 189 THEN 173 ELSE n.user_type_id END
    AND o.max_length = n.max_length AND o.precision = n.precision AND o.scale = n.scale
    AND ISNULL(o.collation_name, N'') = ISNULL(n.collation_name, N'') AND o.is_nullable = x.is_nullable THEN 0 ELSE 1 END
FROM sys.columns AS n
LEFT JOIN sys.columns AS o ON o.object_id = @old AND o.name = n.name AND o.is_computed = 0
LEFT JOIN @before AS b ON b.id = o.column_id
CROSS APPLY (SELECT CASE WHEN o.name IS NULL OR (o.is_nullable = 0 AND SUBSTRING(@required, b.place, 1) = N'1' AND NOT EXISTS (
    SELECT 1 FROM sys.index_columns AS k JOIN sys.indexes AS i ON i.object_id = k.object_id AND i.index_id = k.index_id
    WHERE k.object_id = @old AND k.column_id = o.column_id AND i.is_primary_key = 1))
    THEN n.is_nullable ELSE o.is_nullable END AS is_nullable) AS x
WHERE n.object_id = @new;

-- A column can only be added at the end, so all from the first difference on are dropped and added again.
UPDATE #columns SET is_added = 1 WHERE place > (SELECT MIN(place) FROM #columns WHERE is_added = 1);
INSERT #moved SELECT id FROM @before EXCEPT SELECT old_id FROM #columns WHERE is_added = 0;
-- TRUNCATE refuses a table that a foreign key refers to, and DELETE would cascade.
INSERT #constraints SELECT object_id FROM sys.foreign_keys WHERE referenced_object_id = @old;
