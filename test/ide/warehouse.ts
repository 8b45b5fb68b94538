import { type Files, fixture } from '../support/fixture';

/** Tables, keys and a procedure for one more file to use. */
export const WAREHOUSE: Files = {
  'sqldag.yml': 'params: { full: false, password: hunter22 }',
  'deploy.sql': `CREATE TABLE dw.Customers (Id int NOT NULL PRIMARY KEY, Name nvarchar(max) NULL)
CREATE TABLE dw.Orders (
  Id int IDENTITY NOT NULL PRIMARY KEY,
  CustomerId int NOT NULL REFERENCES dw.Customers,
  Amount decimal(18, 2)
)
CREATE TABLE dw.Lines (OrderId int NOT NULL, Line int NOT NULL, Twice AS Line * 2, PRIMARY KEY (OrderId, Line))
CREATE TABLE dw.Returns (OrderNo int, LineNumber int, FOREIGN KEY (OrderNo, LineNumber) REFERENCES dw.Lines (OrderId, Line))
CREATE TABLE dw.Staff (Id int PRIMARY KEY, Boss int REFERENCES dw.Staff (Id))
CREATE TABLE dw.Odd ([Order] int, [Unit Price] int, [a]]b] int)
GO
CREATE PROCEDURE dw.Reload @Since date, @Full bit = 0, @Rows int OUTPUT AS PRINT 1`,
  'totals.sql':
    '/* sqldag materialize: table */ SELECT CustomerId, SUM(Amount) AS Total FROM dw.Orders GROUP BY CustomerId',
};

/** A text is that of a.sql. */
export function inWarehouse(marked: string | Files) {
  return fixture({ ...WAREHOUSE, ...(typeof marked === 'string' ? { 'a.sql': marked } : marked) });
}
