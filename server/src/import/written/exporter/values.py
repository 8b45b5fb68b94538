"""Python values as JSON."""

from __future__ import annotations

import contextlib
import datetime
import decimal
import enum
import functools
import inspect
import json
import math
import os
import pathlib
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from .watch import Watcher, is_airflows

DEEPEST = 30


class Slot(NamedTuple):
    """A value of the DAG. It is written only once it is known where it comes from."""

    value: Any
    name: str = ""


class Local(NamedTuple):
    """What only the load with the real values can tell, such as a file's text."""

    value: Any


def dotted(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def plain(text: str) -> str:
    """Without the behaviour of a subclass."""
    return "".join(str.__iter__(text))


def zone_name(zone: Any) -> str:
    name = zone if isinstance(zone, str) else getattr(zone, "key", None)
    return plain(str(name or getattr(zone, "name", zone)))


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True)


class Encoder:
    def __init__(self, watcher: Watcher) -> None:
        self.watcher = watcher

    def slots(self, arguments: Mapping[str, Any]) -> dict[str, Slot]:
        return {plain(str(k)): Slot(self.encode(v), plain(str(k))) for k, v in arguments.items()}

    def path(self, file: str) -> str:
        folder = os.path.dirname(self.watcher.file)
        return os.path.relpath(file, folder).replace(os.sep, "/")

    def encode(self, value: Any, depth: int = 0) -> Any:
        if depth < DEEPEST:
            inner = functools.partial(self.encode, depth=depth + 1)
            for encode in (self._scalar, self._airflows, self._collection, self._made):
                encoded = encode(value, inner)
                if encoded is not NotImplemented:
                    return encoded
        return {"type": "opaque", "class": dotted(type(value))}

    def code(self, value: Any) -> dict[str, Any]:
        if inspect.ismodule(value):
            return {"type": "import", "path": value.__name__}
        name = getattr(value, "__qualname__", "")
        owner = getattr(value, "__self__", None)
        module = getattr(owner if inspect.isclass(owner) else value, "__module__", "")
        found: Any = sys.modules.get(module)
        file = getattr(found, "__file__", None) or self.watcher.file
        is_own = getattr(found, "__file__", None) == self.watcher.file
        for part in name.split("."):
            found = getattr(found, part, None)
        if found == value and not is_own:
            return {"type": "import", "path": f"{module}.{name}"}
        code = getattr(inspect.unwrap(value), "__code__", None)
        line = code.co_firstlineno if code else first_line(value)
        return {
            "type": "local",
            "name": name.rpartition(".")[2],
            "file": self.path(code.co_filename if code else file),
            **({"line": line} if line else {}),
        }

    def _scalar(self, value: Any, inner: Any) -> Any:
        if isinstance(value, enum.Enum):
            if is_airflows(type(value)) and isinstance(value, str):
                return value.value
            cls = dotted(type(value))
            return {"type": "enum", "class": cls, "name": str(value.name), "value": inner(value.value)}
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, str):
            return plain(value)
        if isinstance(value, int):
            is_exact = abs(value) < 2**53
            return int(value) if is_exact else {"type": "number", "kind": "int", "text": str(value)}
        if isinstance(value, float):
            if math.isfinite(value) and not value.is_integer():
                return float(value)
            return {"type": "number", "kind": "float", "text": repr(float(value))}
        if isinstance(value, decimal.Decimal):
            return {"type": "number", "kind": "decimal", "text": str(value)}
        if isinstance(value, datetime.timedelta):
            return {"type": "timedelta", "seconds": value.total_seconds()}
        if isinstance(value, datetime.datetime):
            zone = {"zone": zone_name(value.tzinfo)} if value.tzinfo else {}
            return {"type": "datetime", "iso": value.isoformat(), **zone}
        if isinstance(value, (datetime.date, datetime.time)):
            kind = "date" if isinstance(value, datetime.date) else "time"
            return {"type": kind, "iso": value.isoformat()}
        return NotImplemented

    def _airflows(self, value: Any, inner: Any) -> Any:
        """By name, since each of these has had several homes."""
        kinds = {it.__name__ for it in type(value).__mro__ if is_airflows(it)}
        if "PlainXComArg" in kinds:
            task = plain(value.operator.task_id)
            return {"type": "output", "task": task, "key": plain(value.key)}
        if kinds & {"Dataset", "Asset"}:
            usual = {"name": value.uri, "group": type(value).__name__.lower()}
            names = ("name", "group", "extra", "watchers")
            given = {name: getattr(value, name, None) for name in names}
            args = {k: inner(v) for k, v in given.items() if v and inner(v) != inner(usual.get(k))}
            return {"type": "asset", "uri": inner(value.uri), "args": args}
        if kinds & {"DatasetAll", "AssetAll", "DatasetAny", "AssetAny"}:
            needs = "all" if kinds & {"DatasetAll", "AssetAll"} else "any"
            return assets(needs, [inner(it) for it in value.objects])
        return NotImplemented

    def _collection(self, value: Any, inner: Any) -> Any:
        if self.watcher.call_of(value):
            return NotImplemented  # Such as docker's Mount, which is a dict.
        if isinstance(value, Mapping):
            return {"type": "dict", "items": [[inner(k), inner(v)] for k, v in value.items()]}
        if isinstance(value, list):
            return [inner(it) for it in value]
        if isinstance(value, tuple):
            return {"type": "tuple", "items": [inner(it) for it in value]}
        if isinstance(value, (set, frozenset)):
            return {"type": "set", "items": [inner(it) for it in in_order(value)]}
        return NotImplemented

    def _made(self, value: Any, inner: Any) -> Any:
        owner = getattr(value, "__self__", None) if inspect.isroutine(value) else None
        is_bound = not (owner is None or inspect.isclass(owner) or inspect.ismodule(owner))
        if inspect.isclass(value) or inspect.ismodule(value) or inspect.isroutine(value):
            return NotImplemented if is_bound else self.code(value)
        cls: type = type(value)
        call = self.watcher.call_of(value)
        if isinstance(value, functools.partial):
            call = [value.func, *value.args], value.keywords
        elif isinstance(value, pathlib.PurePath):
            cls, call = pathlib.Path, ([str(value)], {})
        if not call:
            return NotImplemented
        return {
            "type": "object",
            "class": self.code(cls),
            "positional": [inner(it) for it in call[0]],
            "args": {name: inner(it) for name, it in call[1].items()},
        }


def assets(needs: str, items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else {"type": "assets", "needs": needs, "items": items}


def in_order(items: Any) -> list[Any]:
    """A stand-in takes the place of its real value."""
    return sorted(items, key=lambda it: str(getattr(it, "real_text", it)))


@functools.lru_cache(maxsize=None)
def first_line(cls: Any) -> int | None:
    with contextlib.suppress(OSError, TypeError, SyntaxError):
        return inspect.getsourcelines(cls)[1]
    return None
