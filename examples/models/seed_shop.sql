-- Stands in for the source system: makes its two tables, and fills them once.
SET NOCOUNT ON;

IF SCHEMA_ID(N'shop') IS NULL EXEC (N'CREATE SCHEMA shop');
GO

IF OBJECT_ID(N'shop.Customers', N'U') IS NULL
    CREATE TABLE shop.Customers (CustomerId int PRIMARY KEY, FullName nvarchar(100) NOT NULL, Country char(2) NULL);

IF OBJECT_ID(N'shop.Orders', N'U') IS NULL
    CREATE TABLE shop.Orders (
        OrderId int PRIMARY KEY,
        CustomerId int NOT NULL,
        OrderedOn date NOT NULL,
        AmountCents int NOT NULL,
        Status varchar(10) NOT NULL
    );
GO

IF NOT EXISTS (SELECT 1 FROM shop.Customers)
    INSERT shop.Customers (CustomerId, FullName, Country)
    VALUES (1, N'Alpine Cycles ', 'ch'), (2, N'Harbour Books', 'GB'), (3, N'Müller & Söhne', NULL);

IF NOT EXISTS (SELECT 1 FROM shop.Orders)
    INSERT shop.Orders (OrderId, CustomerId, OrderedOn, AmountCents, Status)
    VALUES (1, 1, '20250106', 12050, 'paid'),
           (2, 1, '20250203', 9900, 'paid'),
           (3, 2, '20250114', 4525, 'paid'),
           (4, 2, '20250210', 30000, 'cancelled');
