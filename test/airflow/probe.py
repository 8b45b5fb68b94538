"""Answers the tests from inside real Airflow: a JSON line in on stdin, one out on descriptor 3."""

import importlib
import json
import os
import sys
import traceback
import warnings

import pendulum

sys.path.insert(0, sys.argv[1])
operator_probe = importlib.import_module("operator_probe")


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


replies = os.fdopen(3, "w")
for request in sys.stdin:
    name, arguments = json.loads(request)
    try:
        reply = {"value": (globals().get(name) or getattr(operator_probe, name))(**arguments)}
    except Exception:  # noqa: BLE001
        reply = {"crash": traceback.format_exc()}
    print(json.dumps(reply), file=replies, flush=True)
