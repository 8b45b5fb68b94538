"""Keeps a run to one version of a folder that is read anew for every task.

Airflow doesn't tell a worker which graph the scheduler has. So before a task starts, it
makes sure that the run so far is one that its own version could have made: it has the
same tasks, those before it have ended, and all that ran had the same SQL.
"""

from __future__ import annotations

import hashlib
import json
import os
import random
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

from .command import PipelineError
from .compat import DAG

# XComs. What a task runs; then which others it found to have run the same version.
RUNS, AGREES = "sqldag_fingerprint", "sqldag_agrees"
ENDED = {"success", "failed", "skipped", "upstream_failed", "removed"}
STARTED = {"success", "running", "deferred", "up_for_reschedule", "removed"}
EARLY_RULES = ("always", "one_done", "one_failed", "one_success")
MOST_NAMED = 5
MOST_WAITS, WAIT_SECONDS = 30, 2


def guard_runs(dag: DAG, fingerprints: Mapping[str, str]) -> None:
    def guarded(own_hook: Callable[[Any], Any] | None) -> Callable[[Any], Any]:
        def hook(context: Any) -> Any:
            check_run(context, fingerprints)
            return own_hook and own_hook(context)

        return hook

    for task in dag.tasks:
        if task.task_id in fingerprints and not is_mapped(task):
            # Not a method, since a house template may write any operator.
            vars(task)["_pre_execute_hook"] = guarded(vars(task)["_pre_execute_hook"])


def check_run(context: Any, fingerprints: Mapping[str, str]) -> None:
    ti, task = context["ti"], context["task"]
    # `airflow tasks test` runs one task, whatever is before it.
    if getattr(ti, "test_mode", False) or ti.run_id.startswith("__airflow_temporary"):
        return
    # There, an XCom of such a task can't be stored.
    if is_in_one_process() and not "".join([ti.dag_id, *fingerprints]).isascii():
        return
    # First, so that of two tasks that start together one sees the other.
    ti.xcom_push(key=RUNS, value=fingerprints[task.task_id])
    problem = other_graph(task, states_of(context)) or other_sql(context, fingerprints)
    if problem and os.environ.get("SQLDAG_MIXED_RUNS") == "warn":
        task.log.warning("This run mixes versions of the pipeline. %s", problem)
    elif problem:
        raise PipelineError(
            f"Nothing was run, since it would mix versions of the pipeline. {problem}"
        )


def is_in_one_process() -> bool:
    """As under Airflow 3's `dags test`, where the DAG is parsed only once."""
    runner = sys.modules.get("airflow.sdk.execution_time.task_runner")
    comms = getattr(runner, "SUPERVISOR_COMMS", None)
    return type(comms).__name__ == "InProcessSupervisorComms"


def states_of(context: Any) -> dict[str, Any]:
    ti = context["ti"]
    if hasattr(ti, "get_task_states"):
        states = ti.get_task_states(dag_id=ti.dag_id, run_ids=[ti.run_id])
        return dict(states.get(ti.run_id, {}))
    return {it.task_id: it.state for it in context["dag_run"].get_task_instances()}


def other_graph(task: Any, states: Mapping[str, Any]) -> str | None:
    own = task.dag.task_dict
    mapped = {name for name, it in own.items() if is_mapped(it)}
    listed = {name for name, state in states.items() if state != "removed"}
    # Airflow 3 lists a mapped task as `id_0`, `id_1` and so on.
    listed = {it for it in listed if it in own or it.rpartition("_")[0] not in mapped}
    ready = {"success", "removed"} if task.trigger_rule == "all_success" else ENDED
    waiting = [
        it for it in task.upstream_task_ids - mapped if states.get(it) not in ready
    ]
    if missing := own.keys() - mapped - listed:
        difference = f"has {named(missing)}, which the run lacks"
    elif extra := listed - own.keys():
        difference = f"lacks {named(extra)}, which the run has"
    elif waiting and task.trigger_rule not in EARLY_RULES:
        difference = (
            f"puts this task after {named(waiting)}, which has not let it start"
        )
    else:
        return None
    return (
        f"The folder on this worker {difference}. Try again once the scheduler and "
        "the workers have read the same files."
    )


def other_sql(context: Any, fingerprints: Mapping[str, str]) -> str | None:
    for _ in range(MOST_WAITS):
        states = states_of(context)
        differing = differing_tasks(
            context["ti"], context["task"], states, fingerprints
        )
        if not differing:
            return None
        # One that was cleared keeps its old XComs until its worker has parsed the DAG.
        if any(states[name] != "running" for name in differing):
            break
        time.sleep(WAIT_SECONDS)
    return (
        f"{named(differing)} ran with other SQL or settings than the folder on this "
        "worker has. Clear that and all downstream of it, or start a new run."
    )


def differing_tasks(
    ti: Any, task: Any, states: Mapping[str, Any], fingerprints: Mapping[str, str]
) -> list[str]:
    """It takes a request to ask about a task, so each vouches for those before it."""
    version = hashlib.sha256(json.dumps(fingerprints).encode()).hexdigest()
    bits = {name: 1 << index for index, name in enumerate(fingerprints)}
    started = [it for it in states if states[it] in STARTED and it != task.task_id]
    # Any order is right. By chance, one that started late soon comes up.
    random.Random().shuffle(started)
    vouched, differing = 0, []
    for name in sorted(started, key=lambda it: it not in task.upstream_task_ids):
        if vouched & bits.get(name, 0) or is_mapped(task.dag.task_dict.get(name)):
            continue
        theirs = ti.xcom_pull(task_ids=name, key=RUNS)
        if theirs and name not in fingerprints:
            task.log.warning("%s ran in this run, and is no task any more.", name)
        elif theirs and theirs != fingerprints[name]:
            differing.append(name)
        elif theirs and states[name] == "success":
            agrees = ti.xcom_pull(task_ids=name, key=AGREES) or {}
            vouched |= bits[name] | int(agrees.get(version, "0"), 16)
    if not differing:
        ti.xcom_push(key=AGREES, value={version: f"{vouched:x}"})
    return differing


def is_mapped(task: object) -> bool:
    """Such a task runs none of the folder's SQL."""
    return hasattr(task, "partial_kwargs")


def named(ids: Any) -> str:
    first, more = sorted(ids)[:MOST_NAMED], len(ids) - MOST_NAMED
    return ", ".join(first) + (f" and {more} more" if more > 0 else "")
