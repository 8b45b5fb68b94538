TRUNCATE TABLE stg.Orders;

INSERT stg.Orders (Id, CustomerId, Day, Amount)
SELECT Id, CustomerId, Day, Amount FROM shop.Orders WHERE Day = %(day)s;
