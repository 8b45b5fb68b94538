-- The source. Its application sets ModifiedAt, in UTC, on every insert and update.
IF OBJECT_ID(N'src.Customers', N'U') IS NULL
    CREATE TABLE src.Customers (
        CustomerId   int           NOT NULL PRIMARY KEY,
        CustomerName nvarchar(100) NOT NULL,
        City         nvarchar(100) NOT NULL,
        ModifiedAt   datetime2(3)  NOT NULL
    );

IF OBJECT_ID(N'src.Orders', N'U') IS NULL
    CREATE TABLE src.Orders (
        OrderId    int            NOT NULL PRIMARY KEY,
        CustomerId int            NOT NULL,
        OrderedAt  datetime2(3)   NOT NULL,
        Quantity   int            NOT NULL,
        UnitPrice  decimal(10, 2) NOT NULL,
        ModifiedAt datetime2(3)   NOT NULL
    );
GO

-- The load's own records.
IF OBJECT_ID(N'etl.Batch', N'U') IS NULL
    CREATE TABLE etl.Batch (
        BatchId      int IDENTITY  NOT NULL PRIMARY KEY,
        RunId        nvarchar(250) NOT NULL UNIQUE,
        Status       varchar(10)   NOT NULL,
        IsFullReload bit           NOT NULL DEFAULT 0,
        Note         nvarchar(200) NULL,
        StartedAt    datetime2(3)  NOT NULL,
        EndedAt      datetime2(3)  NULL
    );

IF OBJECT_ID(N'etl.BatchStep', N'U') IS NULL
    CREATE TABLE etl.BatchStep (
        BatchId     int           NOT NULL REFERENCES etl.Batch (BatchId),
        TableName   nvarchar(128) NOT NULL,
        RowsWritten int           NOT NULL,
        LoggedAt    datetime2(3)  NOT NULL
    );

IF OBJECT_ID(N'etl.Watermark', N'U') IS NULL
    CREATE TABLE etl.Watermark (
        SourceTable nvarchar(128) NOT NULL PRIMARY KEY,
        LoadedUpTo  datetime2(3)  NOT NULL
    );
GO

-- Staging holds the rows of one batch.
IF OBJECT_ID(N'stg.Customers', N'U') IS NULL
    CREATE TABLE stg.Customers (
        CustomerId   int           NOT NULL PRIMARY KEY,
        CustomerName nvarchar(100) NOT NULL,
        City         nvarchar(100) NOT NULL,
        ModifiedAt   datetime2(3)  NOT NULL,
        BatchId      int           NOT NULL
    );

IF OBJECT_ID(N'stg.Orders', N'U') IS NULL
    CREATE TABLE stg.Orders (
        OrderId    int            NOT NULL PRIMARY KEY,
        CustomerId int            NOT NULL,
        OrderedAt  datetime2(3)   NOT NULL,
        Quantity   int            NOT NULL,
        UnitPrice  decimal(10, 2) NOT NULL,
        ModifiedAt datetime2(3)   NOT NULL,
        BatchId    int            NOT NULL
    );
GO

-- The star and its summaries.
IF OBJECT_ID(N'dw.DimDate', N'U') IS NULL
    CREATE TABLE dw.DimDate (
        DateKey         int      NOT NULL PRIMARY KEY,
        CalendarDate    date     NOT NULL UNIQUE,
        MonthStart      date     NOT NULL,
        CalendarQuarter tinyint  NOT NULL,
        CalendarYear    smallint NOT NULL
    );

-- A version holds from ValidFrom up to, but not including, ValidTo. The current one has no ValidTo.
IF OBJECT_ID(N'dw.DimCustomer', N'U') IS NULL
    CREATE TABLE dw.DimCustomer (
        CustomerKey  int IDENTITY  NOT NULL PRIMARY KEY,
        CustomerId   int           NOT NULL,
        CustomerName nvarchar(100) NOT NULL,
        City         nvarchar(100) NOT NULL,
        ValidFrom    datetime2(3)  NOT NULL,
        ValidTo      datetime2(3)  NULL,
        BatchId      int           NOT NULL
    );

IF OBJECT_ID(N'dw.FactSales', N'U') IS NULL
    CREATE TABLE dw.FactSales (
        OrderId     int            NOT NULL PRIMARY KEY,
        DateKey     int            NOT NULL REFERENCES dw.DimDate (DateKey),
        CustomerKey int            NOT NULL REFERENCES dw.DimCustomer (CustomerKey),
        Quantity    int            NOT NULL,
        Amount      decimal(18, 2) NOT NULL,
        BatchId     int            NOT NULL
    );

IF OBJECT_ID(N'dw.DailySales', N'U') IS NULL
    CREATE TABLE dw.DailySales (
        DateKey    int            NOT NULL PRIMARY KEY,
        OrderCount int            NOT NULL,
        Amount     decimal(18, 2) NOT NULL
    );

-- The copy in rpt changes only after the quality gate.
{%- for schema in ['dw', 'rpt'] %}
IF OBJECT_ID(N'{{ schema }}.MonthlySales', N'U') IS NULL
    CREATE TABLE {{ schema }}.MonthlySales (
        MonthStart date           NOT NULL PRIMARY KEY,
        OrderCount int            NOT NULL,
        Amount     decimal(18, 2) NOT NULL,
        YearToDate decimal(18, 2) NOT NULL
    );
{% endfor %}
PRINT N'The tables are in place';
