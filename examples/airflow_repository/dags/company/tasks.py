"""How the team makes its SQL tasks."""

from pathlib import Path

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

SQL_FOLDER = str(Path(__file__).parents[2] / "include" / "sql")


def sql_task(name, sql, **settings):
    return SQLExecuteQueryOperator(
        task_id=name, conn_id="warehouse", sql=sql, **settings
    )
