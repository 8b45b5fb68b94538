{% import '_macros/etl.sql' as etl -%}
-- Stages the orders that changed since the last published run.
{{ etl.declare_batch(run_id) }}

{% if params.full_reload -%}
PRINT N'Full reload: reading all orders';
{%- else -%}
DECLARE @Since datetime2(3) = (SELECT LoadedUpTo FROM etl.Watermark WHERE SourceTable = N'Orders');
PRINT CONCAT(N'Reading orders changed after ', CONVERT(varchar(23), @Since, 121));
{%- endif %}

TRUNCATE TABLE stg.Orders;

INSERT stg.Orders (OrderId, CustomerId, OrderedAt, Quantity, UnitPrice, ModifiedAt, BatchId)
SELECT OrderId, CustomerId, OrderedAt, Quantity, UnitPrice, ModifiedAt, @BatchId
FROM src.Orders
{%- if not params.full_reload %}
WHERE ModifiedAt > @Since
{%- endif %};
{{ etl.log_rows('stg.Orders') }}

SELECT TOP (5) OrderId, CustomerId, OrderedAt, Quantity, UnitPrice, ModifiedAt
FROM stg.Orders
ORDER BY ModifiedAt DESC;
