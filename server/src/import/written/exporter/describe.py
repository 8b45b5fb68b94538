"""Describes the DAGs that a file has made."""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import os
import re
import sys
from typing import Any, Callable

from .values import Encoder, Local, Slot, assets, dotted, in_order, plain, zone_name
from .watch import TaskCall, is_airflows

SQL_OPERATOR = re.compile(
    r"MsSqlOperator|BranchSQLOperator"
    r"|SQL(ExecuteQuery|(Value|Interval|Threshold|Column|Table)?Check)Operator"
)
NOT_SETTINGS = ("task_id", "dag", "params", "default_args", "task_group", "task_concurrency")
NOT_DAG_ARGS = re.compile(
    r"dag_id|schedule(_interval)?|timetable|(start|end)_date|catchup|params|default_args"
    r"|template_searchpath|user_defined_.*|concurrency|full_filepath|task_group|auto_register"
)
#: Where an argument is kept under another name.
ATTRIBUTES = {
    "pre_execute": "_pre_execute_hook",
    "post_execute": "_post_execute_hook",
    "task_display_name": "_task_display_name",
    "logger_name": "_logger_name",
    "output_processor": "_output_processor",
    "tolerance": "tol",
}
#: Of no effect on what a task does, or exported in their own right.
HARMLESS = re.compile(r"__\w+__|_abc_impl|ui_\w+|template_\w+|custom_operator_name|partial")


def airflows(name: str, old_module: str) -> Any:
    is_old = sys.modules["airflow"].__version__.startswith("2.")
    return getattr(importlib.import_module(old_module if is_old else "airflow.sdk"), name)


@functools.lru_cache(maxsize=None)
def parameters_of(cls: Any) -> dict[str, Any]:
    """The defaults of a constructor's named arguments."""
    _, *found = inspect.signature(cls.__init__).parameters.values()
    return {it.name: it.default for it in found if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)}


def present(**entries: Any) -> dict[str, Any]:
    return {name: value for name, value in entries.items() if value is not None}


def changed(slots: dict[str, Slot], defaults: dict[str, Slot]) -> dict[str, Slot]:
    return {name: slot for name, slot in slots.items() if slot != defaults.get(name)}


def setting(name: str, value: Any) -> Any:
    """The same in every version of Airflow."""
    if name.endswith("_callback") and isinstance(value, (list, tuple)):
        return list(value) if len(value) > 1 else next(iter(value), None)
    strategy = re.fullmatch(r"_(\w+)PriorityWeightStrategy", type(value).__name__)
    if name == "tags":
        return in_order(value or [])
    return strategy[1].lower() if strategy else value


class Describer:
    def __init__(self, encoder: Encoder, connection_type: Callable[[str], str | None] | None) -> None:
        """Without `connection_type`, what is `Local` is left out."""
        self.encoder = encoder
        self.connection_type = connection_type
        self.operator = encoder.watcher.operator
        self.dag_class = airflows("DAG", "airflow.models.dag")
        self.dag_defaults = self._dag_args(self.dag_class("_", schedule=None))
        self.task_defaults = self._settings(self.operator(task_id="_"))

    def dag(self, dag: Any) -> dict[str, Any]:
        slot, tasks = self._slot, list(dag.task_dict.values())
        params = {name: self._param(dag.params, name) for name in dag.params}
        dates = {it: getattr(dag, it) or dag.default_args.get(it) for it in ("start_date", "end_date")}
        start, end = (it and it.astimezone(dag.timezone) for it in dates.values())
        numbers = {task.task_id: number for number, task in enumerate(tasks)}
        is_subclass = type(dag) is not self.dag_class
        return {
            "id": plain(dag.dag_id),
            **present(subclass=dotted(type(dag)) if is_subclass else None),
            "args": changed(self._dag_args(dag), self.dag_defaults),
            "defaultArgs": self.encoder.slots(dag.default_args),
            "timetable": self._timetable(dag),
            "catchup": slot(dag.catchup),
            "timezone": zone_name(dag.timezone),
            "startDate": slot(start),
            "endDate": slot(end),
            "params": list(params.values()),
            "macros": self.encoder.slots(dag.user_defined_macros or {}),
            "filters": self.encoder.slots(dag.user_defined_filters or {}),
            "searchPath": [
                {"written": slot(os.fspath(it)), "path": Local(self.encoder.path(it) if os.path.isdir(it) else None)}
                for it in dag.template_searchpath or []
            ],
            "files": Local(self.connection_type and self._files(dag, tasks)),
            "groups": self._groups(dag.task_group),
            "tasks": [self._task(task, params, dates) for task in tasks],
            "edges": [
                self._edge(dag, task, dag.task_dict[to])
                for task in tasks
                for to in sorted(task.downstream_task_ids, key=numbers.__getitem__)
            ],
        }

    def _slot(self, value: Any, name: str = "") -> Slot:
        return Slot(self.encoder.encode(value), name)

    def _dag_args(self, dag: Any) -> dict[str, Slot]:
        names = [it for it in parameters_of(self.dag_class) if not NOT_DAG_ARGS.fullmatch(it)]
        given = {name: setting(name, getattr(dag, name, None)) for name in names}
        if given.get("dag_display_name") == dag.dag_id:
            given["dag_display_name"] = None
        return self.encoder.slots(given)

    def _timetable(self, dag: Any) -> dict[str, Any]:
        table = dag.timetable
        name = type(table).__name__ if is_airflows(type(table)) else ""

        def part(name: str) -> Any:
            return getattr(table, f"_{name}", getattr(table, name, None))

        simple = {"NullTimetable": "none", "OnceTimetable": "once", "ContinuousTimetable": "continuous"}
        if name in simple:
            return {"kind": simple[name]}
        if name in ("DatasetTriggeredTimetable", "AssetTriggeredTimetable"):
            needs = part("asset_condition") or part("dataset_condition") or dag.dataset_triggers
            encoded = self.encoder.encode(needs)
            return {"kind": "assets", "assets": Slot(assets("all", encoded) if isinstance(needs, list) else encoded)}
        usual = re.fullmatch("(Cron|Delta)(DataInterval|Trigger)Timetable", name)
        if not usual or part("interval") or part("run_immediately"):
            return {"kind": "other", "timetable": self._slot(table)}
        runs = "trigger" if usual[2] == "Trigger" else "data_interval"
        if usual[1] == "Delta":
            return {"kind": "interval", "every": self._slot(part("delta")), "runs": runs}
        written = dag.schedule if hasattr(dag, "schedule") else dag.schedule_interval
        cron = self._slot(written if isinstance(written, str) else part("expression"))
        return {"kind": "cron", "cron": cron, "zone": zone_name(part("timezone")), "runs": runs}

    def _param(self, params: Any, name: str) -> dict[str, Any]:
        param = params.get_param(name) if hasattr(params, "get_param") else params[name]
        value = getattr(param, "value", param)
        description = getattr(param, "description", None)
        # Its other values are as secret as its default.
        schema = {
            key: slot._replace(name=name if key in ("enum", "const", "examples") else "")
            for key, slot in self.encoder.slots(getattr(param, "schema", {})).items()
        }
        return present(
            name=plain(name),
            default=None if type(value).__name__ == "ArgNotSet" else self._slot(value, plain(name)),
            description=None if description is None else self._slot(description),
            schema=schema,
        )

    def _groups(self, parent: Any) -> list[dict[str, Any]]:
        cls = airflows("TaskGroup", "airflow.utils.task_group")
        usual = {
            "tooltip": "",
            "ui_color": "CornflowerBlue",
            "ui_fgcolor": "#000",
            "group_display_name": "",
            "doc_md": None,
        }
        found = []
        for group in parent.children.values():
            if isinstance(group, cls):
                args = {name: getattr(group, name, it) for name, it in usual.items()}
                described = present(
                    id=plain(group.group_id),
                    parent=parent.group_id and plain(parent.group_id),
                    prefix=bool(group.prefix_group_id),
                    args=changed(self.encoder.slots(args), self.encoder.slots(usual)),
                    mapped=hasattr(group, "_expand_input") or None,
                )
                found += [described, *self._groups(group)]
        return found

    def _edge(self, dag: Any, source: Any, target: Any) -> dict[str, Any]:
        edge = {"from": plain(source.task_id), "to": plain(target.task_id)}
        # The label of an edge between groups is kept under the groups.
        for start in ends_of(source, "downstream_join_id") if dag.edge_info else []:
            for end in ends_of(target, "upstream_join_id"):
                label = dag.edge_info.get(start, {}).get(end, {}).get("label")
                if label:
                    return {**edge, "label": self._slot(label)}
        return edge

    def _settings(self, task: Any) -> dict[str, Slot]:
        names = [it for it in parameters_of(self.operator) if it not in NOT_SETTINGS]
        if hasattr(task, "partial_kwargs"):
            given = {it: task.partial_kwargs.get(it) for it in names}
            given = {k: v for k, v in given.items() if v is not None}
        else:
            given = {it: getattr(task, ATTRIBUTES.get(it, it), None) for it in names}
            given["resources"] = task._BaseOperator__init_kwargs.get("resources")
        return self.encoder.slots({k: setting(k, v) for k, v in given.items()})

    def _task(self, task: Any, params: dict[str, Any], dates: dict[str, Any]) -> dict[str, Any]:
        is_mapped = hasattr(task, "partial_kwargs")
        cls: Any = task.operator_class if is_mapped else type(task)
        call = self.encoder.watcher.tasks.get(id(task)) or TaskCall(None, [], {}, [])
        given = dict(task.partial_kwargs if is_mapped else task._BaseOperator__init_kwargs)
        known = {name for it in cls.__mro__ if issubclass(it, self.operator) for name in parameters_of(it)}
        defaults = {**default_args_of(task), **(given.get("default_args") or {})}
        if is_mapped:
            # It gets these only when it is expanded.
            over = getattr(task, task._expand_input_attr).value
            expanded = over if isinstance(over, dict) else {}
            given = {**{k: v for k, v in defaults.items() if k in known and k not in expanded}, **given}
        elif call.keywords:
            # The rest is what its class passes on to its bases.
            given = {k: v for k, v in given.items() if k in call.keywords or (k in defaults and call.is_left.get(k))}
        given.update({it: getattr(task, it) for it in call.assigned if it in known})
        usual = {*parameters_of(self.operator), "is_setup", "is_teardown", "on_failure_fail_dagrun"}
        settings = changed(self._settings(task), self.task_defaults)
        own_params = [self._param(task.params, name) for name in task.params or {}]
        decorator = getattr(cls, "custom_operator_name", "")
        replaced = [it for it in call.assigned if callable(getattr(cls, it, None)) and it not in known]
        replaced += [it for it in call.assigned if it in ("pre_execute", "post_execute")]
        return present(
            id=plain(task.task_id),
            group=task.task_group.group_id and plain(task.task_group.group_id),
            line=call.line,
            **{"class": self.encoder.code(cls)},
            bases=[dotted(it) for it in cls.__mro__[1:] if issubclass(it, self.operator)],
            overrides=sorted({*overrides_of(cls), *replaced}),
            replaced=sorted(set(replaced)) or None,
            takes=sorted(known - usual),
            settings={k: v for k, v in settings.items() if k not in dates or getattr(task, k) != dates[k]},
            args=self.encoder.slots({k: v for k, v in given.items() if k not in usual and k[0] != "_"}),
            params=[it for it in own_params if it != params.get(it["name"])],
            templateFields=list(task.template_fields),
            sql=self._sql(task, cls),
            decorator=decorator if str(decorator).startswith("@") else None,
            mapped=self._mapped(task) if is_mapped else None,
            setup=task.is_setup or None,
            teardown={"failsRun": bool(task.on_failure_fail_dagrun)} if task.is_teardown else None,
        )

    def _mapped(self, task: Any) -> dict[str, Any]:
        over = getattr(task, task._expand_input_attr)
        by = "expand" if type(over).__name__ == "DictOfListsExpandInput" else "expand_kwargs"
        return {"by": by, "over": self._slot(over.value)}

    def _sql(self, task: Any, cls: Any) -> dict[str, Any] | None:
        base = sql_operator_of(cls)
        if not base:
            return None
        defaults: dict[str, Any] = {}
        for it in reversed(base.__mro__):
            if it is not self.operator and issubclass(it, self.operator):
                defaults.update(parameters_of(it))
        args = {}
        for name, default in defaults.items():
            value = held(task, name, default)
            is_usual = value is default or (type(value) is type(default) and value == default)
            is_filled_in = default is None and (
                value == {} or getattr(value, "__name__", "") == "default_output_processor"
            )
            if name not in ("sql", "mssql_conn_id") and not (is_usual or is_filled_in):
                args[name] = value
        args.pop("conn_id", None)
        conn_id = held(task, getattr(task, "conn_id_field", "conn_id"), held(task, "mssql_conn_id", None))
        if base.__name__ == "MsSqlOperator" and list(args.get("hook_params", ())) == ["schema"]:
            args["database"] = args.pop("hook_params")["schema"]
        is_named = self.connection_type and isinstance(conn_id, str)
        return {
            "operator": base.__name__,
            "scripts": [{"text": self._slot(it, "sql"), "isFile": Local(is_file(task, it))} for it in scripts_of(task)],
            "args": self.encoder.slots({**present(conn_id=conn_id), **args}),
            "connectionType": Local(self.connection_type(conn_id) if self.connection_type and is_named else None),
        }

    def _files(self, dag: Any, tasks: list[Any]) -> list[dict[str, Any]]:
        jinja = importlib.import_module("jinja2")
        meta = importlib.import_module("jinja2.meta")
        env = dag.get_template_env()
        files: dict[str, dict[str, Any]] = {}

        def follow(text: str) -> None:
            with contextlib.suppress(jinja.TemplateError):
                for name in meta.find_referenced_templates(env.parse(text)) if "{%" in text else []:
                    if name:
                        add(name)

        def add(name: str) -> None:
            with contextlib.suppress(jinja.TemplateError, UnicodeError, OSError):
                if name not in files:
                    file = env.loader.get_source(env, name)[1]
                    with open(file, encoding="utf-8", newline="") as stream:
                        text = stream.read()
                    files[name] = {"name": name, "path": self.encoder.path(file), "text": text}
                    follow(text)

        for task in tasks:
            for field in task.template_fields:
                for text in strings_in(held(task, field, None)):
                    (add if text.endswith(tuple(task.template_ext)) else follow)(text)
        return list(files.values())


def default_args_of(task: Any) -> dict[str, Any]:
    return {**task.dag.default_args, **task.task_group.default_args}


def held(task: Any, name: str, default: Any) -> Any:
    if hasattr(task, "partial_kwargs"):
        return task.partial_kwargs.get(name, default_args_of(task).get(name, default))
    return getattr(task, ATTRIBUTES.get(name, name), default)


def scripts_of(task: Any) -> list[Any]:
    sql = held(task, "sql", [])
    return list(sql) if isinstance(sql, (list, tuple)) else [sql]


def strings_in(value: Any) -> list[str]:
    if isinstance(value, (dict, list, tuple)):
        return [text for it in (value.values() if isinstance(value, dict) else value) for text in strings_in(it)]
    return [value] if isinstance(value, str) else []


def is_file(task: Any, script: object) -> bool:
    is_templated = isinstance(script, str) and "sql" in task.template_fields
    return is_templated and str(script).endswith(tuple(task.template_ext))


def ends_of(task: Any, join: str) -> list[str]:
    ends, group = [task.task_id], task.task_group
    while group and group.group_id:
        ends.append(getattr(group, join))
        group = group.parent_group
    return ends


@functools.lru_cache(maxsize=None)
def sql_operator_of(cls: Any) -> Any:
    known = (it for it in cls.__mro__ if is_airflows(it) and SQL_OPERATOR.fullmatch(it.__name__))
    return next(known, None)


@functools.lru_cache(maxsize=None)
def overrides_of(cls: Any) -> list[str]:
    """For a SQL task, another provider's subclass counts as the team's would."""
    base = sql_operator_of(cls) or next(it for it in cls.__mro__ if is_airflows(it) and hasattr(it, "execute"))
    names = [name for it in cls.__mro__ if it not in base.__mro__ for name in vars(it)]
    return [it for it in names if hasattr(base, it) and not HARMLESS.fullmatch(it)]


def plugin_macros(encoder: Encoder) -> dict[str, Slot]:
    manager = importlib.import_module("airflow.plugins_manager")
    if hasattr(manager, "_get_plugins"):
        plugins = manager._get_plugins()[0]
    else:
        manager.ensure_plugins_loaded()
        plugins = manager.plugins
    return encoder.slots({f"{it.name}.{macro.__name__}": macro for it in plugins for macro in it.macros})
