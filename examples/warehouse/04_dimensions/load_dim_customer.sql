{% import '_macros/etl.sql' as etl -%}
{% set tracked = ['CustomerName', 'City'] -%}
-- Slowly changing, type 2: a change to a tracked column ends the customer's current version and starts another.
SET NOCOUNT ON;
SET XACT_ABORT ON;

{{ etl.declare_batch(run_id) }}

BEGIN TRANSACTION;

UPDATE d
SET ValidTo = s.ModifiedAt
FROM dw.DimCustomer AS d
JOIN stg.Customers AS s ON s.CustomerId = d.CustomerId
WHERE d.ValidTo IS NULL
  AND ({% for column in tracked %}d.{{ column }} <> s.{{ column }}{% if not loop.last %} OR {% endif %}{% endfor %});

PRINT CONCAT(N'Versions ended: ', @@ROWCOUNT);

-- A first version reaches back to 1900, so that it covers orders older than the customer's last edit.
INSERT dw.DimCustomer (CustomerId, {{ tracked | join(', ') }}, ValidFrom, BatchId)
SELECT s.CustomerId,
       {%- for column in tracked %}
       s.{{ column }},
       {%- endfor %}
       COALESCE((SELECT MAX(d.ValidTo) FROM dw.DimCustomer AS d WHERE d.CustomerId = s.CustomerId), '1900-01-01'),
       @BatchId
FROM stg.Customers AS s
WHERE NOT EXISTS (SELECT 1 FROM dw.DimCustomer AS d WHERE d.CustomerId = s.CustomerId AND d.ValidTo IS NULL);
{{ etl.log_rows('dw.DimCustomer') }}

COMMIT TRANSACTION;

SELECT TOP (10) CustomerKey, CustomerId, {{ tracked | join(', ') }}, ValidFrom, ValidTo
FROM dw.DimCustomer
ORDER BY CustomerKey DESC;
