-- The metadata tables, with the columns that matter to an import and one that doesn't.
CREATE SCHEMA meta;
SET search_path = meta;

CREATE TABLE template (id serial PRIMARY KEY, type varchar(255), template_src text);
CREATE TABLE dag (id serial PRIMARY KEY, dag_id varchar(255) UNIQUE, dag_start_date varchar(255), id_template bigint);
CREATE TABLE task (id serial PRIMARY KEY, name varchar(255) UNIQUE, cmd varchar(1025), id_template bigint);
CREATE TABLE dag_task (
  id serial PRIMARY KEY, id_dag bigint, id_task bigint, airflow_conn varchar(255), config json, active boolean DEFAULT true
);
CREATE TABLE seq_dag_task (id serial PRIMARY KEY, parent bigint, child bigint, depth bigint);
CREATE TABLE schedule (id serial PRIMARY KEY, id_dag bigint, execute_at varchar(255), active boolean DEFAULT true);

INSERT INTO template (type, template_src) VALUES
  ('dag', $$from datetime import datetime, timedelta
from airflow import DAG
from airflow.operators.bash import BashOperator
from airflow.providers.microsoft.mssql.operators.mssql import MsSqlOperator

with DAG(dag_id='{{ dag_id }}', start_date=datetime{{ start_date }}, schedule='{{ schedule_interval }}', catchup=False):
{% for line in tasks + dependencies %}
    {{ line }}
{% endfor %}$$),
  ('task', $${{ task_id }} = MsSqlOperator(task_id='{{ task_id }}', mssql_conn_id='{{ task_conn }}', sql='{{ cmd }}', autocommit=True)$$),
  ('task', $${{ task_id }} = BashOperator(task_id='{{ task_id }}', bash_command='{{ cmd }}')$$);

INSERT INTO dag (dag_id, dag_start_date, id_template) VALUES
  ('stock', '(2024, 03, 01)', 1), ('Überblick / 週', '(2023, 12, 31, 6, 30)', 1), ('unused', '(2024, 1, 1)', 1);
INSERT INTO schedule (id_dag, execute_at) VALUES (1, '15 2 * * *'), (2, '@weekly');
INSERT INTO task (name, cmd, id_template) VALUES
  ('20_items', 'CALL etl.load_items(''{{ ds }}'');', 2),
  ('10_depots', 'EXEC etl.load_depots @region = N''Süd''', 2),
  ('retired', 'EXEC etl.retired', 2),
  ('levels', 'EXEC etl.load_levels', 2),
  ('tidy', 'rm -f "$HOME/stock.csv"', 3);
INSERT INTO dag_task (id_dag, id_task, airflow_conn, active, config) VALUES
  (1, 1, 'dw', true, NULL), (1, 2, 'dw', true, NULL), (1, 3, 'dw', false, NULL),
  (1, 4, 'mart', true, '{"token": "hush-hush"}'), (2, 4, 'dw', true, NULL), (2, 5, NULL, true, '{}');
INSERT INTO seq_dag_task (parent, child, depth) SELECT id, id, 0 FROM dag_task;
INSERT INTO seq_dag_task (parent, child, depth) VALUES
  (1, 2, 1), (2, 3, 1), (3, 4, 1), (1, 3, 2), (2, 4, 2), (1, 4, 3), (5, 6, 1);
