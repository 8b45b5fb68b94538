DELETE dw.TopCustomers;

INSERT dw.TopCustomers (Name, Amount)
SELECT TOP ({{ params.top | int }}) c.Name, SUM(o.Amount)
FROM dw.Orders AS o
JOIN dw.Customers AS c ON c.Id = o.CustomerId
WHERE o.Day = '{{ ds }}'
GROUP BY c.Name
ORDER BY SUM(o.Amount) DESC;
