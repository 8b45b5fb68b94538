-- An ordinary task can name a model too.
DECLARE @Paid decimal(18, 2) = (SELECT SUM(Amount) FROM {{ paid_orders }});
DECLARE @Reported decimal(18, 2) = (SELECT SUM(Sales) FROM {{ country_sales }});

IF COALESCE(@Paid, 0) <> COALESCE(@Reported, 0)
    THROW 50000, N'The sales by country differ from the paid orders.', 1;

SELECT Country, Sales, BigSpenders FROM {{ country_sales }} ORDER BY Sales DESC;
