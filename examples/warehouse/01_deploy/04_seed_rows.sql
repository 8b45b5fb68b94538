-- Fills only empty tables, so later changes to the source and the watermarks stay.
IF NOT EXISTS (SELECT 1 FROM etl.Watermark)
    INSERT etl.Watermark (SourceTable, LoadedUpTo)
    VALUES (N'Customers', '1900-01-01'), (N'Orders', '1900-01-01');

IF NOT EXISTS (SELECT 1 FROM src.Customers)
    INSERT src.Customers (CustomerId, CustomerName, City, ModifiedAt)
    VALUES (1, N'Harbour Cycles',  N'Bristol', '2025-01-02T09:00:00'),
           (2, N'Café Lindenhof',  N'Zürich',  '2025-01-02T09:30:00'),
           (3, N'O''Neil & Sons',  N'Cork',    '2025-01-10T14:00:00'),
           (4, N'Wisła Outdoor',   N'Kraków',  '2025-02-01T08:15:00'),
           (5, N'Northlight Toys', N'Tromsø',  '2025-02-20T11:45:00');

IF NOT EXISTS (SELECT 1 FROM src.Orders)
    INSERT src.Orders (OrderId, CustomerId, OrderedAt, Quantity, UnitPrice, ModifiedAt)
    VALUES (1001, 1, '2025-01-06T10:12:00',  4,  120.00, '2025-01-06T10:12:00'),
           (1002, 2, '2025-01-06T15:40:00', 12,    8.50, '2025-01-06T15:40:00'),
           (1003, 3, '2025-01-21T09:05:00',  1,  949.99, '2025-01-22T08:00:00'),
           (1004, 1, '2025-02-03T13:30:00',  2,  120.00, '2025-02-03T13:30:00'),
           (1005, 4, '2025-02-11T16:20:00', 30,   14.25, '2025-02-11T16:20:00'),
           (1006, 5, '2025-02-24T11:00:00',  6,   39.90, '2025-02-24T11:00:00'),
           (1007, 2, '2025-03-04T08:45:00', 20,    8.50, '2025-03-04T08:45:00'),
           (1008, 3, '2025-03-04T12:10:00',  2, 1250.00, '2025-03-05T09:30:00'),
           (1009, 4, '2025-03-18T17:55:00', 10,   14.25, '2025-03-18T17:55:00'),
           (1010, 5, '2025-03-27T10:25:00',  3,   39.90, '2025-03-27T10:25:00');

SELECT (SELECT COUNT(*) FROM src.Customers) AS SourceCustomers, (SELECT COUNT(*) FROM src.Orders) AS SourceOrders;
