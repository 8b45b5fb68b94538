{% import '_macros/etl.sql' as etl -%}
-- Closes the batch as a success, and shows what it wrote.
SET NOCOUNT ON;

{{ etl.declare_batch(run_id) }}

UPDATE etl.Batch SET Status = 'Succeeded', EndedAt = SYSUTCDATETIME() WHERE BatchId = @BatchId;
PRINT CONCAT(N'Batch ', @BatchId, N' succeeded');

SELECT TableName, RowsWritten, LoggedAt FROM etl.BatchStep WHERE BatchId = @BatchId ORDER BY LoggedAt, TableName;
