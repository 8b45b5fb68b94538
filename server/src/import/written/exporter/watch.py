"""Watches the DAG's code run, since objects don't keep what they were called with."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import sys
import sysconfig
from types import FrameType
from typing import Any, NamedTuple

STANDARD_LIBRARY = os.path.join(sysconfig.get_path("stdlib"), "")
#: In an object's own attributes, so that it goes along when Airflow copies the object.
CALL_NUMBER = "_sqldag_call"


@functools.lru_cache(maxsize=None)
def is_teams(file: str) -> bool:
    is_installed = "site-packages" in file or "dist-packages" in file
    return not (is_installed or file == __file__ or file.startswith((STANDARD_LIBRARY, "<")))


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def is_airflows(cls: type) -> bool:
    return cls.__module__.partition(".")[0] in ("airflow", "builtins", "abc", "typing")


def line_in(file: str) -> int | None:
    """The innermost line of that file that is running."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename != file:
        frame = frame.f_back
    return frame.f_lineno if frame else None


class TaskCall(NamedTuple):
    line: int | None
    keywords: list[str]
    #: For the arguments of its class and its bases, whether they were left to `default_args`.
    is_left: dict[str, bool]
    assigned: list[str]


class Watcher:
    def __init__(self, file: str, operator: type) -> None:
        self.file = file
        self.operator = operator
        self.tasks: dict[int, TaskCall] = {}
        self._calls: list[tuple[object, dict[str, Any]]] = []
        self._numbers: dict[int, int] = {}
        # An id is unique only while its object lives.
        self._kept: list[object] = []

    def on_call(self, frame: FrameType, event: str, arg: object) -> None:
        name = frame.f_code.co_name
        if name not in ("__init__", "apply_defaults", "__setattr__"):
            return
        code, caller = frame.f_code, frame.f_back
        if not (caller and code.co_argcount) or package_of(frame) == "__main__":
            return
        if name != "apply_defaults" and not is_teams(caller.f_code.co_filename):
            return
        given = dict(frame.f_locals)
        made = given.pop(code.co_varnames[0], None)
        if issubclass(type(made), self.operator):
            self._on_task(name, made, given, caller)
        elif name == "__init__" and id(made) not in self._numbers:
            self._numbers[id(made)] = len(self._calls)
            with contextlib.suppress(AttributeError, TypeError):
                object.__getattribute__(made, "__dict__")[CALL_NUMBER] = len(self._calls)
            self._calls.append((made, given))

    def _on_task(self, name: str, task: object, given: dict[str, Any], caller: FrameType) -> None:
        call = self.tasks.get(id(task))
        if name == "apply_defaults":
            keywords = given.get("kwargs", {})
            if not call:
                self._kept.append(task)
                call = self.tasks[id(task)] = TaskCall(line_in(self.file), list(keywords), {}, [])
            for it in getattr(given.get("sig_cache"), "parameters", ()):
                call.is_left.setdefault(it, it not in keywords)
        elif name == "__setattr__" and call and caller.f_code.co_name != "__init__":
            call.assigned.append(str(given.get("key")))

    def call_of(self, made: object) -> tuple[list[Any], dict[str, Any]] | None:
        """The arguments that the team's code gave its class, less the defaults."""
        attributes = getattr(made, "__dict__", {})
        number = self._numbers.get(id(made), attributes.get(CALL_NUMBER))
        if number is None:
            return None
        given = self._calls[number][1]
        _, *parameters = inspect.signature(type(made).__init__).parameters.values()
        if any(it.name not in given for it in parameters):
            return None
        has_rest = any(it.kind is it.VAR_POSITIONAL and given[it.name] for it in parameters)
        positional: list[Any] = []
        keywords: dict[str, Any] = {}
        for it in parameters:
            value = given[it.name]
            now = attributes.get(it.name, value)
            if type(now) is type(value) and type(now) in (str, int, bool) and now != value:
                return None  # It may have been changed since.
            if it.kind is it.VAR_POSITIONAL:
                positional += value
            elif it.kind is it.VAR_KEYWORD:
                keywords.update(value)
            elif it.kind is it.POSITIONAL_ONLY or (has_rest and it.kind is not it.KEYWORD_ONLY):
                positional.append(value)
            elif value is not it.default:
                keywords[it.name] = value
        return positional, keywords
