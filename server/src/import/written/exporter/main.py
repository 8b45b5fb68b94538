"""The command."""

from __future__ import annotations

import argparse
import functools
import importlib
import json
import os
import pathlib
import signal
import sys
import tempfile
from typing import Any

from .describe import airflows
from .load import ExportError, forked, load
from .passwords import masked
from .probe import Prober
from .trace import slots_in

VERSION = 1
LOG_FOLDERS = (
    "LOGGING__BASE_LOG_FOLDER",
    "LOGGING__DAG_PROCESSOR_MANAGER_LOG_LOCATION",
    "LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY",
    "SCHEDULER__CHILD_PROCESS_LOG_DIRECTORY",
)


def main() -> int:
    parser = argparse.ArgumentParser(description="Writes an Airflow DAG as JSON.")
    parser.add_argument("file", help="the DAG's Python file")
    file = os.path.abspath(parser.parse_args().file)
    sys.dont_write_bytecode = True
    if not getattr(sys.flags, "safe_path", sys.flags.isolated):
        del sys.path[0]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    # What the DAG and Airflow print must not get into the JSON.
    with open(os.dup(1), "w", encoding="ascii") as out, tempfile.TemporaryDirectory() as scratch:
        os.dup2(2, 1)
        try:
            result = export(file, scratch)
        except ExportError as error:
            result = {"error": str(error)}
            print(f"error: {error}", file=sys.stderr)
        print(json.dumps({"sqldagExport": VERSION, **result}, indent=1), file=out)
    return int("error" in result)


def export(file: str, scratch: str) -> dict[str, Any]:
    if not os.path.isfile(file):
        raise ExportError(f"There is no file {file}.")
    version = start_airflow(pathlib.Path(file), scratch)
    first = forked(functools.partial(load, file))
    if not first.described["dags"]:
        raise ExportError(f"{os.path.basename(file)} makes no DAG.")
    findings = Prober(file, first, scratch).findings()
    written = findings.written(first.described)
    for dag, real in zip(written["dags"], first.described["dags"]):
        name_files(dag, real)
    reads = [
        {
            "source": key[0],
            "name": key[1],
            **({"line": read.line} if read.line else {}),
            **({"steers": True} if key in findings.steering or key not in findings.used else {}),
        }
        for key, read in first.reads.items()
        if read.by_team or key in findings.used
    ]
    dags = pathlib.Path(sys.modules["airflow.settings"].DAGS_FOLDER)
    place = {"dagsFolder": os.path.relpath(dags, os.path.dirname(file))} if dags in pathlib.Path(file).parents else {}
    return {"airflow": version, "file": os.path.basename(file), **place, "reads": reads, **written}


def name_files(dag: dict[str, Any], real: dict[str, Any]) -> None:
    """A file is listed under its name as that is written, which may be a reference."""
    names: dict[str, dict[str, Any]] = {}
    for task, real_task in zip(dag["tasks"], real["tasks"]):
        scripts = task.get("sql", {}).get("scripts", [])
        for script, (_, slot) in zip(scripts, slots_in(real_task.get("sql"))):
            if script.pop("isFile"):
                script["file"] = script.pop("text")
                names.setdefault(slot.value, {})[json.dumps(script["file"])] = script["file"]
    files = []
    for file in dag["files"]:
        text = masked(file["text"], is_sql=file["name"].lower().endswith(".sql"))
        flag = {"masked": True} if text != file["text"] else {}
        for name in names.get(file["name"], {"": file["name"]}).values():
            files.append({**file, "name": name, "text": text, **flag})
    dag["files"] = files


def start_airflow(file: pathlib.Path, scratch: str) -> str:
    if not hasattr(os, "fork"):
        raise ExportError("Airflow doesn't run on Windows. Run the exporter in WSL or in Airflow's container.")
    os.environ.update({f"AIRFLOW__{it}": os.path.join(scratch, it) for it in LOG_FOLDERS})
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    try:
        version = str(getattr(importlib.import_module("airflow"), "__version__", ""))
    except Exception as error:  # noqa: BLE001
        if not (isinstance(error, ImportError) and error.name == "airflow"):
            raise ExportError(f"Airflow can't start in {sys.executable}: {error!r}") from None
        version = ""
    if not version:
        raise ExportError(
            f"{sys.executable} has no Airflow. Name the Python of your Airflow, or run the "
            "script of `sqldag exporter` where Airflow is, and use its JSON."
        )
    if tuple(map(int, version.split(".")[:2])) < (2, 7):
        raise ExportError(f"This is Airflow {version}, and 2.7 or later is needed.")
    settings: Any = importlib.import_module("airflow.settings")
    add_folders(file, settings)
    protect_database(settings.engine)
    # Once, and not in each load.
    airflows("DAG", "airflow.models.dag")
    importlib.import_module("airflow.models.variable")
    return version


def add_folders(file: pathlib.Path, settings: Any) -> None:
    """Outside its Airflow, a repository is taken to have the usual layout."""
    dags = pathlib.Path(settings.DAGS_FOLDER)
    folders = [dags]
    if dags not in file.parents:
        dags = next((it for it in file.parents if it.name == "dags"), file.parent)
        plugins = dags.parent / "plugins"
        folders = [dags, *([dags.parent, plugins, dags.parent / "config"] if dags.name == "dags" else [])]
        if plugins in folders and not os.path.isdir(settings.PLUGINS_FOLDER):
            settings.PLUGINS_FOLDER = str(plugins)
    elif dags.name == "dags":
        folders.append(dags.parent)
    sys.path += [str(it) for it in folders]


def protect_database(engine: Any) -> None:
    def read_only(dialect: Any, record: Any, args: list[Any], options: dict[str, Any]) -> None:
        if dialect.name == "sqlite" and not options.get("uri"):
            args[0] = f"{pathlib.Path(args[0]).absolute().as_uri()}?mode=ro"
            options["uri"] = True

    if engine:
        event = importlib.import_module("sqlalchemy.event")
        event.listen(engine, "do_connect", read_only)
        event.listen(engine, "commit", lambda it: it.connection.rollback())


if __name__ == "__main__":
    sys.exit(main())
