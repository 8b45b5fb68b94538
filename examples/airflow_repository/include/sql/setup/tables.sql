IF SCHEMA_ID('stg') IS NULL EXEC ('CREATE SCHEMA stg');
IF SCHEMA_ID('dw') IS NULL EXEC ('CREATE SCHEMA dw');

IF OBJECT_ID('stg.Customers') IS NULL
    CREATE TABLE stg.Customers (Id int NOT NULL, Name nvarchar(100) NOT NULL);

IF OBJECT_ID('stg.Orders') IS NULL
    CREATE TABLE stg.Orders (Id int NOT NULL, CustomerId int NOT NULL, Day date NOT NULL, Amount decimal(12, 2) NOT NULL);

IF OBJECT_ID('dw.Customers') IS NULL
    CREATE TABLE dw.Customers (Id int PRIMARY KEY, Name nvarchar(100) NOT NULL);

IF OBJECT_ID('dw.Orders') IS NULL
    CREATE TABLE dw.Orders (Id int PRIMARY KEY, CustomerId int NOT NULL, Day date NOT NULL, Amount decimal(12, 2) NOT NULL);

IF OBJECT_ID('dw.TopCustomers') IS NULL
    CREATE TABLE dw.TopCustomers (Name nvarchar(100) NOT NULL, Amount decimal(38, 2) NULL);
