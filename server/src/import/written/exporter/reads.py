"""Answers the DAG when it reads a Variable, a connection or the environment.

The first load gets the real values. A later one gets stand-ins, and where those turn up
in the DAG shows what comes from where.
"""

from __future__ import annotations

import contextlib
import dataclasses
import importlib
import json
import logging
import os
import re
import sys
from types import FrameType
from typing import Any, Callable, NamedTuple, Tuple

from .values import plain
from .watch import STANDARD_LIBRARY, is_teams, line_in, package_of

Key = Tuple[str, str]
CONNECTION_FIELDS = ("host", "schema", "login", "password", "port", "extra")
#: What libraries read for themselves.
SYSTEM_VARIABLE = re.compile(
    r"_?(AIRFLOW|PYTHON|LC_|XDG_|SSL_|LD_|CONDA|VIRTUAL_ENV).*|.*(COLOR|_THREADS|PATH)"
    r"|HOME|LANG(UAGE)?|TZ|TE?MP(DIR)?|TERM|USER|LOGNAME|SHELL|PWD|COLUMNS|LINES|CI|_"
)
#: The words that tell one stand-in from another, in lower case.
MARK_WORD = re.compile(r"zq\d+x|\d{3,4}|kerguelen")
PASSING_ON = ("os", "collections", "_collections_abc", "posixpath", "pathlib", "__main__")


@dataclasses.dataclass
class Read:
    #: Text, a connection's fields, or None if there is no such thing.
    value: Any
    line: int | None
    by_team: bool
    #: Not so for a connection that a hook reads, which may sign in with it.
    is_probed: bool = True


class Trace(NamedTuple):
    """A stand-in that was given out, and the reference that it stands for."""

    real: Any
    stand_in: Any
    reference: dict[str, Any]
    is_absent: bool


class StandIn(str):
    """Prints as a mark, yet compares as the real text, so the DAG takes the same turns."""

    real_text: str
    on_test: Callable[[], None]

    def _tested(self) -> str:
        if is_teams(sys._getframe(2).f_code.co_filename):
            self.on_test()
        return self.real_text

    def __eq__(self, other: object) -> bool:
        return self._tested() == getattr(other, "real_text", other)

    def __ne__(self, other: object) -> bool:
        return self._tested() != getattr(other, "real_text", other)

    def __hash__(self) -> int:
        return hash(self._tested())

    def __contains__(self, part: Any) -> bool:
        return part in self._tested()

    def startswith(self, *args: Any) -> bool:
        return self._tested().startswith(*args)

    def endswith(self, *args: Any) -> bool:
        return self._tested().endswith(*args)

    def lower(self) -> str:
        return stand_in(plain(self).lower(), self.real_text.lower(), self.on_test)

    def upper(self) -> str:
        return stand_in(plain(self).upper(), self.real_text.upper(), self.on_test)

    def strip(self, *args: Any) -> str:
        return stand_in(plain(self).strip(*args), self.real_text.strip(*args), self.on_test)

    def __deepcopy__(self, memo: object) -> str:
        return self


def stand_in(mark: str, real: str, on_test: Callable[[], None]) -> StandIn:
    made = StandIn(mark)
    made.real_text, made.on_test = real, on_test
    return made


def parsed(text: object) -> Any:
    """The mapping or list in a text, if it is JSON."""
    with contextlib.suppress(ValueError):
        if isinstance(text, str) and text.lstrip().startswith(("{", "[")):
            return json.loads(text)
    return None


class Marks:
    """Makes stand-ins that have the form of their values, so that the DAG still loads."""

    def __init__(self, folder: str, taken: set[str]) -> None:
        self.folder = folder
        self.traces: list[Trace] = []
        self.tested: set[Key] = set()
        self._taken = taken
        self._count = 200
        self._made: dict[str, Any] = {}

    def of(self, real: Any, reference: dict[str, Any], is_absent: bool = False) -> Any:
        key = (reference["source"], reference["name"])
        if isinstance(real, (dict, list)):
            items = real.items() if isinstance(real, dict) else enumerate(real)
            inner = {k: self.of(v, {**reference, "path": [*reference["path"], k]}, is_absent) for k, v in items}
            mark: Any = inner if isinstance(real, dict) else list(inner.values())
        elif isinstance(real, str) or (real is None and is_absent and not reference["path"]):
            text = self._text(real or "", reference, is_absent)
            mark = stand_in(text, real or "", lambda: self.tested.add(key))
        elif type(real) in (int, float):
            mark = self._once(reference, real, lambda: self._number() + type(real)(0.5))
        else:
            if real is not None:
                self.tested.add(key)  # A boolean has no stand-in.
            return real
        self.traces.append(Trace(real, mark, reference, is_absent))
        return mark

    def _text(self, real: str, reference: dict[str, Any], is_absent: bool) -> str:
        inside = parsed(real)
        if inside is not None and not reference["path"]:
            return json.dumps(self.of(inside, {**reference, "json": True}, is_absent))
        return str(self._once(reference, real, lambda: self._mark(real)))

    def _once(self, reference: dict[str, Any], real: object, make: Callable[[], Any]) -> Any:
        key = repr((reference, real))
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def _mark(self, real: str) -> str:
        if re.fullmatch(r"-?\d+(\.\d+)?", real):
            return f"{self._number()}{'.5' if '.' in real else ''}"
        if re.match(r"\d{4}-\d\d-\d\d", real):
            return f"{1000 + 4 * self._number()}{real[4:]}"
        if re.fullmatch(r"UTC|(Africa|America|Asia|Australia|Europe|Pacific|US)/[A-Z]\w+", real):
            return "Indian/Kerguelen"
        if os.sep in real and os.path.exists(real):
            link = os.path.join(self.folder, self._word())
            os.symlink(os.path.abspath(real), link)
            return link + (os.sep if real.endswith(os.sep) else "")
        marked = re.sub(r"[^\W_]+", lambda _: self._word(), real)
        return marked if marked != real else real + self._word()

    def _word(self) -> str:
        return f"Zq{self._number()}x"

    def _number(self) -> int:
        """Small, since a DAG may make that many tasks."""
        self._count += 1
        return self._number() if str(self._count) in self._taken else self._count


class MissingError(KeyError):
    """As Airflow's own, for a DAG that catches it."""

    def __str__(self) -> str:
        return f"Variable {self.args[0]} does not exist"


class Reader:
    def __init__(self, file: str, known: dict[Key, Read] | None) -> None:
        """With `known`, nothing is looked up again."""
        self.file = file
        self.reads = dict(known or {})
        self.marks: Marks | None = None
        self.probed: set[Key] = set()
        self.unset: set[Key] = set()
        self._is_replay = known is not None
        self._listings: set[tuple[str, int]] = set()
        self._stored: dict[str, str] = {}
        models = importlib.import_module("airflow.models")
        self._variables, self._connections = [models.Variable], [models.Connection]
        self._find_variable = quietly(models.Variable.get_variable_from_secrets)
        self._find_connection = quietly(models.Connection.get_connection_from_secrets)

    def install(self) -> None:
        errors = importlib.import_module("airflow.exceptions")
        self._not_found = errors.AirflowNotFoundException
        old = self._connections[0]
        old.get_connection_from_secrets = staticmethod(lambda conn_id, **_: self._connection(old, conn_id))
        sdk = sys.modules.get("airflow.sdk")
        if sdk:
            new = sdk.Connection
            new.get = staticmethod(lambda conn_id: self._connection(new, conn_id))
            self._variables.append(sdk.Variable)
        for variable in self._variables:
            variable.get = staticmethod(self._variable)
            variable.set = variable.update = staticmethod(self._set)
            variable.delete = staticmethod(lambda *_, **__: None)
        environ: Any = type(os.environ)
        self._find_env = environ.__getitem__
        self._list_env = environ.__iter__
        environ.__iter__ = lambda env: self._names_in(env)
        environ.__getitem__ = lambda env, key: self._env(env, key)
        environ.get = lambda env, key, default=None: self._env(env, key, default)

    def connection_fields(self, conn_id: str) -> dict[str, Any] | None:
        try:
            found = self._find_connection(conn_id)
        except self._not_found:
            return None
        return {name: getattr(found, name) for name in ("conn_type", *CONNECTION_FIELDS)}

    def _read(self, key: Key, find: Callable[[], Any], by_team: bool = True) -> Any:
        if key not in self.reads:
            value = None if self._is_replay and key[0] != "env" else find()
            self.reads[key] = Read(value, line_in(self.file), by_team)
        return self.reads[key].value

    def _given(self, key: Key, value: Any, default: tuple[Any, ...], as_json: bool = False) -> Any:
        is_absent = value is None or (key in self.unset and bool(default))
        real = default[0] if is_absent else json.loads(value) if as_json else value
        if not self.marks or key not in self.probed:
            return real
        reference: dict[str, Any] = {"type": "reference", "source": key[0], "name": key[1], "path": []}
        reference.update({"json": True} if as_json else {})
        reference.update({"default": default[0]} if default else {})
        if is_absent and not as_json and type(real) in (int, float):
            reference["cast"] = type(real).__name__  # Once it is set, it is text.
        return self.marks.of(real, reference, is_absent)

    def _variable(self, key: str, *args: Any, **kwargs: Any) -> Any:
        default = (*args[:1], *(kwargs[it] for it in ("default_var", "default") if it in kwargs))
        as_json = bool(args[1] if len(args) > 1 else kwargs.get("deserialize_json"))
        name = self._name(key)
        value = self._stored.get(name) or self._read(("variable", name), lambda: self._find_variable(name))
        if value is None and not default:
            raise MissingError(name)
        return self._given(("variable", name), value, default, as_json)

    def _set(self, key: str, value: Any, *_: Any, **kwargs: Any) -> None:
        self._stored[key] = json.dumps(value) if kwargs.get("serialize_json") else str(value)

    def _connection(self, cls: Any, conn_id: str) -> Any:
        key = ("connection", self._name(conn_id))
        caller: Any = sys._getframe(2)
        while package_of(caller) == "airflow" and caller.f_code.co_name == "get_connection":
            caller = caller.f_back
        by_hook = package_of(caller) == "airflow"
        fields = self._read(key, lambda: self.connection_fields(key[1]), not by_hook)
        self.reads[key].is_probed &= not by_hook
        if fields is None:
            raise self._not_found(f"The conn_id `{key[1]}` isn't defined")
        if self.marks and key in self.probed:
            reference = {"type": "reference", "source": key[0], "name": key[1]}
            extra = parsed(fields["extra"])
            fields = dict(fields)
            for name in CONNECTION_FIELDS:
                if name == "extra" and extra:
                    marked = self.marks.of(extra, {**reference, "path": ["extra_dejson"]})
                    fields[name] = json.dumps(marked)
                elif fields[name]:
                    fields[name] = self.marks.of(fields[name], {**reference, "path": [name]})
        return cls(conn_id=key[1], **fields)

    def _names_in(self, environ: Any) -> Any:
        caller = env_caller()
        self._listings.add((caller.f_code.co_filename, caller.f_lineno))
        return self._list_env(environ)

    def _env(self, environ: Any, name: Any, *default: Any) -> Any:
        value = None
        with contextlib.suppress(KeyError):
            value = self._find_env(environ, name)
        caller = env_caller()
        file = caller.f_code.co_filename
        is_standard = file.startswith((STANDARD_LIBRARY, "<")) and "-packages" not in file
        is_noise = is_standard or package_of(caller) in ("airflow", "__main__") or SYSTEM_VARIABLE.fullmatch(str(name))
        key = ("env", str(name))
        is_kept = environ is os.environ and (is_teams(file) or not (is_noise or value is None))
        if is_kept:
            key = ("env", self._name(name))
            # A copy of the whole environment asks for no name in particular.
            known = self._read(key, lambda: value, is_teams(file) and (file, caller.f_lineno) not in self._listings)
            value = value if key[1] == name else known
        if value is None and not default:
            raise KeyError(name)
        return self._given(key, value, default) if is_kept else default[0] if value is None else value

    def _name(self, name: str) -> str:
        """One read may give the name of another."""
        for trace in self.marks.traces if self.marks else []:
            if isinstance(trace.stand_in, StandIn) and plain(trace.stand_in) in plain(name):
                trace.stand_in.on_test()
                name = plain(name).replace(plain(trace.stand_in), trace.real or "")
        return plain(name)


def quietly(find: Callable[[str], Any]) -> Callable[[str], Any]:
    """With no database, Airflow would log a long traceback for each name."""

    def found(name: str) -> Any:
        logging.disable()
        try:
            return find(name)
        finally:
            logging.disable(logging.NOTSET)

    return found


def env_caller() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and package_of(frame) in PASSING_ON:
        frame = frame.f_back
    return frame
