{% import "macros.sql" as m %}
INSERT dw.Orders SELECT Id FROM stg.Orders WHERE {{ m.recent() }};
