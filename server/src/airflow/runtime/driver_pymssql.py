"""The driver pymssql."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from typing import Any

from .batches import Batch
from .connection import Login
from .dblib import ERROR_SEVERITY, SYBREAL, SYBTIMES, SYBVARIANT, DbLibrary
from .driver import CONNECTION_LOST, Listener, LoginError, SqlError, readable
from .freetds import LIBRARY_ERRORS, freetds_settings, newer_extra, pymssql_server
from .pymssql_login import pymssql_options
from .results import MAX_ROWS, Row, fine, shortest_real
from .sign_in import kerberos_advice, sign_in_method


class PymssqlDriver:
    def __init__(self, login: Login) -> None:
        try:
            from pymssql import _mssql, get_dbversion
        except ImportError as error:
            raise login.missing("pymssql", error) from None

        options = pymssql_options(login)
        if (extra := newer_extra(login)) and re.search(
            r"v(0|1\.[0-4])\.", get_dbversion()
        ):
            raise login.refusal(
                f"has the extra {extra}, which needs FreeTDS 1.5. This pymssql has "
                f"{get_dbversion()}: upgrade it, or use Microsoft's ODBC driver."
            )
        self._library = DbLibrary(_mssql.__file__)
        # pymssql before 2.2.8 has no such argument.
        intent: dict[str, Any] = {"read_only": True} if options.read_only else {}
        # pymssql has this only for the whole process.
        timeout_before = _mssql.login_timeout
        _mssql.login_timeout = options.login_timeout
        try:
            settings = freetds_settings(login, options.tds_version)
            with settings, self._library.logging_in():
                self._connection = _mssql.connect(
                    server=pymssql_server(login),
                    user=login.user,
                    password=login.password,
                    database=login.database,
                    appname=options.appname,
                    tds_version=options.tds_version,
                    conn_properties="",
                    **intent,
                )
        except _mssql.MSSQLException as error:
            raise self._failure(login, error) from None
        finally:
            _mssql.login_timeout = timeout_before
        # By default pymssql also gives up at a warning, from severity 6.
        self._severity_before = _mssql.min_error_severity
        _mssql.min_error_severity = ERROR_SEVERITY

    def _failure(self, login: Login, error: Exception) -> LoginError:
        said, cause = self._library.login_errors, describe(error)
        number = getattr(error, "number", 0)
        if not self._library.is_visible and number and number not in LIBRARY_ERRORS:
            said = {number: cause}
        if said:
            return login.failure(" ".join(said.values()), said.keys(), False)
        # FreeTDS has one message for every handshake that fails.
        is_vague = "connection failed" in cause
        if is_vague and sign_in_method(login) == "integrated":
            cause += kerberos_advice(login)
        return login.failure(cause, (), is_vague and login.encrypts)

    def altered_at(self, sql: str) -> int | None:
        return sql.index("\0") if "\0" in sql else None

    def send(self, batch: Batch, listener: Listener) -> None:
        from pymssql import _mssql

        errors: list[str] = []

        def on_message(
            state: int, severity: int, _: bytes, proc: bytes, line: int, raw: bytes
        ) -> None:
            text = raw.decode(errors="replace")
            if severity < ERROR_SEVERITY:
                return listener.message(text)
            place = f"line {batch.line + max(line, 1) - 1} of the SQL"
            if proc:
                place = f"line {line} of {proc.decode(errors='replace')}"
            errors.append(f"{text} (severity {severity}, state {state}, {place})")

        connection, total, number = self._connection, None, None
        connection.set_msghandler(on_message)
        try:
            connection.execute_query(batch.text)
            while header := connection.get_header():
                rows = readable(connection.get_iterator(_mssql.ROW_FORMAT_TUPLE))
                names = [column[0] for column in header]
                exact = self._exact(rows, len(names), listener.keeps_all)
                total = listener.result_set(names, exact)
        except _mssql.MSSQLException as error:
            errors, number = errors or [CONNECTION_LOST], getattr(error, "number", None)
        if errors:
            raise SqlError("\n".join(errors), number)
        # pymssql keeps only the count of a batch's last statement.
        if connection.rows_affected not in (-1, total):
            listener.count(connection.rows_affected)

    def _exact(self, rows: Iterator[Row], width: int, keeps_all: bool) -> Iterator[Row]:
        """Mends the rows that are kept, each while it is the library's current one."""
        types = self._library.column_types(width)
        for number, row in enumerate(rows):
            is_kept = keeps_all or number < MAX_ROWS
            yield self._mended(row, types) if row and is_kept else row

    def _mended(self, row: Sequence[object], types: list[int | None]) -> Row:
        mended: list[object] = []
        for at, (value, kind) in enumerate(zip(row, types)):
            is_doubtful = kind is None and isinstance(value, (datetime, time, float))
            # A variant's bytes come without their type.
            if is_doubtful or (kind == SYBVARIANT and value is not None):
                return None
            if kind in SYBTIMES and isinstance(value, (datetime, time)):
                value = fine(value, self._library.seventh_digit(at))
            elif kind == SYBREAL and isinstance(value, float):
                value = shortest_real(value)
            mended.append(value)
        return mended

    def cancel(self) -> None:
        self._connection.cancel()

    def close(self) -> None:
        from pymssql import _mssql

        _mssql.min_error_severity = self._severity_before
        self._connection.close()


def describe(error: Exception) -> str:
    """The distinct lines of a driver's error, without its DB-Lib headings."""
    detail = error.args[0]
    text = detail[1].decode(errors="replace") if isinstance(detail, tuple) else detail
    lines = re.split(r"DB-Lib error message \d+, severity \d+:|\n", text)
    return " ".join(dict.fromkeys(f"{it.rstrip('.')}." for it in lines if it.strip()))
