{% import '_macros/etl.sql' as etl -%}
-- Rebuilds the totals by day.
SET NOCOUNT ON;

{{ etl.declare_batch(run_id) }}

TRUNCATE TABLE dw.DailySales;

INSERT dw.DailySales (DateKey, OrderCount, Amount)
SELECT DateKey, COUNT(*), SUM(Amount)
FROM dw.FactSales
GROUP BY DateKey;
{{ etl.log_rows('dw.DailySales') }}
