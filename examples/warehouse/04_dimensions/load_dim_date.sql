{% import '_macros/etl.sql' as etl -%}
-- Adds every day of each year that a staged order falls in.
SET NOCOUNT ON;

{{ etl.declare_batch(run_id) }}

WITH Digits AS (
    SELECT n FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS digit (n)
),
Years AS (
    SELECT DISTINCT YEAR(OrderedAt) AS CalendarYear FROM stg.Orders
),
Days AS (
    SELECT y.CalendarYear,
           CAST(DATEADD(day, h.n * 100 + t.n * 10 + u.n, DATEFROMPARTS(y.CalendarYear, 1, 1)) AS date) AS CalendarDate
    FROM Years AS y
    CROSS JOIN Digits AS h
    CROSS JOIN Digits AS t
    CROSS JOIN Digits AS u
    WHERE h.n < 4
)
INSERT dw.DimDate (DateKey, CalendarDate, MonthStart, CalendarQuarter, CalendarYear)
SELECT d.CalendarYear * 10000 + MONTH(d.CalendarDate) * 100 + DAY(d.CalendarDate),
       d.CalendarDate,
       DATEFROMPARTS(d.CalendarYear, MONTH(d.CalendarDate), 1),
       DATEPART(quarter, d.CalendarDate),
       d.CalendarYear
FROM Days AS d
WHERE YEAR(d.CalendarDate) = d.CalendarYear
  AND NOT EXISTS (SELECT 1 FROM dw.DimDate AS known WHERE known.CalendarDate = d.CalendarDate);
{{ etl.log_rows('dw.DimDate') }}

SELECT MIN(CalendarDate) AS FirstDay, MAX(CalendarDate) AS LastDay, COUNT(*) AS DayCount FROM dw.DimDate;
