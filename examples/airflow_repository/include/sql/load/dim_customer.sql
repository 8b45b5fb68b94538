INSERT dw.Customers (Id, Name)
SELECT s.Id, s.Name
FROM stg.Customers AS s
WHERE NOT EXISTS (SELECT 1 FROM dw.Customers AS c WHERE c.Id = s.Id);
