DECLARE @named TABLE (id int, is_default bit, name nvarchar(260), alter_table nvarchar(600));
INSERT @named
SELECT object_id, CASE WHEN type = 'D' THEN 1 ELSE 0 END, QUOTENAME(name),
    N'ALTER TABLE ' + QUOTENAME(OBJECT_SCHEMA_NAME(parent_object_id)) + N'.' + QUOTENAME(OBJECT_NAME(parent_object_id))
FROM sys.objects WHERE object_id IN (SELECT id FROM #constraints);
-- Babelfish drops a default or an index with its column, and knows neither by the name that it lists.
INSERT #script
SELECT 10, id, 0, alter_table + N' DROP CONSTRAINT ' + name, N'keeping the constraint ' + name, NULL
FROM @named WHERE @is_babelfish = 0 OR is_default = 0;

INSERT #script
SELECT 30, c.id, 0, @alter + N' ADD CONSTRAINT ' + c.name + N' DEFAULT ' + (d.definition COLLATE DATABASE_DEFAULT)
    + N' FOR ' + QUOTENAME(COL_NAME(@old, d.parent_column_id)), N'keeping the default ' + c.name, NULL
FROM sys.default_constraints AS d JOIN @named AS c ON c.id = d.object_id;

INSERT #script
SELECT 60, c.id, 0, @alter + CASE WHEN k.is_disabled = 1 THEN N' WITH NOCHECK' ELSE N'' END + N' ADD CONSTRAINT ' + c.name
    + N' CHECK ' + CASE WHEN k.is_not_for_replication = 1 THEN N'NOT FOR REPLICATION ' ELSE N'' END
    + N'(' + (k.definition COLLATE DATABASE_DEFAULT) + N')', N'keeping the check ' + c.name, NULL
FROM sys.check_constraints AS k JOIN @named AS c ON c.id = k.object_id;

INSERT #script
SELECT 61, c.id, k.constraint_column_id, CASE k.constraint_column_id
    WHEN 1 THEN c.alter_table + CASE WHEN f.is_disabled = 1 THEN N' WITH NOCHECK' ELSE N'' END + N' ADD CONSTRAINT ' + c.name + N' FOREIGN KEY ('
    ELSE N', ' END + (QUOTENAME(COL_NAME(k.parent_object_id, k.parent_column_id)) COLLATE DATABASE_DEFAULT), NULL, NULL
FROM sys.foreign_keys AS f JOIN @named AS c ON c.id = f.object_id JOIN sys.foreign_key_columns AS k ON k.constraint_object_id = c.id;
INSERT #script
SELECT 61, constraint_object_id, 100 + constraint_column_id, CASE constraint_column_id
    WHEN 1 THEN N') REFERENCES ' + QUOTENAME(OBJECT_SCHEMA_NAME(referenced_object_id)) + N'.' + QUOTENAME(OBJECT_NAME(referenced_object_id)) + N' ('
    ELSE N', ' END + QUOTENAME(COL_NAME(referenced_object_id, referenced_column_id)), NULL, NULL
FROM sys.foreign_key_columns WHERE constraint_object_id IN (SELECT id FROM @named);
INSERT #script
SELECT 61, c.id, 200, N') ON DELETE ' + REPLACE(f.delete_referential_action_desc COLLATE DATABASE_DEFAULT, N'_', N' ')
    + N' ON UPDATE ' + REPLACE(f.update_referential_action_desc COLLATE DATABASE_DEFAULT, N'_', N' ')
    + CASE WHEN f.is_not_for_replication = 1 THEN N' NOT FOR REPLICATION' ELSE N'' END, N'keeping the foreign key ' + c.name, NULL
FROM sys.foreign_keys AS f JOIN @named AS c ON c.id = f.object_id;

INSERT #script
SELECT 62, id, 0, alter_table + N' NOCHECK CONSTRAINT ' + name, N'keeping the constraint ' + name, NULL FROM @named
WHERE id IN (SELECT object_id FROM sys.foreign_keys WHERE is_disabled = 1 UNION ALL SELECT object_id FROM sys.check_constraints WHERE is_disabled = 1);
