{% import '_macros/etl.sql' as etl -%}
-- The watermarks move last: after any failure, the next run reads the same rows again.
SET NOCOUNT ON;

{{ etl.declare_batch(run_id) }}
{% for table in ['Customers', 'Orders'] %}
UPDATE etl.Watermark
SET LoadedUpTo = COALESCE((SELECT MAX(ModifiedAt) FROM stg.{{ table }} WHERE BatchId = @BatchId), LoadedUpTo)
WHERE SourceTable = {{ table | sql }};
{% endfor %}
SELECT SourceTable, LoadedUpTo FROM etl.Watermark ORDER BY SourceTable;
