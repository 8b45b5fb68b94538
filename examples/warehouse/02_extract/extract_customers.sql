{% import '_macros/etl.sql' as etl -%}
-- Stages the customers that changed since the last published run.
{{ etl.declare_batch(run_id) }}

{% if params.full_reload -%}
PRINT N'Full reload: reading all customers';
{%- else -%}
DECLARE @Since datetime2(3) = (SELECT LoadedUpTo FROM etl.Watermark WHERE SourceTable = N'Customers');
PRINT CONCAT(N'Reading customers changed after ', CONVERT(varchar(23), @Since, 121));
{%- endif %}

TRUNCATE TABLE stg.Customers;

INSERT stg.Customers (CustomerId, CustomerName, City, ModifiedAt, BatchId)
SELECT CustomerId, CustomerName, City, ModifiedAt, @BatchId
FROM src.Customers
{%- if not params.full_reload %}
WHERE ModifiedAt > @Since
{%- endif %};
{{ etl.log_rows('stg.Customers') }}

SELECT TOP (5) CustomerId, CustomerName, City, ModifiedAt FROM stg.Customers ORDER BY ModifiedAt DESC;
