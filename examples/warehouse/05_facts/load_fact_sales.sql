{% import '_macros/etl.sql' as etl -%}
-- Replaces each staged order's row, joined to the customer as they were when it was placed.
SET NOCOUNT ON;
SET XACT_ABORT ON;

{{ etl.declare_batch(run_id) }}

BEGIN TRANSACTION;

{% if params.full_reload -%}
-- This also forgets orders that were deleted from the source.
DELETE FROM dw.FactSales;
{%- else -%}
DELETE FROM dw.FactSales WHERE OrderId IN (SELECT OrderId FROM stg.Orders);
{%- endif %}

INSERT dw.FactSales (OrderId, DateKey, CustomerKey, Quantity, Amount, BatchId)
SELECT o.OrderId, d.DateKey, c.CustomerKey, o.Quantity, o.Quantity * o.UnitPrice, @BatchId
FROM stg.Orders AS o
JOIN dw.DimDate AS d ON d.CalendarDate = CAST(o.OrderedAt AS date)
JOIN dw.DimCustomer AS c
    ON c.CustomerId = o.CustomerId
    AND o.OrderedAt >= c.ValidFrom
    AND (o.OrderedAt < c.ValidTo OR c.ValidTo IS NULL);
{{ etl.log_rows('dw.FactSales') }}

COMMIT TRANSACTION;

SELECT COUNT(*) AS OrderCount, SUM(Amount) AS Amount FROM dw.FactSales;
