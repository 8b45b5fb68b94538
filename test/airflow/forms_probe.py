"""What probe.py can be asked about task groups and parse-time DAGs."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import airflow

import dag_probe
import run_probe
from dag_probe import dag_files, parsed, render  # noqa: F401
from run_probe import run_unlogged, verdicts  # noqa: F401


def load(folder, env=None):
    """As in a new process, with Airflow's folder of DAGs on the path."""
    for name in [name for name in sys.modules if name.endswith("_group") and not name.startswith("airflow")]:
        del sys.modules[name]
    with mock.patch.dict(os.environ, env or {}), mock.patch.object(sys, "path", [*sys.path, folder]):
        return dag_probe.load(folder)


def outlets(dag_id):
    return {task.task_id: [it.uri for it in task.outlets] for task in parsed[dag_id].tasks if task.outlets}


def run_on_workers(folder, dag_id, date, env, edits):
    """Parses the DAG anew for each task, as a worker does. `edits` are files to write before a task, by its id.

    Gives the run, and what each task that failed said.
    """
    run_task, said = run_probe.run_task, {}

    def on_a_worker(ti, **arguments):
        for file, text in edits.get(ti.task_id, {}).items():
            Path(file).write_text(text)
        task = dag_probe.DagBag(folder).dags[dag_id].get_task(ti.task_id)
        hook = task._pre_execute_hook

        def noting(context):
            try:
                hook(context)
            except Exception as error:
                said[ti.task_id] = str(error)
                raise

        vars(task)["_pre_execute_hook"] = noting
        if airflow.__version__.startswith("2."):
            ti.task = task
            try:
                return run_task(ti=ti, **arguments)
            finally:
                # Here the scheduler shares these objects with the worker.
                ti.task, ti.dag_run.dag = parsed[dag_id].get_task(ti.task_id), parsed[dag_id]
        return run_task(ti=ti, **{**arguments, "task": task})

    with mock.patch.object(run_probe.runner, "_run_task", on_a_worker):
        return {**run_unlogged(dag_id=dag_id, date=date, conf={}, env=env), "said": said}


def guard(count, states, stale, wait_clears):
    """Starts `count` unrelated tasks in turn, with a made-up Airflow. Those in `stale` ran, or run, another version.

    Gives what the last said, and how many XComs it pulled.
    """
    run_guard = sys.modules[f"{dag_probe.OPERATORS}.run_guard"]
    ids = [f"t{index}" for index in range(count)]
    now, xcoms = dict.fromkeys(ids), {}
    dag = SimpleNamespace(task_dict=dict.fromkeys(ids))
    for name in ids:
        if name == ids[-1]:
            now.update(states)
            xcoms.update({(other, run_guard.RUNS): "old" for other in stale})
        ti = mock.Mock(test_mode=False, run_id="run")
        ti.get_task_states.return_value = {"run": now}
        ti.xcom_push = lambda key, value, name=name: xcoms.update({(name, key): value})
        ti.xcom_pull.side_effect = lambda task_ids, key: xcoms.get((task_ids, key))
        task = mock.Mock(task_id=name, dag=dag, upstream_task_ids=set())
        try:
            with mock.patch("time.sleep", lambda _: wait_clears and xcoms.clear()):
                run_guard.check_run({"ti": ti, "task": task}, dict.fromkeys(ids, "new"))
        except run_guard.PipelineError as error:
            return {"said": str(error)}
        now[name] = states.get(name, "success")
    return {"said": None, "pulls": ti.xcom_pull.call_count}
