"""A pipeline as a task group in another DAG."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import airflow
import jinja2

from .compat import DAG, BaseOperator, Param, SkipMixin, TaskGroup
from .failures import TolerantOperator
from .operators import SqlOperator
from .placement import GroupPlacement, placements_of
from .table_assets import follow_call

LAST_TASK = "pipeline_done"


@contextmanager
def pipeline_group(
    group_id: str,
    call: Mapping[str, Any],
    *,
    dag_id: str,
    folder: Path | None = None,
    description: str = "",
    params: Mapping[str, Any] | None = None,
    default_args: Mapping[str, Any] | None = None,
    renamed: Mapping[str, str] | None = None,
    **templating: Any,
) -> Iterator[TaskGroup]:
    """The group for a pipeline's tasks. The keywords are those of its own DAG.

    `call` has the caller's `params` and arguments of TaskGroup. `renamed` has the ids
    that lack a group's name in the pipeline, by their ids here.
    """
    arguments = {"tooltip": description, **call}
    overrides = arguments.pop("params", None) or {}
    called_defaults = arguments.pop("default_args", None) or {}
    if "trigger_rule" in called_defaults:
        raise ValueError(
            f"A trigger_rule for every task of {dag_id} could hide a failure. "
            "Give it to a task before the group."
        )
    group: Any = TaskGroup(group_id, **arguments)
    host = group.dag
    group.default_args = {
        **inheritable(group.default_args),
        **(default_args or {}),
        **called_defaults,
    }
    loader = jinja2.FileSystemLoader([folder] if folder else [])
    placement = GroupPlacement(loader, host, dag_id, templating)
    own_params = {
        name: with_value(param, value_in(host, name), name, dag_id)
        for name, param in (params or {}).items()
    }
    with host, group, as_seen_by_tasks(group, own_params):
        yield group
        tasks: list[Any] = [*group]
        override_params(tasks, overrides, dag_id)
        prefix = len(group.child_id(""))
        for task in tasks:
            own_id = task.task_id[prefix:]
            placement.ids[(renamed or {}).get(own_id, own_id)] = task.task_id
            placements_of(host)[task.task_id] = placement
            follow_call(task, default_args or {}, called_defaults)
            # With nothing before it, it ran whatever its rule.
            if not task.upstream_task_ids and not task.is_teardown:
                fields = getattr(task, "partial_kwargs", vars(task))
                fields["trigger_rule"] = type(task.trigger_rule)("all_success")
        placement.last_id = add_last_task(group, tasks).task_id


def inheritable(default_args: Mapping[str, Any]) -> dict[str, Any]:
    """Without those that would change what the SQL does, or whether it runs."""
    own = {"trigger_rule", "do_xcom_push", "multiple_outputs"}
    for operator in (TolerantOperator, SqlOperator):
        own |= inspect.signature(operator.__init__).parameters.keys() - {"email"}
    return {name: value for name, value in default_args.items() if name not in own}


@contextmanager
def as_seen_by_tasks(group: TaskGroup, params: Mapping[str, Param]) -> Iterator[None]:
    """Airflow hands a task its DAG's params and defaults as it is made."""
    host = group.dag
    before = host.params, host.default_args
    # Airflow 2 would refuse an inner group with the name of one of the host's tasks.
    hidden = {it for it in group.used_group_ids if it and "." not in it}
    hidden = hidden if group.prefix_group_id else set()
    host.params = copy.deepcopy(host.params)
    host.params.update(params)
    host.default_args = inheritable(host.default_args)
    group.used_group_ids.difference_update(hidden)
    try:
        yield
    finally:
        host.params, host.default_args = before
        group.used_group_ids.update(hidden)


def value_in(host: DAG, name: str) -> list[Any]:
    """The value of the host's param of that name, if it has one."""
    param = host.params.get_param(name) if name in host.params else None
    return [param.value] if param and param.has_value else []


def with_value(param: Param, values: list[Any], name: str, dag_id: str) -> Param:
    """A copy with that value, if there is one, and with the same rules."""
    changed = copy.copy(param)
    for value in values:
        try:
            changed.resolve(value.value if isinstance(value, Param) else value)
        except Exception as error:  # noqa: BLE001
            reason = str(error).partition("\n")[0]
            raise ValueError(
                f"The param '{name}' of {dag_id} can't have that value: {reason}"
            ) from None
    return changed


def override_params(tasks: list[Any], values: Mapping[str, Any], dag_id: str) -> None:
    for name, value in values.items():
        users = [task for task in tasks if name in task.params]
        if not users:
            known = sorted({name for task in tasks for name in task.params})
            raise ValueError(
                f"{dag_id} has no param '{name}'. It has {', '.join(known) or 'none'}."
            )
        # To check a value takes longer than to make a task.
        checked: dict[str, Param] = {}
        for task in users:
            param = task.params.get_param(name)
            if (rules := repr(param.schema)) not in checked:
                checked[rules] = with_value(param, [value], name, dag_id)
            task.params[name] = copy.copy(checked[rules])


def add_last_task(group: Any, tasks: list[Any]) -> BaseOperator:
    """The one leaf: what follows the group is held by any failure, and by no skip.

    It waits for each task whose failure might not reach it through another.
    """
    has_skips = any(map(may_skip, tasks))

    def is_heard_through(child: Any) -> bool:
        # A task that is skipped early never learns of a later failure.
        is_attentive = not has_skips or len(child.upstream_task_ids) == 1
        return child.trigger_rule == "all_success" and is_attentive

    def is_awaited(task: Any) -> bool:
        if task.is_teardown:
            return bool(task.on_failure_fail_dagrun)
        # So that it is skipped only if the whole group is.
        if has_skips and not task.upstream_task_ids:
            return True
        return not any(map(is_heard_through, task.downstream_list))

    def add(name: str, trigger_rule: str) -> BaseOperator:
        while group.child_id(name) in group.children:
            name += "_"
        return empty_operator()(task_id=name, trigger_rule=trigger_rule, email=None)

    awaited = [*filter(is_awaited, tasks)]
    last = add(LAST_TASK, "none_failed_min_one_success")
    for index, task in enumerate(awaited):
        # Airflow allows only all_success directly after a setup.
        if task.is_setup:
            task = task >> add(f"setup_{index}_done", "all_success")
        task.set_downstream(last)
    return last


def empty_operator() -> type[BaseOperator]:
    """Not at the top: no other form needs it, and on Airflow 3 it is a provider's."""
    is_old = airflow.__version__.startswith("2.")
    package = "airflow" if is_old else "airflow.providers.standard"
    operator: type[BaseOperator] = import_module(
        f"{package}.operators.empty"
    ).EmptyOperator
    return operator


def may_skip(task: Any) -> bool:
    """Whether a task after it can be skipped while others of the group still run."""
    return bool(task.downstream_task_ids) and (
        not isinstance(task, SqlOperator)
        or isinstance(task, SkipMixin)
        or bool(task.failure_threshold)
        or task.trigger_rule != "all_success"
    )
