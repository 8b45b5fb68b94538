---
-- Orders
---
DELETE stg.Orders WHERE Flags << 1 >> 2 = 0;
