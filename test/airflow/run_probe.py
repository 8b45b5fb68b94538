"""What probe.py can be asked about runs: many of them in one process, by `DAG.test` as `airflow dags test` makes them."""

import functools
import os
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from unittest import mock

import airflow
import pendulum
from airflow.models.dagrun import DagRun

from dag_probe import load, parsed  # noqa: F401

DATE_ARGUMENT = "execution_date" if airflow.__version__.startswith("2.") else "logical_date"
runner = sys.modules[airflow.DAG.__module__]
run_task, sleep = runner._run_task, time.sleep


def run_as_a_worker(ti, **arguments):
    """`DAG.test` alone would start a task that a branch has just skipped, and in 2.7 it would count no tries."""
    ti.refresh_from_db()
    if ti.state == "skipped":
        return None
    if airflow.__version__.startswith("2.7."):
        return ti.run(session=arguments["session"])
    return run_task(ti=ti, **arguments)


runner._run_task = run_as_a_worker
# `DAG.test` waits for a second after each pass that starts nothing.
time.sleep = lambda seconds: sleep(min(seconds, 0.01))

if airflow.__version__.startswith("3.1."):
    from airflow.sdk.execution_time import supervisor

    # It would be built anew for each task, which takes seconds. Later versions keep it too.
    supervisor.in_process_api_server = functools.cache(supervisor.in_process_api_server)


def run(dag_id, date, conf, env):
    with mock.patch.dict(os.environ, env), tempfile.TemporaryFile("w+") as log:
        with output_into(log):
            ended = parsed[dag_id].test(**{DATE_ARGUMENT: pendulum.parse(date)}, run_conf=conf)
        log.seek(0)
        tasks = {ti.task_id: ti.state for ti in ended.get_task_instances()}
        return {"state": ended.state, "tasks": tasks, "log": log.read()}


def run_unlogged(**arguments):
    """Airflow 3 takes longer to draw a traceback than to run the task."""
    with mock.patch("rich.console.Console.print"):
        return {**run(**arguments), "log": None}


@contextmanager
def output_into(file):
    """By descriptor, since Airflow's log handlers hold on to the streams."""
    originals = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    for descriptor in originals:
        os.dup2(file.fileno(), descriptor)
    try:
        yield
    finally:
        sys.__stdout__.flush()
        for descriptor, original in originals.items():
            os.dup2(original, descriptor)
            os.close(original)


class Judged(Exception):
    pass


def verdicts(dag_id, states):
    """What one pass of the scheduler makes of each task, when those in `states` stand so."""
    found = {}

    def judge(dag_run, session):
        for ti in dag_run.get_task_instances(session=session):
            ti.state = states.get(ti.task_id)
        session.flush()
        ready = {ti.task_id for ti in dag_run.task_instance_scheduling_decisions(session=session).schedulable_tis}
        session.commit()
        session.expire_all()
        for ti in dag_run.get_task_instances(session=session):
            found[ti.task_id] = "run" if ti.task_id in ready else ti.state or "wait"
        raise Judged

    with mock.patch.object(DagRun, "update_state", judge), suppress(Judged):
        parsed[dag_id].test()
    return found
