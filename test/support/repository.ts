// A repository whose two pipelines keep their SQL where a written DAG had it.
export const SHARED_SQL = {
  'pipelines/sales/sqldag.yml': [
    'search_path: [../../dags/sql, ../../include]',
    'params: { region: { enum: [EU, US], default: EU } }',
    'tasks:',
    '  load: { file: load.sql }',
    '  report: { file: report.sql }',
    '  tables: { file: ../../ddl/tables.sql }',
    '',
  ].join('\n'),
  'pipelines/stock/sqldag.yml': [
    'search_path: [../../dags/sql, ../../include]',
    'params: { region: { enum: [EU, US], default: US } }',
    'tasks:',
    '  summary: { file: report.sql }',
    '',
  ].join('\n'),
  'pipelines/stock/count.sql': "{% from 'macros.j2' import quoted %}SELECT {{ quoted('n') }}",
  'ddl/tables.sql': 'CREATE TABLE dw.Orders (Id int, Region varchar(2))',
  'dags/sql/load.sql': "INSERT dw.Orders (Id, Region) VALUES (1, '{{ params.region }}')",
  'dags/sql/report.sql':
    "{% from 'macros.j2' import quoted %}SELECT Id, {{ quoted(params.region) }} AS r FROM dw.Orders",
  'include/macros.j2': "{% macro quoted(text) %}'{{ text }}'{% endmacro %}",
};
