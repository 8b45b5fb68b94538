/* sqldag
trigger_rule: one_failed
*/
-- Closes the batch as a failure. If deploy or start_run is what failed, there may be no batch, or no table.
SET NOCOUNT ON;

DECLARE @Closed int = 0;

IF OBJECT_ID(N'etl.Batch', N'U') IS NOT NULL
BEGIN
    UPDATE etl.Batch
    SET Status = 'Failed', EndedAt = SYSUTCDATETIME()
    WHERE RunId = N'<< run_id >>' AND Status = 'Running';

    SET @Closed = @@ROWCOUNT;
END;

IF @Closed > 0
    PRINT N'Closed the batch as failed';
ELSE
    PRINT N'This run has no open batch';
