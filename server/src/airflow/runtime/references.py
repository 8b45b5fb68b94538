"""Values that are read while Airflow parses a DAG. No message quotes one."""

from __future__ import annotations

import json
import os
import re
import sys
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import airflow

from .compat import Variable
from .connection import get_connection
from .masks import mask_value

if TYPE_CHECKING or not airflow.__version__.startswith("2."):
    from airflow.sdk.definitions._internal.contextmanager import DagContext

    current_dag = DagContext.get_current
else:
    from airflow.models.dag import DagContext

    current_dag = DagContext.get_current_dag

MISSING: Any = object()
TRUE = {"1", "true", "t", "yes", "y", "on"}
NUMBERS = {
    "int": re.compile(r"[-+]?[0-9]+"),
    "float": re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?"),
}

# By the identity of the DAG that is being built: two parses give equal DAGs.
_read: dict[int, dict[str, Any]] = {}


def read_variable(name: str, **options: Any) -> Any:
    subject = f"The variable {name!r}"
    value = _once(subject, lambda: _find_variable(name))
    return _shaped(MISSING if value is None else value, subject, name, **options)


def read_environment(name: str, **options: Any) -> Any:
    subject = f"The environment variable {name!r}"
    return _shaped(os.environ.get(name, MISSING), subject, name, **options)


def read_connection(conn_id: str, field: str, **options: Any) -> Any:
    connection = _once(f"connection {conn_id}", lambda: _find_connection(conn_id))
    if connection is None:
        value = MISSING
    else:
        value = connection.get_uri() if field == "uri" else getattr(connection, field)
    subject = f"The {field} of the connection {conn_id!r}"
    return _shaped(value, subject, field, **options)


def joined(*parts: object) -> str:
    return "".join(_cast(part, "str", "A part of $text") for part in parts)


def _is_in_command() -> bool:
    """As under `airflow dags test`, where Airflow 3's SDK doesn't see the database."""
    runner = sys.modules.get("airflow.sdk.execution_time.task_runner")
    is_supervised = getattr(runner, "SUPERVISOR_COMMS", None) is not None
    return not airflow.__version__.startswith("2.") and not is_supervised


def _find_variable(name: str) -> Any:
    if _is_in_command():
        from airflow.models.variable import Variable as Stored

        return Stored.get(name, None)
    return Variable.get(name, None)


def _find_connection(conn_id: str) -> Any:
    try:
        if _is_in_command():
            from airflow.models.connection import Connection

            return Connection.get_connection_from_secrets(conn_id)
        return get_connection(conn_id)
    except Exception as error:
        # Each version of Airflow has another class for it.
        if re.search("NotFound|CONNECTION_NOT_FOUND", f"{type(error)} {error}"):
            return None
        raise


def _once(key: str, read: Callable[[], Any]) -> Any:
    """Each read is a query, and a thousand tasks may share one value."""
    dag = current_dag()
    if dag is None:
        return read()
    if id(dag) not in _read:
        _read[id(dag)] = {}
        weakref.finalize(dag, _read.pop, id(dag))
    known = _read[id(dag)]
    if key not in known:
        known[key] = read()
    return known[key]


def _shaped(
    value: Any,
    subject: str,
    name: str,
    default: Any = MISSING,
    is_json: bool = False,
    path: Sequence[str | int] = (),
    as_type: str | None = None,
) -> Any:
    if value is MISSING:
        if default is MISSING:
            raise LookupError(f"{subject} has no value, and the DAG needs it to load.")
        value = default
    elif is_json and isinstance(value, str):
        try:
            value = json.loads(value)
        except ValueError:
            raise ValueError(f"{subject} is not JSON.") from None
    for step in path:
        try:
            value = (value if isinstance(value, (dict, list)) else None)[step]  # type: ignore[index]
        except (LookupError, TypeError):
            raise LookupError(f"{subject} has no {json.dumps(step)} in it.") from None
    _mask(value, name, *map(str, path))
    return _cast(value, as_type, subject) if as_type else value


def _mask(value: Any, *names: str) -> None:
    """A template gets it as a macro or a param, whose name may not say it is secret."""
    if isinstance(value, dict):
        for key, item in value.items():
            _mask(item, *names, str(key))
    elif isinstance(value, list):
        for item in value:
            _mask(item, *names)
    elif isinstance(value, (str, int)) and not isinstance(value, bool):
        mask_value(value, *names)


def _cast(value: Any, as_type: str, subject: str) -> Any:
    if not isinstance(value, (dict, list)):
        number = str(int(value) if isinstance(value, bool) else value).strip()
        if as_type == "str":
            return str(value)
        if as_type == "bool":
            return number.lower() in TRUE
        if as_type == "int" and isinstance(value, float):
            return int(value)
        if NUMBERS[as_type].fullmatch(number):
            return int(number) if as_type == "int" else float(number)
    raise ValueError(f"{subject} can't be read as {as_type}.")
