{% macro recent() %}Day >= '{{ ds }}'{% endmacro %}
