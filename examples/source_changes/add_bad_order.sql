-- An order with a negative quantity, which the warehouse's quality gate refuses.
DELETE src.Orders WHERE OrderId = 9001;

INSERT src.Orders (OrderId, CustomerId, OrderedAt, Quantity, UnitPrice, ModifiedAt)
VALUES (9001, 1, SYSUTCDATETIME(), -3, 20.00, SYSUTCDATETIME());
