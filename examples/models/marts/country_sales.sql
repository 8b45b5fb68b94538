SELECT Country, SUM(Spent) AS Sales, SUM(IsBigSpender) AS BigSpenders
FROM {{ customer_value }}
GROUP BY Country;
