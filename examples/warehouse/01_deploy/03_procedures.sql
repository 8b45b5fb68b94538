DROP PROCEDURE IF EXISTS etl.LogStep;
GO

CREATE PROCEDURE etl.LogStep
    @BatchId     int,
    @TableName   nvarchar(128),
    @RowsWritten int
AS
BEGIN
    SET NOCOUNT ON;

    INSERT etl.BatchStep (BatchId, TableName, RowsWritten, LoggedAt)
    VALUES (@BatchId, @TableName, @RowsWritten, SYSUTCDATETIME());

    PRINT CONCAT(N'Rows written to ', @TableName, N': ', @RowsWritten);
END;
GO

PRINT N'The procedures are in place';
