"""Airflow's names, whose place depends on its version."""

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

if TYPE_CHECKING or not airflow.__version__.startswith(("2.", "3.0.")):
    from airflow.sdk._shared.secrets_masker import redact
    from airflow.sdk.log import mask_secret
elif airflow.__version__.startswith("2."):
    from airflow.utils.log.secrets_masker import mask_secret, redact
else:
    from airflow.sdk.execution_time.secrets_masker import mask_secret, redact

__all__ = [
    "DAG",
    "AirflowSkipException",
    "BaseOperator",
    "CronDataIntervalTimetable",
    "Param",
    "SkipMixin",
    "TaskGroup",
    "Variable",
    "mask_secret",
    "redact",
]
