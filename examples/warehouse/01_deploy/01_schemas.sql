-- src stands in for the source system, etl holds the load's own records, and rpt is what readers query.
-- CREATE SCHEMA must be alone in its batch, hence EXEC.
{% for schema in ['src', 'etl', 'stg', 'dw', 'rpt'] %}
IF SCHEMA_ID({{ schema | sql }}) IS NULL
    EXEC (N'CREATE SCHEMA {{ schema | ident }}');
{% endfor %}
PRINT N'The schemas are in place';
