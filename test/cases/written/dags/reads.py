"""Each way in which a secret could get into the export. Every secret has "hush" in it."""

import base64
import json
import os
from datetime import datetime, timedelta

from airflow.providers.common.sql.hooks.sql import DbApiHook
from company import tools
from company.airflow_names import *


class Hook(DbApiHook):
    conn_name_attr = "conn_id"


config = Variable.get("config", deserialize_json=True)
source = BaseHook.get_connection("source")
stage = Variable.get("stage")

with DAG(
    "reads",
    schedule=Variable.get("cron"),
    start_date=datetime(2025, 1, 1),
    template_searchpath=Variable.get("sql_path"),
    params={"region": Variable.get("region"), "api_token": "hush-literal-1"},
    default_args={"email": config["emails"], "retries": int(Variable.get("retries"))},
):
    SQLExecuteQueryOperator(
        task_id="sql",
        conn_id=Variable.get("conn"),
        sql=f"SELECT TOP {config['top']} * FROM " + Variable.get("schema") + ".T WHERE Host = '%s'" % source.host,
    )
    SQLExecuteQueryOperator(task_id="file", sql="load_orders.sql", pool_slots=int(Variable.get("slots", 1)))
    SQLExecuteQueryOperator(task_id="login", sql="CREATE LOGIN etl WITH PASSWORD = 'hush-literal-2'")
    SQLExecuteQueryOperator(task_id="no_secret", sql="UPDATE U SET Password=OldPassword, Pwd = '{{ ds }}'")
    PythonOperator(
        task_id="values",
        python_callable=tools.notify,
        op_kwargs={
            "defaulted": Variable.get("absent", "plain"),
            "secret_default": Variable.get("absent_password", "hush-literal-3"),
            "loaded": json.loads(Variable.get("config"))["login"]["name"],
            "password": source.password,
            "port": source.port,
            "extra": source.extra_dejson["path"],
            "env": os.environ["DW_KEY"],
            "unset": os.getenv("DW_UNSET") or "fallback",
            "set": os.getenv("DW_KEY") or "spare",
            "copied": {name: text for name, text in os.environ.items() if name.startswith("DW_")},
            "either": os.getenv("DW_OTHER") or Variable.get("region"),
            "notifier": tools.Notifier(Variable.get("region")),
            "chosen": "big" if stage == "hushprod" else "small",
            "upper": Variable.get("schema").upper(),
            "encoded": base64.b64encode(source.password.encode()).decode(),
            "piece": Variable.get("pair").split(":")[1],
            "delay": timedelta(minutes=int(Variable.get("retries"))),
            "by_hook": Hook("other").get_uri().rpartition("@")[2],
            "url": "https://etl:hush-literal-4@example.com/",
            "headers": {"Authorization": "Bearer hush-literal-5", "Accept": "text/plain"},
            "template": {"password": "{{ var.value.password }}"},
        },
    )
    PythonOperator(
        task_id="blind",
        python_callable=tools.notify,
        op_args=[json.loads(base64.b64decode(Variable.get("packed")))["key"], "plain"],
    )
    for table in Variable.get("tables", deserialize_json=True):
        SQLExecuteQueryOperator(task_id=f"load_{table}", sql=f"DELETE {table}")
