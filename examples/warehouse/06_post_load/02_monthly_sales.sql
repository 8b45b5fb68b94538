{% import '_macros/etl.sql' as etl -%}
-- Rolls the days up into months, with a running total for each year.
SET NOCOUNT ON;

{{ etl.declare_batch(run_id) }}

TRUNCATE TABLE dw.MonthlySales;

INSERT dw.MonthlySales (MonthStart, OrderCount, Amount, YearToDate)
SELECT d.MonthStart,
       SUM(s.OrderCount),
       SUM(s.Amount),
       SUM(SUM(s.Amount)) OVER (PARTITION BY d.CalendarYear ORDER BY d.MonthStart ROWS UNBOUNDED PRECEDING)
FROM dw.DailySales AS s
JOIN dw.DimDate AS d ON d.DateKey = s.DateKey
GROUP BY d.CalendarYear, d.MonthStart;
{{ etl.log_rows('dw.MonthlySales') }}
