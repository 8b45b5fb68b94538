DECLARE @grants TABLE (column_id int, grantee int, permission nvarchar(128), is_grantable bit);
INSERT @grants
SELECT 0, CAST(a.grantee AS int), CAST(a.privilege_type AS nvarchar(128)), CAST(a.is_grantable AS int)
FROM pg_catalog.pg_class AS o CROSS APPLY pg_catalog.aclexplode(o.relacl) AS a WHERE o.oid = @old AND a.grantee <> o.relowner
UNION ALL SELECT c.attnum, CAST(a.grantee AS int), CAST(a.privilege_type AS nvarchar(128)), CAST(a.is_grantable AS int)
FROM pg_catalog.pg_attribute AS c CROSS APPLY pg_catalog.aclexplode(c.attacl) AS a WHERE c.attrelid = @old;
SELECT TOP (1) @misfit = N'the column ' + QUOTENAME(COL_NAME(@old, column_id)) + N' has permissions of its own, and the SELECT lacks it. Revoke them first'
FROM @grants WHERE column_id IN (SELECT id FROM #gone);
INSERT #script
SELECT 41, column_id, 0, N'GRANT ' + permission + CASE column_id WHEN 0 THEN N'' ELSE N' (' + QUOTENAME(COL_NAME(@old, column_id)) + N')' END
    + N' ON ' + @object + N' TO ' + grantee + CASE WHEN is_grantable = 1 THEN N' WITH GRANT OPTION' ELSE N'' END,
    N'keeping the permissions of ' + grantee, NULL
FROM (
    SELECT column_id, permission, is_grantable, CASE grantee WHEN 0 THEN N'public' ELSE QUOTENAME(USER_NAME(grantee)) END AS grantee FROM @grants
    WHERE permission NOT IN (N'TRUNCATE', N'TRIGGER') AND ((@way = 'replace' AND column_id = 0) OR column_id IN (SELECT id FROM #moved))) AS named;
