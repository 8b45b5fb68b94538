{# Declares @BatchId, the audit batch that start_run opened for this run. #}
{% macro declare_batch(run) -%}
DECLARE @BatchId int = (SELECT BatchId FROM etl.Batch WHERE RunId = {{ run | sql }});
IF @BatchId IS NULL
    THROW 50001, N'This run has no audit batch. Run start_run first, under the same run id.', 1;
{%- endmacro %}

{# Records how many rows the statement just before it wrote. Needs @BatchId; use it once in a batch. #}
{% macro log_rows(table) -%}
DECLARE @RowsWritten int = @@ROWCOUNT;
EXEC etl.LogStep @BatchId, {{ table | sql }}, @RowsWritten;
{%- endmacro %}

{# Each rule is a `problem` in words and a query that `finds` the rows that have it. Shows them all, then fails. #}
{% macro enforce(rules) -%}
DECLARE @Rules TABLE (Problem nvarchar(200) NOT NULL, RowsFound int NOT NULL);
{% for rule in rules %}
INSERT @Rules (Problem, RowsFound)
SELECT {{ rule.problem | sql }}, COUNT(*)
FROM ({{ rule.finds }}) AS found;
{% endfor %}
SELECT Problem, RowsFound FROM @Rules ORDER BY RowsFound DESC, Problem;

DECLARE @Problems nvarchar(2048) = (SELECT STRING_AGG(Problem, N'; ') FROM @Rules WHERE RowsFound > 0);
IF @Problems IS NOT NULL
    THROW 50002, @Problems, 1;
{%- endmacro %}
