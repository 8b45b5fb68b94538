{% import '_macros/etl.sql' as etl -%}
-- One transaction, so that a failure leaves the old report in place.
SET NOCOUNT ON;
SET XACT_ABORT ON;

{{ etl.declare_batch(run_id) }}

BEGIN TRANSACTION;

DELETE FROM rpt.MonthlySales;

INSERT rpt.MonthlySales (MonthStart, OrderCount, Amount, YearToDate)
SELECT MonthStart, OrderCount, Amount, YearToDate FROM dw.MonthlySales;
{{ etl.log_rows('rpt.MonthlySales') }}

COMMIT TRANSACTION;

SELECT TOP (12) MonthStart, OrderCount, Amount, YearToDate FROM rpt.MonthlySales ORDER BY MonthStart DESC;
