"""Runs batches on one connection, and reads every reply."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TYPE_CHECKING

from .batches import Batch
from .results import MAX_ROWS, Cell, Results, ResultSet, cell, rows_in_words, table

if TYPE_CHECKING:
    from airflow.sdk.types import Logger
    from pymssql._mssql import MSSQLConnection

ERROR_SEVERITY = 11
CANCEL_SECONDS = 5

# What the editor's driver sends after login.
SESSION_OPTIONS = """\
set ansi_nulls on
set ansi_null_dflt_on on
set ansi_padding on
set ansi_warnings on
set arithabort on
set concat_null_yields_null on
set datefirst 7
set dateformat mdy
set implicit_transactions off
set language us_english
set numeric_roundabort off
set quoted_identifier on
set textsize 2147483647
set transaction isolation level read committed
set xact_abort off"""


class SqlError(Exception):
    """The task's SQL failed, or could not be sent."""


class Session:
    """Runs one script on a connection, and closes it."""

    def __init__(self, connection: MSSQLConnection, log: Logger) -> None:
        self._connection = connection
        self._log = log
        self._outcome: Future[Results] = Future()
        self._closing = threading.RLock()
        self._cancelled = False
        self._errors: list[str] = []
        self._batch: Batch | None = None
        self._results = Results()

    def run(self, batches: list[Batch]) -> Results:
        # Airflow times out and kills by signal, which Python doesn't see while its main
        # thread waits inside the driver.
        threading.Thread(target=self._work, args=(batches,), daemon=True).start()
        try:
            return self._outcome.result()
        finally:
            self.cancel()

    def cancel(self) -> None:
        if self._cancelled or self._outcome.done():
            return
        self._cancelled = True
        self._log.warning("Cancelling the query")
        # While rows flow, the thread stops by itself, and must not be disturbed.
        if wait([self._outcome], timeout=0.5).done:
            return
        with self._closing, suppress(Exception):
            self._connection.cancel()
        wait([self._outcome], timeout=CANCEL_SECONDS)

    def _work(self, batches: list[Batch]) -> None:
        from pymssql import _mssql

        # By default pymssql also gives up at a warning, from severity 6.
        before, _mssql.min_error_severity = _mssql.min_error_severity, ERROR_SEVERITY
        try:
            try:
                self._run_script(batches)
            finally:
                _mssql.min_error_severity = before
                with self._closing:
                    self._connection.close()
            self._outcome.set_result(self._results)
        except BaseException as error:  # noqa: BLE001
            self._outcome.set_exception(error)

    def _run_script(self, batches: list[Batch]) -> None:
        self._connection.set_msghandler(self._on_message)
        self._send(SESSION_OPTIONS)
        try:
            for self._batch in batches:
                for _ in range(self._batch.repeat):
                    self._send(self._batch.text)
        finally:
            self._batch = None
        # Closing the connection, as after an error, would roll it back as well.
        transactions = self._send("SELECT @@TRANCOUNT")
        if transactions and transactions.rows[0][0]:
            self._send("ROLLBACK TRANSACTION")
            raise SqlError("The task left a transaction open, so it was rolled back.")

    def _send(self, sql: str) -> ResultSet | None:
        """Reads every result of one batch, and returns the last."""
        from pymssql import _mssql

        self._stop_if_cancelled()
        result = None
        try:
            self._connection.execute_query(sql)
            while header := self._connection.get_header():
                result = self._read([column[0] for column in header])
        except _mssql.MSSQLException:
            self._stop_if_cancelled()
            self._errors = self._errors or ["The connection to the server was lost."]
        self._stop_if_cancelled()
        if self._errors:
            raise SqlError("\n".join(self._errors))
        # pymssql keeps only the count of a batch's last statement.
        count = self._connection.rows_affected
        if self._batch and count >= 0 and not (result and result.total == count):
            self._log.info("%s affected", rows_in_words(count))
        return result

    def _read(self, columns: list[str]) -> ResultSet:
        from pymssql import _mssql

        rows: list[list[Cell]] = []
        head: Sequence[object] = ()
        total = 0
        try:
            for row in readable(self._connection.get_iterator(_mssql.ROW_FORMAT_TUPLE)):
                self._stop_if_cancelled()
                total += 1
                if row is not None and total <= MAX_ROWS:
                    rows.append([cell(value) for value in row])
                    head = row if total == 1 else head
        finally:
            result = ResultSet(columns, rows, total, head)
            if self._batch:
                self._results = self._results.adding(result)
                self._log.info("%s", table(result))
        return result

    def _on_message(
        self, state: int, severity: int, _: bytes, proc: bytes, line: int, raw: bytes
    ) -> None:
        text = raw.decode(errors="replace")
        if severity < ERROR_SEVERITY:
            if self._batch:
                self._log.info("%s", text)
            return
        if proc:
            place = f"line {line} of {proc.decode(errors='replace')}"
        else:
            first = self._batch.line if self._batch else 1
            place = f"line {first + max(line, 1) - 1} of the SQL"
        self._errors.append(f"{text} (severity {severity}, state {state}, {place})")

    def _stop_if_cancelled(self) -> None:
        if self._cancelled:
            raise SqlError("The task was cancelled.")


def readable(rows: Iterator[Sequence[object]]) -> Iterator[Sequence[object] | None]:
    """None for a row with half of a character, as LEFT can cut one: pymssql raises."""
    while True:
        try:
            yield next(rows)
        except StopIteration:
            return
        except UnicodeDecodeError:
            yield None
