{% import '_macros/etl.sql' as etl -%}
-- Nothing is published, and no watermark moves, unless the warehouse passes every rule.
SET NOCOUNT ON;

DECLARE @MaxAmount decimal(18, 2) = {{ params.max_order_amount }};

{{ etl.enforce([
    {
        'problem': 'An order has a quantity or amount of zero or less',
        'finds': 'SELECT OrderId FROM dw.FactSales WHERE Quantity <= 0 OR Amount <= 0'
    },
    {
        'problem': 'An order is above max_order_amount',
        'finds': 'SELECT OrderId FROM dw.FactSales WHERE Amount > @MaxAmount'
    },
    {
        'problem': 'A staged order is missing from the fact',
        'finds': 'SELECT OrderId FROM stg.Orders EXCEPT SELECT OrderId FROM dw.FactSales'
    },
    {
        'problem': 'A customer has several current versions',
        'finds': 'SELECT CustomerId FROM dw.DimCustomer WHERE ValidTo IS NULL GROUP BY CustomerId HAVING COUNT(*) > 1'
    },
    {
        'problem': 'The monthly totals differ from the fact',
        'finds': 'SELECT SUM(Amount) AS Total FROM dw.FactSales EXCEPT SELECT SUM(Amount) FROM dw.MonthlySales'
    }
]) }}

PRINT N'The warehouse passed the quality gate';
