IF @misfit IS NOT NULL
BEGIN
    SET @refusal = REPLACE(@object + N' was left as it is: ' + @misfit + N'.', N'%', N'%%');
    THROW 50000, @refusal, 1;
END;

IF @kind = N'VIEW'
BEGIN
    DECLARE @definition nvarchar(max) = OBJECT_DEFINITION(@new);
    INSERT #script VALUES (21, 0, 0, CASE @way WHEN 'alter' THEN N'ALTER' ELSE N'CREATE' END + N' VIEW ' + @object
        + SUBSTRING(@definition, CHARINDEX(@scratch, @definition) + LEN(@scratch), LEN(@definition)), N'the new SELECT', NULL);
END
ELSE IF @way <> 'refill'
BEGIN
    IF @is_private = 1
    BEGIN
        INSERT #script VALUES (21, -2, 0, N'REVOKE SELECT ON OBJECT::' + @scratch + N' FROM public', N'keeping its permissions', NULL);
        INSERT #script SELECT 21, -1, 0, N'ALTER AUTHORIZATION ON OBJECT::' + @scratch + N' TO SCHEMA OWNER', N'keeping its owner', NULL
        FROM sys.objects WHERE object_id = @new AND principal_id IS NOT NULL;
    END;
    INSERT #script VALUES (21, 0, 0, N'EXEC sp_rename @scratch, @name, N''OBJECT''', N'naming the new table', NULL);
END;

DECLARE @is_kept bit = CASE WHEN @way IN ('refill', 'alter') THEN 1 ELSE 0 END;
INSERT #script VALUES (71, 0, 0, CASE @is_kept WHEN 1 THEN N'EXEC sp_updateextendedproperty' ELSE N'EXEC sp_addextendedproperty' END
    + N' N''sqldag'', @value' + @target, N'marking it', CAST(@mark AS sql_variant));
IF @kind = N'TABLE'
BEGIN
    INSERT #script VALUES (72, 0, 0, CASE WHEN @is_kept = 1 AND @required IS NOT NULL
        THEN N'EXEC sp_updateextendedproperty' ELSE N'EXEC sp_addextendedproperty' END + N' N''sqldag_not_null'', N''', NULL, NULL);
    INSERT #script SELECT 72, 0, column_id, CASE WHEN is_nullable = 1 THEN N'0' ELSE N'1' END, NULL, NULL FROM sys.columns WHERE object_id = @new;
    INSERT #script VALUES (72, 1, 0, N'''' + @target, N'marking it', NULL);
END;

DECLARE @is_taken bit = CASE WHEN EXISTS (SELECT 1 FROM sys.extended_properties
    WHERE class = 1 AND major_id = @old AND minor_id = 0 AND name = N'sqldag' AND CAST(value AS nvarchar(300)) = N'materialized') THEN 1 ELSE 0 END;
DECLARE @statement nvarchar(max) = N'', @piece nvarchar(max), @value sql_variant;
DECLARE pieces CURSOR LOCAL STATIC FOR SELECT sql, subject, value FROM #script ORDER BY step, item, part;
OPEN pieces;
BEGIN TRANSACTION;
WHILE 1 = 1
BEGIN
    FETCH NEXT FROM pieces INTO @piece, @subject, @value;
    IF @@FETCH_STATUS <> 0 BREAK;
    SET @statement = @statement + @piece;
    IF @subject IS NULL CONTINUE;
    -- CREATE VIEW can't be given parameters.
    IF @statement NOT LIKE N'EXEC %' EXEC (@statement);
    ELSE EXEC sp_executesql @statement,
        N'@schema nvarchar(128), @kind nvarchar(5), @name nvarchar(128), @scratch nvarchar(520), @value sql_variant',
        @schema, @kind, @name, @scratch, @value;
    SET @statement = N'';
END;
SET @subject = NULL;
COMMIT TRANSACTION;
IF @is_taken = 1
    PRINT @object + N' belonged to no pipeline, so this one has replaced it and taken it (' + @mark + N'). If another pipeline builds it too, rename one of the tasks.';
