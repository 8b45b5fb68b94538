-- Opens this run's audit batch, or reopens it when the run is tried again.
SET NOCOUNT ON;

DECLARE @RunId nvarchar(250) = N'<< run_id >>';

IF NOT EXISTS (SELECT 1 FROM etl.Batch WHERE RunId = @RunId)
    INSERT etl.Batch (RunId, Status, StartedAt) VALUES (@RunId, 'Running', SYSUTCDATETIME());

UPDATE etl.Batch
SET Status = 'Running',
    EndedAt = NULL,
    IsFullReload = {{ 1 if params.full_reload else 0 }},
    Note = {{ params.note | sql }}
WHERE RunId = @RunId;

PRINT CONCAT(N'Opened the batch for ', @RunId);

SELECT BatchId, RunId, Status, IsFullReload, Note, StartedAt FROM etl.Batch WHERE RunId = @RunId;
