/* sqldag
doc: One row for each customer, with what they have spent.
*/
WITH spending AS (
    SELECT CustomerId, COUNT(*) AS OrderCount, SUM(Amount) AS Spent
    FROM {{ paid_orders }}
    GROUP BY CustomerId
)
SELECT c.CustomerId,
       c.CustomerName,
       c.Country,
       COALESCE(s.OrderCount, 0) AS OrderCount,
       COALESCE(s.Spent, 0) AS Spent,
       CASE WHEN s.Spent >= {{ params.big_spender }} THEN 1 ELSE 0 END AS IsBigSpender
FROM {{ customers }} AS c
LEFT JOIN spending AS s ON s.CustomerId = c.CustomerId;
