"""Asks the `sqldag` command what a folder's DAG is."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

# Airflow gives a DAG file 30 seconds, and its own message wouldn't name the cause.
DEFAULT_TIMEOUT = 25
PACKAGE = __package__.rpartition(".")[2]
UPDATE = "Install the version of sqldag that generated them, or run `sqldag generate`."


class PipelineError(Exception):
    """The folder gives no DAG, or not the one that a run began with."""


class Command:
    def __init__(self, given: str | Sequence[str] | None, timeout: float | None):
        given = given or os.environ.get("SQLDAG_COMMAND") or "sqldag"
        name, *rest = shlex.split(given) or [""] if isinstance(given, str) else given
        program = shutil.which(name)
        if program is None:
            raise PipelineError(
                f"The command {name!r} was not found, or can't be run. Install sqldag "
                "wherever Airflow parses DAGs, on the workers too, or set "
                "SQLDAG_COMMAND to its path."
            )
        self.words = [os.path.abspath(program), *rest]
        self.timeout = timeout or timeout_of_environment()
        self._deadline = time.monotonic() + self.timeout

    def identity(self) -> list[object]:
        """Changes when it is installed anew. Its answer names its own files too."""
        files = [os.path.realpath(it) for it in self.words if os.path.isfile(it)]
        return [self.words, [(it, os.stat(it).st_mtime_ns) for it in files]]

    def build(self, folder: str, revision: int) -> dict[str, Any]:
        """The answer of `sqldag build`, for operators of that revision."""
        status, output, errors = self._run("build", folder)
        try:
            answer = json.loads(output)
            version, needed = answer["version"], answer["operators"]
        except (ValueError, LookupError, TypeError):
            if "unknown command" in errors:
                problem = f"is too old for the operators beside this DAG. {UPDATE}"
            else:
                said = (errors or output).strip()[-2000:]
                problem = f"ended with status {status} and no DAG:\n{said}"
            raise PipelineError(f"{shlex.join(self.words)} {problem}") from None
        if needed["package"] != PACKAGE or needed["revision"] > revision:
            raise PipelineError(
                f"sqldag {version} needs the operators {needed['package']} in revision "
                f"{needed['revision']}, and those beside this DAG are {PACKAGE} in "
                f"revision {revision}. {UPDATE}"
            )
        return dict(answer)

    def _run(self, *arguments: str) -> tuple[int, str, str]:
        try:
            process = subprocess.Popen(
                [*self.words, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                # So that a wrapper's children can be ended with it.
                start_new_session=True,
            )
        except OSError as error:
            raise PipelineError(f"{self.words[0]} can't be run: {error}") from None
        with process:
            try:
                said = process.communicate(timeout=self._deadline - time.monotonic())
            # Airflow's own timeout is an exception too.
            except BaseException as error:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
                if not isinstance(error, subprocess.TimeoutExpired):
                    raise
                raise PipelineError(
                    f"sqldag gave no DAG within {self.timeout:g} seconds. Raise "
                    "SQLDAG_TIMEOUT and Airflow's dagbag_import_timeout, or generate "
                    "the DAG with `form: dag`."
                ) from None
        return process.returncode, *said


def timeout_of_environment() -> float:
    text = os.environ.get("SQLDAG_TIMEOUT") or str(DEFAULT_TIMEOUT)
    with suppress(ValueError):
        if 0 < float(text) < 1e6:
            return float(text)
    raise PipelineError(f"SQLDAG_TIMEOUT must be a number of seconds, not {text!r}.")
