{% import '_macros/etl.sql' as etl -%}
-- Stops the run before rows that can't be loaded reach the warehouse.
SET NOCOUNT ON;

{{ etl.declare_batch(run_id) }}

{{ etl.enforce([
    {
        'problem': 'A staged row is from another batch',
        'finds': 'SELECT BatchId FROM stg.Customers WHERE BatchId <> @BatchId
            UNION ALL SELECT BatchId FROM stg.Orders WHERE BatchId <> @BatchId'
    },
    {
        'problem': 'A customer has no name',
        'finds': 'SELECT CustomerId FROM stg.Customers WHERE LEN(CustomerName) = 0'
    },
    {
        'problem': 'An order has an unknown customer',
        'finds': 'SELECT OrderId FROM stg.Orders
            WHERE CustomerId NOT IN (SELECT CustomerId FROM stg.Customers UNION SELECT CustomerId FROM dw.DimCustomer)'
    }
]) }}

PRINT N'Staging is fit to load';
