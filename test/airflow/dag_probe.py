"""What probe.py can be asked about generated DAGs. It leaves importing the operators to them."""

import gc
import importlib
import inspect
import json
import os
import sys
import warnings
from types import SimpleNamespace
from unittest import mock

import pendulum
from airflow.serialization import serialized_objects
from airflow.timetables.base import TimeRestriction

try:
    from airflow.dag_processing.dagbag import DagBag
except ImportError:
    from airflow.models.dagbag import DagBag

try:
    from airflow._shared.module_loading import find_path_from_directory
except ImportError:
    from airflow.utils.file import find_path_from_directory

OPERATORS = "sqldag_airflow_v2"
Serializer = getattr(serialized_objects, "DagSerialization", None) or serialized_objects.SerializedDAG
# The DAGs of the last `load`, and the form in which the scheduler gets them.
parsed, stored = {}, {}


def load(folder):
    """What Airflow makes of a DAG folder."""
    search_path = sys.path[:]
    sys.path[:] = [entry for entry in sys.path if not os.path.exists(f"{entry}/{OPERATORS}")]
    for name in [name for name in sys.modules if name.startswith("sqldag_airflow_")]:
        del sys.modules[name]
    # Python remembers a folder as missing if it started while a test was still writing it.
    importlib.invalidate_caches()
    # BashOperator leaves its pipe open. Collected during a load, that would count as a warning of the DAG's.
    gc.collect()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        # Airflow 3 draws this on itself as it lists any folder.
        warnings.filterwarnings("ignore", "GitWildMatchPattern")
        bag = DagBag(folder)
        texts = {dag_id: json.dumps(Serializer.to_dict(dag)) for dag_id, dag in bag.dags.items()}
        # So that a file which this load left open is reported every time.
        gc.collect()
    sys.path[:] = search_path
    parsed.update(bag.dags)
    stored.update({dag_id: Serializer.from_dict(json.loads(text)) for dag_id, text in texts.items()})
    # From 2.9 on, Airflow keeps those of a DAG file to itself.
    kept = [text for texts in getattr(bag, "captured_warnings", {}).values() for text in texts]
    return {
        "errors": list(bag.import_errors.values()),
        "warnings": kept + [f"{it.filename}:{it.lineno}: {it.category.__name__}: {it.message}" for it in caught],
        "dags": {dag_id: describe(stored[dag_id]) for dag_id in bag.dags},
    }


def set_environment(variables):
    os.environ.update(variables)


def evaluate(dag_id, expressions):
    """The repr of each, in which `dag` and `tasks` are those of the file and `stored` is the scheduler's DAG."""
    names = {"dag": parsed[dag_id], "tasks": parsed[dag_id].task_dict, "stored": stored[dag_id]}
    return {it: repr(eval(it, names)) for it in expressions}


def read_references(codes):
    """What each gives with the operators of the last `load`."""
    outcomes, names = [], vars(sys.modules[OPERATORS])
    for code in codes:
        try:
            # There is no database, and Airflow 3 takes a second to log that.
            with mock.patch("airflow.secrets.metastore.MetastoreBackend.get_variable", return_value=None):
                outcomes.append({"value": eval(code, names)})
        except (LookupError, ValueError) as error:
            outcomes.append({"problem": str(error)})
    return outcomes


def dag_files(folder, syntax):
    """The files that Airflow would parse, were it to read ignore files in this syntax and skip no file for its text."""
    found = find_path_from_directory(folder, ".airflowignore", syntax)
    return sorted(os.path.relpath(file, folder) for file in found if file.endswith(".py"))


def describe(dag):
    return {
        "description": dag.description,
        "doc": dag.doc_md,
        "start": dag.start_date and utc(dag.start_date),
        "timezone": dag.timezone.name,
        "catchup": dag.catchup,
        "max_active_runs": dag.max_active_runs,
        "tags": sorted(dag.tags or []),
        "params": params(dag),
        "tooltips": {name: group.tooltip for name, group in dag.task_group.get_task_group_dict().items() if name},
        "tasks": {task.task_id: describe_task(task, parsed[dag.dag_id].get_task(task.task_id)) for task in dag.tasks},
    }


def describe_task(task, operator):
    return {
        "group": task.task_group.group_id,
        "upstream": sorted(task.upstream_task_ids),
        "trigger_rule": task.trigger_rule,
        "pool": task.pool,
        "can_skip": getattr(task, "inherits_from_skipmixin", None),
        "owner": task.owner,
        "retries": task.retries,
        "retry_delay": seconds(task.retry_delay),
        "max_retry_delay": seconds(task.max_retry_delay),
        "execution_timeout": seconds(task.execution_timeout),
        "email": task.email,
        "depends_on_past": task.depends_on_past,
        "doc": task.doc_md,
        # A worker reads these from the DAG file.
        "email_on_failure": getattr(operator, "email_on_failure", None),
        "email_on_retry": getattr(operator, "email_on_retry", None),
        "conn_id": getattr(operator, "conn_id", None),
        "database": getattr(operator, "database", None),
        "transaction": getattr(operator, "transaction", None),
        "xcom": getattr(operator, "xcom", None),
        "dateformat": getattr(operator, "dateformat", None),
        "params": params(operator),
    }


def params(owner):
    found = {name: owner.params.get_param(name) for name in owner.params}
    return {
        name: {
            "repr": repr(it.value) if isinstance(it.value, (str, int, float, list, dict, type(None))) else None,
            "text": it.value if isinstance(it.value, str) else None,
            "description": it.description,
            **it.schema,
        }
        for name, it in found.items()
    }


def seconds(duration):
    return None if duration is None else duration.total_seconds()


def utc(time):
    return pendulum.instance(time).in_timezone("UTC").isoformat()


class Pulled(str):
    """An XCom that prints as its task's id, and so does any row or cell of it."""

    def __getitem__(self, key):
        return self


def render(dag_id):
    """The SQL of each task that has some, in a made-up context."""
    context = {
        "ds": "2025-03-01",
        "ds_nodash": "20250301",
        "run_id": "run",
        "ti": SimpleNamespace(xcom_pull=lambda task_ids: Pulled(task_ids)),
        "var": {"value": {"days": "90"}},
        "macros": SimpleNamespace(ds_add=lambda day, days: f"{day}{days:+}"),
    }
    tasks = [task for task in parsed[dag_id].tasks if hasattr(task, "sql")]
    for task in tasks:
        task.render_template_fields({**context, "task": task, "params": task.params.dump()})
    return {task.task_id: task.sql for task in tasks}


def scheduled_intervals(dag_id, count, catchup):
    """Those of the first runs that the scheduler would make."""
    dag, last, intervals = stored[dag_id], None, []
    restriction = TimeRestriction(earliest=pendulum.instance(dag.start_date), latest=None, catchup=catchup)
    for _ in range(count):
        last = dag.timetable.next_dagrun_info(last_automated_data_interval=last, restriction=restriction).data_interval
        intervals.append([utc(last.start), utc(last.end)])
    return intervals


def manual_intervals(dag_id, times):
    infer = stored[dag_id].timetable.infer_manual_data_interval
    return [[utc(end) for end in infer(run_after=pendulum.parse(time))] for time in times]


def execute(dag_id, task_id, variables, attributes, times):
    """Runs a task of another operator, and gives how each time ended and the attributes that it then had.

    DockerOperator fails without looking for an engine.
    """
    from airflow.providers.docker.operators.docker import DockerOperator

    def plain(value):
        return json.loads(json.dumps(value, default=repr))

    outcomes = []
    variable = sys.modules[OPERATORS].Variable
    with (
        mock.patch.multiple(variable, get=variables.get, set=variables.__setitem__),
        mock.patch.object(DockerOperator, "execute", side_effect=OSError),
    ):
        for _ in range(times):
            task = parsed[dag_id].get_task(task_id).prepare_for_execution()
            task.render_template_fields({"ds": "2025-03-01"})
            try:
                end = {"returned": task.execute({})}
            except Exception as error:  # noqa: BLE001
                end = {"raised": type(error).__name__}
            outcomes.append({**end, **{name: plain(getattr(task, name)) for name in attributes}})
    return outcomes


def scheduled_runs(dag_id, count):
    """Each as its logical date, the ends of its interval, and when it starts. Also the date before the first."""
    dag, last, runs = stored[dag_id], None, []
    start, end = (it and pendulum.instance(it) for it in (dag.start_date, dag.end_date))
    restriction = TimeRestriction(earliest=start, latest=end, catchup=dag.catchup)
    while len(runs) < count:
        if not (run := dag.timetable.next_dagrun_info(last_automated_data_interval=last, restriction=restriction)):
            break
        last = run.data_interval
        with warnings.catch_warnings(action="ignore"):
            previous = getattr(dag, "previous_schedule", lambda _: None)(run.logical_date)
        runs.append([it and utc(it) for it in (run.logical_date, last.start, last.end, run.run_after, previous)])
    return runs


def is_started_by(dag_id, updates):
    """For each list of URIs: whether the scheduler's copy of the condition is met once they are updated."""
    dag = stored[dag_id]
    plain = getattr(dag, "dataset_triggers", None)
    whole = plain or getattr(dag.timetable, "dataset_condition", None) or dag.timetable.asset_condition

    def is_met(condition, uris):
        if hasattr(condition, "uri"):
            return condition.uri in uris
        combine = any if type(condition).__name__.endswith("Any") else all
        return combine(is_met(it, uris) for it in getattr(condition, "objects", condition))

    return [is_met(whole, uris) for uris in updates]


def outlets(dag_id):
    return {task.task_id: [it.uri for it in task.outlets] for task in stored[dag_id].tasks}


def attributes(dag_id, names):
    return [str(getattr(parsed[dag_id], name)) for name in names]


def dag_arguments():
    return list(inspect.signature(type(next(iter(parsed.values()))).__init__).parameters)
