"""Answers the tests from inside real Airflow: a JSON line in on stdin, one out on descriptor 3."""

import datetime
import decimal
import importlib
import json
import logging
import os
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from unittest import mock

import jinja2
import pendulum

sys.path.insert(0, sys.argv[1])
operators = importlib.import_module("sqldag_airflow_v1")


def load(folder):
    """What Airflow makes of a DAG folder, once it has been through the form that the scheduler stores."""
    from airflow.serialization import serialized_objects as stored

    try:
        from airflow.dag_processing.dagbag import DagBag
    except ImportError:
        from airflow.models.dagbag import DagBag

    # The DAG has to find the operators by itself, and their imports have to be seen.
    sys.path[:] = [entry for entry in sys.path if entry != sys.argv[1]]
    sys.modules.pop("sqldag_airflow_v1", None)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        bag = DagBag(folder)
    serializer = getattr(stored, "DagSerialization", None) or stored.SerializedDAG
    captured = [text for texts in getattr(bag, "captured_warnings", {}).values() for text in texts]
    return {
        "errors": list(bag.import_errors.values()),
        "warnings": captured + [f"{it.filename}: {it.message}" for it in caught if it.filename.startswith(folder)],
        "dags": {
            dag_id: describe(dag, serializer.from_dict(serializer.to_dict(dag))) for dag_id, dag in bag.dags.items()
        },
    }


def describe(dag, stored):
    def seconds(duration):
        return duration and duration.total_seconds()

    def params(owner):
        found = {name: owner.params.get_param(name) for name in owner.params}
        return {
            name: {
                "repr": repr(it.value) if it.has_value else None,
                "text": it.value if isinstance(it.value, str) else None,
                "description": it.description,
                **it.schema,
            }
            for name, it in found.items()
        }

    interval = stored.timetable.infer_manual_data_interval(run_after=pendulum.datetime(2025, 7, 10, 12))
    return {
        "description": dag.description,
        "doc": dag.doc_md,
        "start": dag.start_date.isoformat(),
        "interval": [pendulum.instance(it).in_timezone("UTC").isoformat() for it in interval],
        "catchup": dag.catchup,
        "max_active_runs": dag.max_active_runs,
        "tags": sorted(dag.tags),
        "params": params(dag),
        "tooltips": {name: group.tooltip for name, group in dag.task_group_dict.items()},
        "tasks": {
            task.task_id: {
                "group": task.task_group.group_id,
                "upstream": sorted(stored.get_task(task.task_id).upstream_task_ids),
                "trigger_rule": task.trigger_rule,
                "conn_id": getattr(task, "conn_id", None),
                "database": getattr(task, "database", None),
                "pool": task.pool,
                "can_skip": getattr(stored.get_task(task.task_id), "inherits_from_skipmixin", None),
                "owner": task.owner,
                "retries": task.retries,
                "retry_delay": seconds(task.retry_delay),
                "execution_timeout": seconds(task.execution_timeout),
                "email": task.email,
                "email_on_failure": task.email_on_failure,
                "email_on_retry": task.email_on_retry,
                "depends_on_past": task.depends_on_past,
                "doc": task.doc_md,
                "params": params(task),
            }
            for task in dag.tasks
        },
    }


class Log(logging.Logger):
    def __init__(self):
        super().__init__("task")
        self.lines = []

    def handle(self, record):
        self.lines.append(record.getMessage())


def execute(sql, uri, **arguments):
    """Runs rendered SQL with the operator. As in Airflow 3, SIGTERM calls `on_kill` and raises nothing.

    SIGALRM stands for the end of `execution_timeout`.
    """
    try:
        from airflow.sdk.execution_time.timeout import timeout
    except ImportError:
        from airflow.utils.timeout import timeout
    from airflow.exceptions import AirflowTaskTimeout

    os.environ["AIRFLOW_CONN_MSSQL_DEFAULT"] = uri
    operator_class = type("Logged", (operators.SqlOperator,), {"log": Log()})
    task = operator_class(task_id="task", file="task.sql", **arguments)
    task.sql = sql
    signal.signal(signal.SIGTERM, lambda *_: task.on_kill())
    try:
        with timeout(3600):
            outcome = {"xcom": task.execute({})}
    except AirflowTaskTimeout:
        outcome = {"timeout": True}
    except operators.SqlError as error:
        outcome = {"error": str(error)}
    return {**outcome, "log": task.log.lines}


def results_of(sets):
    """Result sets in the text of test/cases, with the values that pymssql would give."""
    parsers = {
        "bit": lambda text: text == "1",
        "int": int,
        "bigint": int,
        "decimal": decimal.Decimal,
        "float": float,
        "nvarchar": str,
        "varbinary": lambda text: bytes.fromhex(text[2:]),
        "date": datetime.date.fromisoformat,
        "datetime2": lambda text: datetime.datetime.fromisoformat(text[:26]),
    }
    results = operators.Results()
    for it in sets:
        pairs = zip(it["columns"], it["rows"][0] if it["rows"] else [])
        head = [None if text is None else parsers[column["type"]](text) for column, text in pairs]
        results = results.adding(operators.ResultSet([c["name"] for c in it["columns"]], [], len(it["rows"]), head))
    return results


def judge(check, results):
    return operators.judge(check, results_of(results))


def branch(results):
    task = operators.SqlBranchOperator(task_id="task", file="task.sql", if_true=["true"], if_false=["false"])
    chosen = []
    task.skip_all_except = lambda _, ids: chosen.extend(ids)
    try:
        task.conclude(results_of(results), {"ti": None})
    except operators.SqlError as error:
        return {"case": None, "failure": str(error)}
    return {"case": chosen[0], "failure": None}


def tolerate(threshold, ends):
    """Runs another operator once for each of `ends`, and gives what it raised and the count after it."""
    from airflow import exceptions

    class Other(operators.BaseOperator):
        def execute(self, context):
            if context["end"] == "kill":
                self.on_kill()
            if context["end"] != "success":
                raise errors[context["end"]]

        def on_kill(self):
            kills.append(self)

    errors = {
        "error": OSError(),
        "kill": OSError(),
        "skip": operators.AirflowSkipException(),
        "timeout": exceptions.AirflowTaskTimeout(),
        "reschedule": exceptions.AirflowRescheduleException(None),
    }
    stored, outcomes = {}, []
    with mock.patch.multiple(operators.Variable, get=stored.get, set=stored.__setitem__):
        for end in ends:
            kills, raised = [], None
            try:
                operators.extended(Other)(task_id="task", failure_threshold=threshold).execute({"end": end})
            except BaseException as error:  # noqa: BLE001
                raised = type(error).__name__
            outcomes.append([raised, *map(int, stored.values()), *(["killed"] if kills else [])])
    return outcomes


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def batches(sql):
    return [batch._asdict() for batch in operators.split_batches(sql)]


def render(template):
    """With the operator's filters, and nothing in the context but Airflow's macros."""
    try:
        from airflow.sdk.execution_time import macros
    except ImportError:
        from airflow import macros

    with tempfile.TemporaryDirectory() as folder:
        os.mkdir(f"{folder}/d_sql")
        with open(f"{folder}/d_sql/task.sql", "w", encoding="utf-8") as file:
            file.write(template)
        dag = operators.DAG("d", schedule=None, start_date=pendulum.datetime(2025, 1, 1))
        dag.fileloc = f"{folder}/d.py"
        task = operators.SqlOperator(task_id="task", file="task.sql", dag=dag)
        try:
            task.render_template_fields({"macros": macros})
        except (TypeError, ValueError, NameError, jinja2.UndefinedError):
            return {"error": True}
    return {"expected": task.sql}


replies = os.fdopen(3, "w")
for request in sys.stdin:
    name, arguments = json.loads(request)
    try:
        reply = {"value": globals()[name](**arguments)}
    except Exception:  # noqa: BLE001
        reply = {"crash": traceback.format_exc()}
    print(json.dumps(reply), file=replies, flush=True)
