TRUNCATE TABLE stg.Customers;

INSERT stg.Customers (Id, Name)
SELECT Id, Name FROM shop.Customers;
