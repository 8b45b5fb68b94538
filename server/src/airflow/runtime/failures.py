"""`failure_threshold`: that many failures in a row become skips."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .compat import AirflowSkipException, BaseOperator, Variable
from .edges import QuickEdges
from .placement import Placed

LONGEST_KEY = 250
# By name, since Airflow's versions keep them in different places or lack them.
NOT_FAILURES = {
    "AirflowRescheduleException",
    "AirflowSkipException",
    "DagRunTriggerException",
}


class TolerantOperator(Placed, QuickEdges, BaseOperator):
    """Counts failures in the variable `sqldag_failures:<dag_id>:<task_id>`."""

    def __init__(
        self,
        *,
        failure_threshold: int = 0,
        email: str | list[str] | None = None,
        **kwargs: Any,
    ) -> None:
        # Airflow 3 still sends to `email`, but warns at each parse if it is passed.
        super().__init__(email=None, **kwargs)
        self.email = email
        self.failure_threshold = failure_threshold
        self._was_killed = False

    def on_kill(self) -> None:
        self._was_killed = True
        super().on_kill()

    @contextmanager
    def counting_failures(self) -> Iterator[None]:
        if not self.failure_threshold:
            yield
            return
        key = f"sqldag_failures:{self.dag_id}:{self.task_id}"
        if len(key) > LONGEST_KEY:
            key = f"sqldag_failures:{hashlib.sha256(key.encode()).hexdigest()}"
        before = int(Variable.get(key, 0))

        def record(count: int) -> None:
            if count != before:
                Variable.set(key, str(count))

        try:
            yield
        except BaseException as error:
            kinds = {kind.__name__ for kind in type(error).__mro__}
            timed_out = "AirflowTaskTimeout" in kinds
            # So a branch ends on Airflow 3.
            if "DownstreamTasksSkipped" in kinds:
                record(0)
                raise
            failed = timed_out or (
                isinstance(error, Exception) and not self._was_killed
            )
            if not failed or kinds & NOT_FAILURES:
                raise
            record(before + 1)
            if before >= self.failure_threshold:
                raise
            # Airflow does this only for a timeout that reaches it.
            if timed_out:
                self.on_kill()
            self.log.exception("The task failed")
            raise AirflowSkipException(
                f"Failure {before + 1} of the {self.failure_threshold} "
                "that failure_threshold allows"
            ) from error
        record(0)
