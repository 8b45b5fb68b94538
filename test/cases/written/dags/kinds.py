"""One of each thing that the exporter describes."""

import functools
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pendulum
from airflow.timetables.trigger import CronTriggerTimetable
from company import tools
from company.airflow_names import *

print("This line must not get into the JSON.")
Variable.set("parsed", "yes")


def own(context):
    pass


with DAG(
    "kinds",
    schedule="0 6 * * *",
    start_date=pendulum.datetime(2025, 1, 1, tz="Europe/Berlin"),
    dagrun_timeout=timedelta(hours=1),
    tags=["b", "a"],
    template_searchpath=[str(Path(__file__).parents[1] / "include/sql"), "/nowhere"],
    default_args={"conn_id": "warehouse", "retries": 2, "on_retry_callback": tools.Notifier("#data")},
    params={"region": "EU", "days": Param(7, type="integer", minimum=1, description="How far back")},
    user_defined_macros={"fiscal_year": tools.fiscal_year},
    user_defined_filters={"twice": lambda text: text * 2},
):
    with TaskGroup("extract", tooltip="From the ERP") as extract:
        orders = SQLExecuteQueryOperator(task_id="orders", sql="load_orders.sql", outlets=[Asset("s3://dw/orders")])
        with TaskGroup("legacy", prefix_group_id=False):
            several = SQLExecuteQueryOperator(
                task_id="several",
                sql=["SELECT {{ macros.calendar.quarter(ds) }}", "missing.sql"],
                parameters=(1, 1.0),
                autocommit=True,
                params={"days": 1},
            )
    several.retries = 5
    procedure = tools.Procedure(task_id="procedure", procedure="dw.Report", trigger_rule="all_done")
    audited = tools.Audited(task_id="audited", sql="SELECT 1", on_failure_callback=own)
    check = SQLValueCheckOperator(task_id="check", sql="SELECT 1", pass_value=1, tolerance=0.1)
    values = PythonOperator(
        task_id="values",
        python_callable=tools.notify,
        op_args=[{"b", "a"}, 2**60, Decimal("1.10"), date(2025, 1, 2), datetime(2025, 1, 2, 3), tools.Level.HIGH],
        op_kwargs={"rows": orders.output, "partly": functools.partial(tools.notify, 1), "lock": object()},
    )
    values.templates_dict = {"late": True}
    mapped = SQLExecuteQueryOperator.partial(task_id="mapped", autocommit=True).expand(sql=["a", "b"])
    start, end = EmptyOperator(task_id="start").as_setup(), EmptyOperator(task_id="end").as_teardown()

    @task
    def flowing(rows):
        pass

    start >> extract
    procedure >> Label("then") >> audited >> check >> end
    start >> end
    flowing(values.output)

with DAG("by_assets", schedule=[Asset("s3://dw/orders"), Asset("s3://dw/lines")], start_date=datetime.now()):
    EmptyOperator(task_id="only", doc_md=f"Parsed on {date.today()}")

with DAG("by_interval", schedule=timedelta(hours=6), start_date=datetime(2025, 1, 1)):
    EmptyOperator(task_id="only")

with DAG(
    "by_timetable",
    schedule=CronTriggerTimetable("0 1 * * *", timezone="UTC", interval=timedelta(days=1)),
    start_date=datetime(2025, 1, 1),
):
    EmptyOperator(task_id="only")
