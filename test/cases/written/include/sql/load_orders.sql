{% import "macros.sql" as m with context %}
INSERT dw.Orders SELECT Id FROM stg.Orders WHERE {{ m.recent() }};
