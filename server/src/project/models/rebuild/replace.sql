IF @kind <> @old_kind
    SELECT @misfit = MIN(what) + N' can''t move to a new ' + LOWER(@kind) + N'. Drop that first' FROM (
        SELECT QUOTENAME(name) COLLATE DATABASE_DEFAULT AS what FROM sys.objects WHERE parent_object_id = @old
        UNION ALL SELECT N'the index ' + QUOTENAME(name) FROM sys.indexes WHERE object_id = @old AND type > 0
        UNION ALL SELECT N'the column ' + QUOTENAME(name) FROM sys.computed_columns WHERE object_id = @old) AS attached;
INSERT #script VALUES (20, 0, 0, N'DROP ' + @old_kind + N' ' + @object, N'dropping it', NULL);
