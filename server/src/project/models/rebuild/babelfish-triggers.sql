-- Babelfish drops the triggers of a table with any of its columns.
INSERT #script
SELECT s.step, t.object_id, 0, CASE s.step
    WHEN 14 THEN N'DROP TRIGGER ' + QUOTENAME(OBJECT_SCHEMA_NAME(@old)) + N'.' + QUOTENAME(t.name)
    WHEN 45 THEN OBJECT_DEFINITION(t.object_id)
    ELSE @alter + N' DISABLE TRIGGER ' + QUOTENAME(t.name) END, N'keeping the trigger ' + QUOTENAME(t.name), NULL
FROM sys.triggers AS t CROSS JOIN (VALUES (14), (45), (46)) AS s (step)
WHERE t.parent_id = @old AND (s.step <> 46 OR t.is_disabled = 1);
