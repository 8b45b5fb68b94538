SELECT CustomerId, RTRIM(FullName) AS CustomerName, COALESCE(UPPER(Country), '??') AS Country
FROM shop.Customers
