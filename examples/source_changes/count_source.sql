/* sqldag
check: { type: truthy }
*/
-- Runs before the change and after it. A count of 0 fails the check.
SELECT (SELECT COUNT(*) FROM src.Customers) AS Customers, (SELECT COUNT(*) FROM src.Orders) AS Orders;
