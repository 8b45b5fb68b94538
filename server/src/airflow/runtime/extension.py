"""Gives any other operator `failure_threshold`, and arguments from variables."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .compat import BaseOperator, Variable
from .failures import TolerantOperator

if TYPE_CHECKING:
    from airflow.sdk import Context

VARIABLE_MARK = re.compile(r"<sqldag variable ([^<>]+)>")


def variable(name: str) -> str:
    """Stands for a variable's value until the task runs, so parsing reads nothing."""
    return f"<sqldag variable {name}>"


def extended(operator: type[BaseOperator]) -> type[BaseOperator]:
    return type(operator.__name__, (Extension, operator), {"__module__": __name__})


class Extension(TolerantOperator):
    """Comes before the other operator in `extended`, so that `super()` reaches it."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._variable_names: set[str] = set()
        self._argument_objects: list[object] = []
        for name in kwargs.keys() - {"dag", "default_args", "params", "task_group"}:
            self._find_variables(kwargs[name])

    def execute(self, context: Context) -> Any:
        self._read_variables()
        with self.counting_failures():
            return super().execute(context)

    def resume_execution(self, *args: Any, **kwargs: Any) -> Any:
        self._read_variables()
        with self.counting_failures():
            return super().resume_execution(*args, **kwargs)

    def _find_variables(self, value: object) -> None:
        if isinstance(value, str):
            self._variable_names.update(VARIABLE_MARK.findall(value))
        elif isinstance(value, (dict, list, tuple)):
            for item in value.values() if isinstance(value, dict) else value:
                self._find_variables(item)
        elif hasattr(value, "__dict__") and not callable(value):
            if any(value is known for known in self._argument_objects):
                return
            self._argument_objects.append(value)
            self._find_variables(vars(value))

    def _read_variables(self) -> None:
        """After rendering, so a value is no template and Airflow doesn't store it."""
        values = {name: str(Variable.get(name)) for name in self._variable_names}
        for holder in [self, *self._argument_objects] if values else []:
            attributes = vars(holder)
            attributes.update(with_variables(attributes, values))


def with_variables(value: Any, values: Mapping[str, str]) -> Any:
    """The same object, unless a variable stands somewhere in it."""
    if isinstance(value, str):
        text = VARIABLE_MARK.sub(lambda mark: values.get(mark[1], mark[0]), value)
        return value if text == value else text
    if type(value) is tuple:
        return tuple(with_variables(item, values) for item in value)
    if not isinstance(value, (dict, list)):
        return value
    filled = value
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if (replaced := with_variables(item, values)) is not item:
            filled = copy.copy(value) if filled is value else filled
            filled[key] = replaced
    return filled
