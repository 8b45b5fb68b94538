"""Renders templates with the installed Airflow, 2.7 or later.

    differential.py CASES.jsonl > results.jsonl

A line with `context` holds the text of a context file, and the `schedule` and `timezone`
of the DAG, for the lines after it. Any other has a `template`, and may have `files`
beside it; its result has `expected` or `error`. The operators' package lies beside CASES.

The context is Airflow's own. On 3.x only the supervisor is a stand-in; on 2.x the run is
in a SQLite database inside AIRFLOW_HOME.
"""

import copy
import json
import logging
import os
import resource
import signal
import sys
import tempfile
import uuid
import warnings
from datetime import datetime
from pathlib import Path

ERRORS = {
    "TemplateSyntaxError": "syntax",
    "TemplateAssertionError": "syntax",
    "SyntaxError": "syntax",
    "UndefinedError": "undefined",
    "TemplateNotFound": "not_found",
    "TemplatesNotFound": "not_found",
    "SecurityError": "security",
    "TypeError": "type",
    "ValueError": "value",
    "JSONDecodeError": "value",
    "ZeroDivisionError": "zero_division",
    "AirflowRuntimeError": "variable_missing",
}
# A generated template can be endless, as in a loop that appends to its own list.
CPU_SECONDS = 2
MEMORY_BYTES = 4 << 30
DATES = ("logical_date", "data_interval_start", "data_interval_end", "start_date")


def airflow_3_context(spec, task):
    import structlog
    from airflow.sdk.api.datamodels._generated import DagRun, TIRunContext
    from airflow.sdk.exceptions import ErrorType
    from airflow.sdk.execution_time import comms, task_runner

    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())

    class Supervisor:
        def send(self, msg):
            if isinstance(msg, comms.GetXComSequenceSlice):
                stored = spec["xcoms"].get(msg.task_id, {})
                found = [copy.deepcopy(stored[msg.key])] if msg.key in stored else []
                return comms.XComSequenceSliceResult(root=found)
            if isinstance(msg, comms.GetXCom):
                stored = spec["xcoms"].get(msg.task_id, {})
                return comms.XComResult(key=msg.key, value=stored.get(msg.key))
            if isinstance(msg, comms.GetPrevSuccessfulDagRun):
                return comms.PrevSuccessfulDagRunResult(**spec["prev_success"])
            if isinstance(msg, comms.GetVariable):
                return comms.ErrorResponse(error=ErrorType.VARIABLE_NOT_FOUND)
            if isinstance(msg, comms.MaskSecret):
                return None
            raise NotImplementedError(type(msg).__name__)

    task_runner.SUPERVISOR_COMMS = Supervisor()
    run = {key: spec[key] for key in ("dag_id", "run_id", "run_type", "conf", *DATES)}
    run = (
        dict.fromkeys(
            name for name, field in DagRun.model_fields.items() if field.is_required()
        )
        | run
    )
    manual = spec["run_id"].partition("manual__")[2]
    run.update(run_after=manual or spec["data_interval_end"] or spec["start_date"])
    run.update(state="running", consumed_asset_events=[])
    ti = task_runner.RuntimeTaskInstance.model_construct(
        id=uuid.uuid4(),
        task_id=task.task_id,
        dag_id=spec["dag_id"],
        run_id=spec["run_id"],
        try_number=spec["try_number"],
        map_index=-1,
        task=task,
        max_tries=0,
        _ti_context_from_server=TIRunContext(dag_run=DagRun(**run), max_tries=0),
    )
    return ti.get_template_context()


def airflow_2_context(spec, task):
    from airflow import settings
    from airflow.models import XCom
    from airflow.models.dagrun import DagRun
    from airflow.models.taskinstance import TaskInstance
    from airflow.utils.db import initdb
    from sqlalchemy import inspect

    settings.Session.remove()
    if not inspect(settings.engine).has_table(DagRun.__tablename__):
        initdb(load_connections=False)
    session = settings.Session()
    for model in (XCom, TaskInstance, DagRun):
        session.query(model).delete()

    def add_run(run_id, state, dates, **more):
        start, end, started, logical = (
            dates.get(key) and datetime.fromisoformat(dates[key])
            for key in (*DATES[1:], DATES[0])
        )
        run = DagRun(
            dag_id=spec["dag_id"],
            run_id=run_id,
            state=state,
            run_type=spec["run_type"],
            external_trigger=spec["run_type"] == "manual",
            execution_date=logical or start,
            data_interval=(start, end),
            **more,
        )
        run.start_date, run.end_date = started, None
        session.add(run)
        session.commit()
        return run

    if spec["prev_success"]["data_interval_start"]:
        add_run("previous", "success", spec["prev_success"])
    run = add_run(spec["run_id"], "running", spec, conf=spec["conf"])
    run.dag = task.dag
    for other in task.dag.tasks:
        session.add(TaskInstance(other, run_id=run.run_id, state="running"))
    session.commit()
    for task_id, values in spec["xcoms"].items():
        for key, value in values.items():
            XCom.set(key, value, task_id=task_id, dag_id=run.dag_id, run_id=run.run_id)
    ti = TaskInstance(task, run_id=run.run_id, state="running")
    ti.try_number = spec["try_number"]
    return ti.get_template_context()


def prepare(setting):
    """The task, and the context that Airflow gives it."""
    import airflow
    import pendulum
    import sqldag_airflow_v2 as ours

    # Random SQL often lets a value break out. That refusal has vectors of its own.
    ours.operators.break_out = ours.operators.at_seams = lambda *_: None
    spec = json.loads(setting["context"])
    for name in [name for name in os.environ if name.startswith("AIRFLOW_VAR_")]:
        del os.environ[name]
    for name, value in spec["variables"].items():
        os.environ[f"AIRFLOW_VAR_{name.upper()}"] = value
    dag = ours.DAG(
        spec["dag_id"],
        schedule=ours.CronDataIntervalTimetable(
            setting["schedule"], setting["timezone"]
        ),
        start_date=pendulum.datetime(2020, 1, 1, tz=setting["timezone"]),
        params=spec["params"],
    )
    task, *_ = (
        ours.SqlOperator(task_id=name, owner=spec["owner"], file="case.sql", dag=dag)
        for name in (spec["task_id"], *spec["xcoms"])
    )
    make = airflow_2_context if airflow.__version__ < "3" else airflow_3_context
    return task, make(spec, task)


def render(case, task, context):
    with tempfile.TemporaryDirectory() as folder:
        task.dag.fileloc = os.path.join(folder, "dag.py")
        files = {**case.get("files", {}), "case.sql": case["template"]}
        for name, text in files.items():
            path = Path(folder, f"{task.dag_id}_sql", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
            task.render_template_fields(context)
        except Exception as error:  # noqa: BLE001
            kind = ERRORS.get(type(error).__name__, "runtime")
            if isinstance(error, KeyError) and "Variable" in str(error):
                kind = "variable_missing"
            return {"error": kind, "message": f"{type(error).__name__}: {error}"}
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return {"expected": task.sql}


def give_up(*_):
    raise TimeoutError("The template is still running.")


def main():
    results, sys.stdout = sys.stdout, sys.stderr
    sys.path.insert(0, str(Path(sys.argv[1]).parent))
    sys.dont_write_bytecode = True
    import airflow  # noqa: F401

    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    signal.signal(signal.SIGVTALRM, give_up)
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    with open(sys.argv[1], encoding="utf-8", newline="\n") as lines:
        for case in map(json.loads, lines):
            if "context" in case:
                task, context = prepare(case)
                changeable = context["params"], context["dag_run"].conf, context["var"]
                continue
            fresh = copy.copy(context)
            params, conf = copy.deepcopy(changeable[:2])
            fresh["params"], fresh["dag_run"].conf = params, conf
            fresh["var"] = dict(changeable[2])
            print(json.dumps(render(case, task, fresh)), file=results, flush=True)


if __name__ == "__main__":
    main()
