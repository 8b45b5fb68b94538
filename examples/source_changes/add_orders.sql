-- The first two customers each place an order. The id 9001 is kept for the bad order.
DECLARE @LastId int = (SELECT MAX(OrderId) FROM src.Orders WHERE OrderId <> 9001);

INSERT src.Orders (OrderId, CustomerId, OrderedAt, Quantity, UnitPrice, ModifiedAt)
SELECT @LastId + ROW_NUMBER() OVER (ORDER BY CustomerId), CustomerId, SYSUTCDATETIME(), 2, 24.50, SYSUTCDATETIME()
FROM (SELECT TOP (2) CustomerId FROM src.Customers ORDER BY CustomerId) AS buyers;
