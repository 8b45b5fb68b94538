-- The new ModifiedAt makes the warehouse read the order again.
UPDATE src.Orders
SET Quantity = ABS(Quantity), ModifiedAt = SYSUTCDATETIME()
WHERE Quantity < 0;
