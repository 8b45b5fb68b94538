"""The operator of the DAGs that `sqldag generate` writes, for Airflow 2.7 through 3.x.

It needs pymssql. Airflow's own SQL operator doesn't know GO, logs no PRINT, and can
lose an error that follows a result set.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import airflow
import jinja2

from .batches import split_batches
from .connection import connect
from .filters import identifier, sql_literal
from .results import BROKEN_TEXT, MAX_ROWS, Cell, xcom_keys
from .session import Session, SqlError

if TYPE_CHECKING or not airflow.__version__.startswith("2."):
    from airflow.sdk import DAG, BaseOperator, Param, TaskGroup
else:
    from airflow import DAG
    from airflow.models.baseoperator import BaseOperator
    from airflow.models.param import Param
    from airflow.utils.task_group import TaskGroup

if TYPE_CHECKING or hasattr(getattr(airflow, "sdk", None), "CronDataIntervalTimetable"):
    from airflow.sdk import CronDataIntervalTimetable
else:
    from airflow.timetables.interval import CronDataIntervalTimetable

if TYPE_CHECKING:
    from airflow.sdk import Context

# A DAG imports Airflow's names from here, since their place depends on its version.
__all__ = ["DAG", "CronDataIntervalTimetable", "Param", "SqlOperator", "TaskGroup"]


class SqlOperator(BaseOperator):
    """Renders `file` from the folder `<dag_id>_sql` and runs it on SQL Server.

    Its XCom is the first 50 rows of the last result set. With `whole_xcom` it fails if
    there are more, so that a task which pulls them never works on a part.
    """

    template_fields: Sequence[str] = ("sql",)
    template_fields_renderers = {"sql": "sql"}  # noqa: RUF012
    ui_color = "#cdaaed"

    def __init__(
        self,
        *,
        file: str,
        conn_id: str = "mssql_default",
        database: str | None = None,
        whole_xcom: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.file = file
        self.conn_id = conn_id
        self.database = database
        self.whole_xcom = whole_xcom
        self.sql = file
        self._session: Session | None = None

    def render_template_fields(
        self, context: Context, jinja_env: jinja2.Environment | None = None
    ) -> None:
        folder = Path(self.dag.fileloc).parent / f"{self.dag_id}_sql"
        loader = jinja2.FileSystemLoader(folder)
        env = (jinja_env or self.get_template_env()).overlay(loader=loader)
        env.filters = {**env.filters, "sql": sql_literal, "ident": identifier}
        # With no `template_ext`, Airflow never takes this text for a path.
        source, _, _ = loader.get_source(env, self.file)
        self.sql = self.render_template(source, context, env)

    def execute(self, context: Context) -> list[dict[str, Cell]] | None:
        self.log.info("SQL of %s:\n%s", self.file, self.sql)
        connection = connect(self.conn_id, self.database, self.log)
        self._session = Session(connection, self.log)
        result = self._session.run(split_batches(self.sql))
        if result is None:
            return None
        if self.whole_xcom and result.total > MAX_ROWS:
            raise SqlError(
                f"Another task pulls this task's XCom, which holds up to {MAX_ROWS} "
                f"rows, but its last result set has {result.total}."
            )
        if self.whole_xcom and result.total > len(result.rows):
            raise SqlError(f"Another task pulls this task's XCom, but {BROKEN_TEXT}.")
        keys = xcom_keys(result.columns)
        return [dict(zip(keys, row)) for row in result.rows]

    def on_kill(self) -> None:
        if self._session:
            self._session.cancel()
