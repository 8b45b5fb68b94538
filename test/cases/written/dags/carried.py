"""Everything here can be carried over to a manifest."""

import os
from datetime import datetime, timedelta
from pathlib import Path

from airflow.providers.common.sql.operators import sql as checks
from company import flows, tools
from company.airflow_names import *

with DAG(
    "carried",
    schedule=timedelta(hours=6),
    start_date=datetime(2025, 1, 1, 6, 30),
    end_date=datetime(2030, 1, 1),
    description="All: of # it",
    doc_md="\n    # Carried\n    Over.\n    ",
    max_active_tasks=3,
    on_failure_callback=[tools.notify],
    template_searchpath=str(Path(__file__).parents[1] / "include/sql"),
    default_args={"conn_id": "warehouse", "retries": 2, "pool": "dw", "email": "a@example.com, b@example.com"},
    params={"days": 7, "filter": {"type": "x"}, "region": Param("EU", enum=["EU", "US"])},
    user_defined_macros={"fiscal_year": tools.fiscal_year, "limit": 5},
):
    start, end = EmptyOperator(task_id="start").as_setup(), EmptyOperator(task_id="end").as_teardown()
    with TaskGroup("load", default_args={"retries": 0, "priority_weight": 5}) as load:
        dashes = SQLExecuteQueryOperator(task_id="01.dashes", sql="dashes.sql", outlets=[Asset("s3://dw/orders")])
        with TaskGroup("bare", prefix_group_id=False):
            several = SQLExecuteQueryOperator(
                task_id="several",
                sql=["dashes.sql", "SELECT {{ fiscal_year(ds) }}, {{ limit }}"],
                database=Variable.get("database", "DW"),
                do_xcom_push=False,
            )
        dashes >> several
    rows = SQLExecuteQueryOperator(
        task_id="rows",
        sql=f"""
            SELECT TOP {int(os.getenv("DW_TOP", "5"))} * FROM {Variable.get("dw_schema", "dw")}.Orders
            WHERE Day = %(day)s AND Id IN %(ids)s
        """,
        parameters={"day": "{{ ds }}", "ids": (1, 2)},
        weight_rule="upstream",
        max_retry_delay=timedelta(minutes=90),
    )
    branch = BranchSQLOperator(
        task_id="branch", sql="SELECT 1", follow_task_ids_if_true=["rows"], follow_task_ids_if_false=["procedure"]
    )
    procedure = tools.Procedure(task_id="procedure", procedure="dw.Report")
    judged = [
        checks.SQLThresholdCheckOperator(task_id="threshold", sql="SELECT 2", min_threshold=1, max_threshold=2.5),
        checks.SQLCheckOperator(task_id="first_result", sql="two_results.sql"),
        checks.SQLIntervalCheckOperator(task_id="interval", table="dw.Orders", metrics_thresholds={"COUNT(*)": 1.5}),
        checks.SQLTableCheckOperator(task_id="table", table="dw.Orders", checks={"some": {"check_statement": "1 = 1"}}),
    ]
    each = SQLExecuteQueryOperator.partial(task_id="each").expand(sql=["SELECT 1", "SELECT 2"])
    say = BashOperator(task_id="say", bash_command="say.sh")

    start >> load >> judged >> branch >> [rows, procedure]
    task(flows.plain)(rows.output, day="{{ ds }}") >> say >> Label("then") >> each >> end
    start >> end
