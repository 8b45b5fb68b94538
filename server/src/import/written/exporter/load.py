"""Runs the DAG's file once, in a process of its own."""

from __future__ import annotations

import contextlib
import datetime
import functools
import importlib
import importlib.machinery
import importlib.util
import os
import pickle
import re
import sys
import tempfile
import time
import traceback
from typing import Any, Callable, NamedTuple

from .describe import Describer, airflows, plugin_macros
from .passwords import masked
from .reads import Key, Marks, MissingError, Read, Reader
from .trace import Mark, texts_in, words_of
from .values import Encoder, plain
from .watch import Watcher, is_teams

MODULE = "unusual_prefix_sqldag"
DRIVERS = ("pymssql", "pyodbc", "mssql_python", "psycopg2", "MySQLdb", "cx_Oracle", "oracledb")
EFFECT = re.compile(
    r"socket\.(connect|getaddrinfo|gethostbyname|sendto)|subprocess\.Popen|shutil\..*"
    r"|os\.(system|exec|posix_spawn|mkdir|remove|rename|rmdir|truncate)"
)
OTHER_MACRO = re.compile(r"\bmacros\b(?!\.(date|time|ds_|uuid|random|json|yaml))[.\[]")


class ExportError(Exception):
    """Its message is for the user."""


class Loaded(NamedTuple):
    described: dict[str, Any]
    reads: dict[Key, Read]
    marks: list[Mark]
    tested: set[Key]
    source_words: set[str]
    modules: list[str]


class Again(NamedTuple):
    """A load after the first."""

    first: Loaded
    scratch: str
    #: These get stand-ins, or with `are_unset` have no value. With none, it is a day later instead.
    probed: set[Key]
    are_unset: bool


def forked(work: Callable[[], Loaded]) -> Loaded:
    """So that each load imports the team's modules anew."""
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            result: object = work()
        except ExportError as error:
            result = error
        except BaseException:  # noqa: BLE001
            result = ExportError(f"The DAG was loaded, but can't be described.\n\n{traceback.format_exc()}")
        try:
            with open(writing, "wb") as stream:
                pickle.dump(result, stream)
            sys.stdout.flush()
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as stream:
        try:
            result = pickle.load(stream)
        except EOFError:
            result = ExportError("Python ended while it was loading the DAG.")
    os.waitpid(child, 0)
    if isinstance(result, Loaded):
        return result
    raise ExportError(str(result))


def load(file: str, again: Again | None = None) -> Loaded:
    watcher = Watcher(file, airflows("BaseOperator", "airflow.models.baseoperator"))
    encoder = Encoder(watcher)
    reader = Reader(file, again.first.reads if again else None)

    @functools.lru_cache(maxsize=None)
    def connection_type(conn_id: str) -> str | None:
        with contextlib.suppress(Exception):
            return (reader.connection_fields(conn_id) or {}).get("conn_type")
        return None

    describer = Describer(encoder, None if again else connection_type)
    if again:
        taken = set(re.findall(r"(?=(\d{3}))", repr(again.first.described)))
        reader.marks = Marks(tempfile.mkdtemp(dir=again.scratch), taken)
        reader.probed, reader.unset = (set(), again.probed) if again.are_unset else (again.probed, set())
        if not again.probed:
            advance_clock()
        forbid_effects([it for it in DRIVERS if it in again.first.modules])
    opened: list[Any] = []
    sys.addaudithook(lambda event, args: opened.append(args[0]) if event == "open" else None)
    reader.install()
    try:
        dags = dags_of(file, watcher)
        for dag in [] if again else dags:
            dag.validate()
    except BaseException as error:  # noqa: BLE001
        raise ExportError(import_error(file, error, reader)) from None
    reads = dict(reader.reads)
    tested = set(reader.marks.tested) if reader.marks else set()
    reader.probed = set()
    described = {
        "dagDefaults": describer.dag_defaults,
        "taskDefaults": describer.task_defaults,
        "dags": [describer.dag(it) for it in dags],
    }
    words, modules = (set(), []) if again else (source_words(opened), list(sys.modules))
    if not again:
        # Plugins are slow to load.
        has_macro = OTHER_MACRO.search(repr(described))
        described["pluginMacros"] = plugin_macros(encoder) if has_macro else {}
    else:
        described["pluginMacros"] = again.first.described["pluginMacros"]
    marks = [
        Mark(
            encoder.encode(it.real),
            encoder.encode(it.stand_in),
            str(it.real),
            "" if isinstance(it.stand_in, (dict, list)) else plain(str(it.stand_in)),
            {k: encoder.encode(v) if k == "default" else v for k, v in it.reference.items()},
            it.is_absent,
        )
        for it in (reader.marks.traces if reader.marks else [])
    ]
    return Loaded(described, reads, marks, tested, words, modules)


def dags_of(file: str, watcher: Watcher) -> list[Any]:
    is_old = sys.modules["airflow"].__version__.startswith("2.")
    home = "airflow.models.dag" if is_old else "airflow.sdk.definitions._internal.contextmanager"
    context = importlib.import_module(home).DagContext
    context.current_autoregister_module_name = MODULE
    loader = importlib.machinery.SourceFileLoader(MODULE, file)
    spec = importlib.util.spec_from_file_location(MODULE, file, loader=loader)
    assert spec
    module = sys.modules[MODULE] = importlib.util.module_from_spec(spec)
    sys.settrace(watcher.on_call)
    try:
        loader.exec_module(module)
    finally:
        sys.settrace(None)
    cls = airflows("DAG", "airflow.models.dag")
    found = [it for it in vars(module).values() if isinstance(it, cls)]
    made = [it for it, _ in context.autoregistered_dags]
    # A set has no order, and the loads must agree on one.
    found += sorted(made, key=lambda it: in_task_order(it, watcher))
    dags = list({id(it): it for it in found}.values())
    for dag in dags:
        dag.fileloc = file
    return dags


def in_task_order(dag: Any, watcher: Watcher) -> tuple[int, str]:
    tasks = {id(it) for it in dag.task_dict.values()}
    return next((n for n, it in enumerate(watcher.tasks) if it in tasks), -1), plain(dag.dag_id)


def import_error(file: str, error: BaseException, reader: Reader) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    shown = [it for it in frames if is_teams(it.filename)]
    lines = [*traceback.format_list(shown), *traceback.format_exception_only(type(error), error)]
    text = masked_values("".join(lines).rstrip(), reader).replace("__main__.MissingError", "KeyError")
    source, name = next((k for k, it in reversed(reader.reads.items()) if it.value is None and k[0] != "env"), ("", ""))
    advice = ""
    if name and (isinstance(error, MissingError) or f"`{name}` isn't defined" in str(error)):
        setting = f"AIRFLOW_{'VAR' if source == 'variable' else 'CONN'}_{name.upper()}"
        why = "which this Airflow doesn't have" if has_database() else "and Airflow's database can't be read here"
        advice = (
            f"It reads the {source} '{name}', {why}. Set {setting} in the environment, "
            "or run the exporter where Airflow runs. Its value is not written."
        )
    elif isinstance(error, ImportError):
        version = sys.modules["airflow"].__version__
        advice = (
            f"This is Airflow {version}, in {sys.executable}. Use the Python that has the "
            "DAG's packages, or add the folder of your own modules to PYTHONPATH."
        )
    return f"{os.path.basename(file)} can't be loaded.\n\n{text}\n\n{advice}".rstrip()


def masked_values(text: str, reader: Reader) -> str:
    """Only in the message: a traceback's paths may well be in the environment."""
    values = {it for read in reader.reads.values() for it in texts_in(read.value) if len(it) > 3}
    lines = text.split("\n")
    for value in sorted(values, key=len, reverse=True):
        lines = [it if it.startswith("  ") else it.replace(value, "***") for it in lines]
    return masked("\n".join(lines), is_sql=False)


def has_database() -> bool:
    with contextlib.suppress(Exception):
        engine = sys.modules["airflow.settings"].engine
        return bool(importlib.import_module("sqlalchemy").inspect(engine).has_table("variable"))
    return False


def source_words(opened: list[Any]) -> set[str]:
    """Those of the team's modules, and of the SQL and the like that they have read."""
    files = {getattr(it, "__dict__", {}).get("__file__") for it in list(sys.modules.values())}
    files.update(str(it) for it in opened if str(it).endswith((".sql", ".md", ".j2", ".yml", ".yaml")))
    words: set[str] = set()
    for file in files:
        if isinstance(file, str) and is_teams(file):
            with contextlib.suppress(OSError), open(file, encoding="utf-8", errors="replace") as stream:
                text = stream.read()
                words |= words_of(text) | words_of(re.sub(r"\\[nrt]", " ", text))
    return words


def advance_clock() -> None:
    day = datetime.timedelta(days=1)
    for module, name in (("pendulum", "now"), ("airflow.utils.timezone", "utcnow")):
        now = vars(sys.modules[module]).get(name) if module in sys.modules else None
        if now:
            setattr(sys.modules[module], name, lambda *a, now=now, **k: now(*a, **k) + day)
    # `date.today` can't be replaced, but it follows the zone.
    zone = os.environ.get("TZ")
    os.environ["TZ"] = "XXX-23:59" if time.gmtime().tm_hour >= 12 else "XXX+23:59"
    time.tzset()
    os.environ.pop("TZ")
    os.environ.update({"TZ": zone} if zone else {})


def forbid_effects(drivers: list[str]) -> None:
    """A stand-in must not be sent as a password, or be written to a file."""

    def refuse(*_: Any, **__: Any) -> None:
        raise PermissionError("Only the first load may connect or write.")

    def audit(event: str, args: tuple[Any, ...]) -> None:
        is_write = (
            event == "open"
            and isinstance(args[0], str)
            and args[0] != os.devnull
            and args[2] & (os.O_WRONLY | os.O_RDWR)
        )
        if is_write or EFFECT.fullmatch(event):
            refuse()

    for name in drivers:
        vars(importlib.import_module(name))["connect"] = refuse
    quiet = os.open(os.devnull, os.O_WRONLY)
    os.dup2(quiet, 1)
    os.dup2(quiet, 2)
    sys.addaudithook(audit)
