INSERT dw.Lines
SELECT Id, 'a  b' FROM stg.Lines
{% if params.full %}
WHERE Day > '{{ ds }}'
{% endif %}
