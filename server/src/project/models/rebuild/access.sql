-- The server would let these go without a word.
IF @way = 'replace' AND EXISTS (SELECT 1 FROM sys.security_predicates WHERE target_object_id = @old)
    SET @misfit = N'a security policy applies to it. Drop its predicates first';
IF @way = 'replace' AND @old_kind = N'TABLE' AND EXISTS (SELECT 1 FROM sys.masked_columns WHERE object_id = @old AND is_masked = 1)
    SET @misfit = N'a view can''t have its masks. Drop them first';
IF @way = 'replace' AND EXISTS (SELECT 1 FROM sys.tables WHERE object_id = @old AND is_tracked_by_cdc = 1)
    SET @misfit = N'a view can''t have its change data capture. Disable that first';
IF @way = 'alter' AND EXISTS (SELECT 1 FROM sys.indexes WHERE object_id = @old)
    SET @misfit = N'a model''s view is not schema-bound, so it can''t have its indexes. Drop them first';
IF @way <> 'alter' AND OBJECT_ID(N'sys.sensitivity_classifications') IS NOT NULL
    IF EXISTS (SELECT 1 FROM sys.sensitivity_classifications WHERE class = 1 AND major_id = @old AND minor_id IN (SELECT id FROM #moved))
        SET @misfit = N'a column that has to move has a sensitivity classification. Drop that first, or put new columns last';
IF @way <> 'alter' AND HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), N'DATABASE', N'VIEW DEFINITION') = 0
    SET @misfit = N'this change needs VIEW DEFINITION on the database, to see the permissions that must be kept';
IF @misfit IS NULL
    SELECT @misfit = N'the column ' + QUOTENAME(MIN(o.name)) + N' has permissions of its own, and the SELECT lacks it. Revoke them first'
    FROM sys.database_permissions AS p JOIN sys.columns AS o ON o.object_id = p.major_id AND o.column_id = p.minor_id
    WHERE p.class = 1 AND p.major_id = @old AND p.minor_id IN (SELECT id FROM #gone);

IF @way = 'replace'
    INSERT #script
    SELECT 40, 0, 0, N'ALTER AUTHORIZATION ON OBJECT::' + @object + N' TO ' + QUOTENAME(USER_NAME(principal_id)), N'keeping its owner', NULL
    FROM sys.objects WHERE object_id = @old AND principal_id IS NOT NULL;
-- A permission on the object would undo those on its columns, and a grantor needs the right to grant first.
DECLARE @owner int = OBJECTPROPERTY(@old, 'OwnerId');
INSERT #script
SELECT 41, minor_id, CASE WHEN grantor_principal_id <> @owner THEN 2 ELSE 0 END + CASE state WHEN 'W' THEN 0 ELSE 1 END,
    CASE state WHEN 'D' THEN N'DENY ' WHEN 'R' THEN N'REVOKE ' ELSE N'GRANT ' END + (permission_name COLLATE DATABASE_DEFAULT)
    + N' ON OBJECT::' + @object + CASE minor_id WHEN 0 THEN N'' ELSE N' (' + QUOTENAME(COL_NAME(@old, minor_id)) + N')' END
    + N' TO ' + QUOTENAME(USER_NAME(grantee_principal_id)) + CASE state WHEN 'W' THEN N' WITH GRANT OPTION' ELSE N'' END
    + CASE WHEN grantor_principal_id <> @owner THEN N' AS ' + QUOTENAME(USER_NAME(grantor_principal_id)) ELSE N'' END,
    N'keeping the permissions of ' + QUOTENAME(USER_NAME(grantee_principal_id)), NULL
FROM sys.database_permissions
WHERE class = 1 AND major_id = @old AND @way <> 'alter' AND (@way = 'replace' OR minor_id IN (SELECT id FROM #moved));
IF @way = 'refill'
    INSERT #script
    SELECT 42, column_id, 0, @alter + N' ALTER COLUMN ' + QUOTENAME(name) + N' ADD MASKED WITH (FUNCTION = '''
        + REPLACE(masking_function COLLATE DATABASE_DEFAULT, N'''', N'''''') + N''')', N'keeping the mask of ' + QUOTENAME(name), NULL
    FROM sys.masked_columns WHERE object_id = @old AND is_masked = 1 AND column_id IN (SELECT id FROM #moved);
