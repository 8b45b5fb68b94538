"""A DAG with all that a manifest can state, and nothing else."""

import os
from datetime import timedelta
from pathlib import Path

import pendulum
from company import tools
from company.airflow_names import *

with DAG(
    "whole",
    description="All of it",
    doc_md="# Whole\n\nEvery night.",
    schedule="0 6 * * *",
    start_date=pendulum.datetime(2025, 1, 1, tz="Europe/Berlin"),
    end_date=pendulum.datetime(2035, 1, 1, tz="Europe/Berlin"),
    catchup=True,
    max_active_runs=1,
    dagrun_timeout=timedelta(hours=1),
    on_failure_callback=tools.notify,
    tags=["sales"],
    template_searchpath=str(Path(__file__).parents[1] / "include/sql"),
    default_args={"conn_id": "warehouse", "owner": "data", "retries": int(Variable.get("retries", 2))},
    params={"full": False, "days": Param(7, type="integer", minimum=1, description="How far back")},
    user_defined_macros={"fiscal_year": tools.fiscal_year, "region": "EU"},
    user_defined_filters={"year": tools.fiscal_year},
):
    start = EmptyOperator(task_id="start").as_setup()
    with TaskGroup("extract", tooltip="From the ERP", ui_color="#fff") as extract:
        orders = SQLExecuteQueryOperator(
            task_id="orders",
            sql="load_orders.sql",
            pool="erp",
            retry_delay=timedelta(minutes=1),
            outlets=[Asset("s3://dw/orders")],
            on_retry_callback=tools.Notifier("#data", loud=True),
        )
        with TaskGroup("legacy", prefix_group_id=False):
            lines = SQLExecuteQueryOperator(
                task_id="lines",
                sql=["TRUNCATE TABLE dw.Lines", "load_lines.sql"],
                autocommit=True,
                params={"full": True},
            )
    report = SQLExecuteQueryOperator(
        task_id="report",
        conn_id="reports",
        database="Mart",
        sql=f"EXEC {Variable.get('schema')}.Report %(day)s, %(top)s, '{os.getenv('DW_STAGE', 'dev')}'",
        parameters={"day": "{{ ds }}", "top": 10},
        trigger_rule="none_failed",
        execution_timeout=timedelta(minutes=30),
        doc_md="The report",
    )
    check = SQLValueCheckOperator(task_id="check", sql="SELECT COUNT(*) FROM dw.Lines", pass_value=5, tolerance=0.5)
    branch = BranchSQLOperator(
        task_id="branch",
        sql="SELECT 1",
        follow_task_ids_if_true=["notify"],
        follow_task_ids_if_false=["mapped"],
    )
    notify = PythonOperator(
        task_id="notify",
        python_callable=tools.notify,
        op_args=[1.5, ("a", tools.Level.HIGH)],
        op_kwargs={"rows": report.output, "wait": timedelta(seconds=5)},
    )
    mapped = BashOperator.partial(task_id="mapped", env={"A": "b"}).expand(bash_command=["true", "date"])
    end = EmptyOperator(task_id="end").as_teardown(on_failure_fail_dagrun=True)

    start >> extract >> report
    report >> Label("then") >> check >> branch >> [notify, mapped] >> end
    start >> end
