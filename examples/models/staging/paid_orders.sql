SELECT OrderId, CustomerId, OrderedOn, CAST(AmountCents / 100.0 AS decimal(12, 2)) AS Amount
FROM shop.Orders
WHERE Status = 'paid'
