"""Loads a day's sales into the warehouse, and reports on them."""

from datetime import timedelta

import pendulum
from airflow import DAG
from airflow.models import Variable
from airflow.providers.common.sql.operators.sql import SQLCheckOperator
from airflow.utils.task_group import TaskGroup

from company.alerts import page_on_call
from company.tasks import SQL_FOLDER, sql_task

REPORTS = Variable.get("reports_schema", "rpt")

with DAG(
    dag_id="sales",
    schedule="0 6 * * *",
    start_date=pendulum.datetime(2025, 1, 1, tz="Europe/London"),
    catchup=False,
    dagrun_timeout=timedelta(hours=2),
    template_searchpath=[SQL_FOLDER],
    params={"top": 10},
    default_args={
        "owner": "data",
        "retries": 2,
        "retry_delay": timedelta(minutes=10),
        "on_failure_callback": page_on_call,
    },
    tags=["warehouse"],
):
    create_tables = sql_task("create_tables", "setup/tables.sql", autocommit=True)

    with TaskGroup("extract", tooltip="From the shop's database") as extract:
        sql_task("customers", "extract/customers.sql")
        sql_task("orders", "extract/orders.sql", parameters={"day": "{{ ds }}"})

    has_orders = SQLCheckOperator(
        task_id="has_orders",
        conn_id="warehouse",
        sql="SELECT COUNT(*) FROM stg.Orders",
    )

    with TaskGroup("load") as load:
        customers = sql_task("customers", "load/dim_customer.sql")
        orders = sql_task("orders", "load/fact_orders.sql")
        customers >> orders

    report = sql_task("report", "top_customers.sql")
    clear_cache = sql_task("clear_cache", f"DELETE {REPORTS}.Cache", retries=0)

    create_tables >> extract >> has_orders >> load
    # The mistake to find: the report reads dw.Orders too, and doesn't wait for it.
    customers >> report >> clear_cache
