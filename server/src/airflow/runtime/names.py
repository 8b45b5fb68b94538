"""The operators of the DAGs that `sqldag generate` writes, for Airflow 2.7 through 3.x.

They need pymssql, or pyodbc for an ODBC connection. Airflow's own SQL operator doesn't
know GO, logs no PRINT, and can lose an error that follows a result set.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import airflow

if TYPE_CHECKING or not airflow.__version__.startswith("2."):
    from airflow.sdk import DAG, BaseOperator, Param, TaskGroup, Variable
else:
    from airflow import DAG
    from airflow.models.baseoperator import BaseOperator
    from airflow.models.param import Param
    from airflow.models.variable import Variable
    from airflow.utils.task_group import TaskGroup

if TYPE_CHECKING or hasattr(getattr(airflow, "sdk", None), "CronDataIntervalTimetable"):
    from airflow.sdk import CronDataIntervalTimetable
else:
    from airflow.timetables.interval import CronDataIntervalTimetable

if TYPE_CHECKING or not airflow.__version__.startswith(("2.", "3.0.", "3.1.")):
    from airflow.sdk.exceptions import AirflowSkipException
else:
    from airflow.exceptions import AirflowSkipException

if TYPE_CHECKING or hasattr(getattr(airflow, "sdk", None), "SkipMixin"):
    from airflow.sdk import SkipMixin
elif airflow.__version__.startswith("2."):
    from airflow.models.skipmixin import SkipMixin
else:
    from airflow.providers.standard.utils.skipmixin import SkipMixin

# A DAG imports Airflow's names from here, since their place depends on its version.
__all__ = [
    "DAG",
    "AirflowSkipException",
    "BaseOperator",
    "CronDataIntervalTimetable",
    "Param",
    "SkipMixin",
    "TaskGroup",
    "Variable",
]
