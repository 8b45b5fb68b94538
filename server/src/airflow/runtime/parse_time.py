"""A DAG that is built from its SQL folder whenever Airflow parses it."""

from __future__ import annotations

import linecache
import os
from collections.abc import Sequence
from typing import Any

from . import build_cache
from .command import Command, PipelineError
from .compat import DAG
from .placement import Placement, placements_of, text_loader
from .run_guard import guard_runs

MOST_TRIES = 3


def dag_from_folder(
    dag_file: str,
    folder: str | os.PathLike[str],
    *,
    command: str | Sequence[str] | None = None,
    timeout: float | None = None,
) -> DAG:
    """The DAG of the pipeline in `folder`, which is from that of `dag_file`.

    Its tasks keep their SQL in memory, where no later change can reach it.
    """
    here = os.path.realpath(os.path.dirname(dag_file))
    root = os.path.normpath(os.path.join(here, folder))
    if not os.path.isdir(root):
        raise PipelineError(
            f"There is no folder {root}. Deploy the pipeline with the DAG file, "
            f"at {os.fspath(folder)} from it."
        )
    built = build(root, Command(command, timeout))
    dag = run_source(built["source"], dag_file, root)
    placement = Placement(text_loader(built["templates"]))
    placements_of(dag).update(dict.fromkeys(dag.task_dict, placement))
    guard_runs(dag, built["fingerprints"])
    return dag


def build(root: str, command: Command) -> dict[str, Any]:
    from . import REVISION

    key = [root, command.identity(), REVISION]
    if cached := build_cache.load(key):
        return cached
    for _ in range(MOST_TRIES):
        built = command.build(root, REVISION)
        # It may have read some files before a deployment, and some after.
        changed = dict(build_cache.changed_inputs(built["inputs"]))
        if changing := [it for it in changed if changed[it] != build_cache.UNREADABLE]:
            continue
        if "refusal" in built:
            raise PipelineError(f"{root} gives no DAG. {built['refusal']}")
        if not changed:
            build_cache.store(key, built)
        return built
    raise PipelineError(
        f"{changing[0]} keeps changing while sqldag reads the pipeline, "
        "or is another file where that command runs."
    )


def run_source(source: str, dag_file: str, root: str) -> DAG:
    name = f"sqldag build {root}"
    # So that a traceback shows its lines.
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    names: dict[str, Any] = {"__file__": dag_file, "__name__": __name__}
    exec(compile(source, name, "exec", dont_inherit=True), names)  # noqa: S102
    dags = {id(it): it for it in names.values() if isinstance(it, DAG)}
    if len(dags) != 1:
        raise PipelineError(
            f"The DAG template of {root} must leave one DAG in a variable, "
            f"and leaves {len(dags)}."
        )
    dag = dags.popitem()[1]
    dag.fileloc = dag_file
    return dag
