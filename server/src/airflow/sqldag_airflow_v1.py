"""The operator of the DAGs that `sqldag generate` writes, for Airflow 2.7 through 3.x.

It needs pymssql. Airflow's own SQL operator doesn't know GO, logs no PRINT, and can
lose an error that follows a result set.
"""

from __future__ import annotations

import math
import os
import re
import ssl
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import UUID

import airflow
import jinja2

if TYPE_CHECKING or not airflow.__version__.startswith("2."):
    from airflow.sdk import DAG, BaseOperator, Connection, Param, TaskGroup

    get_connection = Connection.get
else:
    from airflow import DAG
    from airflow.hooks.base import BaseHook
    from airflow.models.baseoperator import BaseOperator
    from airflow.models.param import Param
    from airflow.utils.task_group import TaskGroup

    get_connection = BaseHook.get_connection

if TYPE_CHECKING or hasattr(getattr(airflow, "sdk", None), "CronDataIntervalTimetable"):
    from airflow.sdk import CronDataIntervalTimetable
else:
    from airflow.timetables.interval import CronDataIntervalTimetable

if TYPE_CHECKING:
    from airflow.sdk import Context
    from airflow.sdk.types import Logger
    from pymssql._mssql import MSSQLConnection

# A DAG imports Airflow's names from here, since their place depends on its version.
__all__ = ["DAG", "CronDataIntervalTimetable", "Param", "SqlOperator", "TaskGroup"]

MAX_ROWS = 50
ERROR_SEVERITY = 11
CANCEL_SECONDS = 5
BROKEN_TEXT = "a row with broken Unicode could not be read"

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


class SqlOperator(BaseOperator):
    """Renders `file` from the folder `<dag_id>_sql` and runs it on SQL Server.

    Its XCom is the first 50 rows of the last result set. With `whole_xcom` it fails if
    there are more, so that a task which pulls them never works on a part.
    """

    template_fields: Sequence[str] = ("sql",)
    template_fields_renderers = {"sql": "sql"}  # noqa: RUF012
    ui_color = "#cdaaed"

    def __init__(
        self,
        *,
        file: str,
        conn_id: str = "mssql_default",
        database: str | None = None,
        whole_xcom: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.file = file
        self.conn_id = conn_id
        self.database = database
        self.whole_xcom = whole_xcom
        self.sql = file
        self._session: Session | None = None

    def render_template_fields(
        self, context: Context, jinja_env: jinja2.Environment | None = None
    ) -> None:
        folder = Path(self.dag.fileloc).parent / f"{self.dag_id}_sql"
        loader = jinja2.FileSystemLoader(folder)
        env = (jinja_env or self.get_template_env()).overlay(loader=loader)
        env.filters = {**env.filters, "sql": sql_literal, "ident": identifier}
        # With no `template_ext`, Airflow never takes this text for a path.
        source, _, _ = loader.get_source(env, self.file)
        self.sql = self.render_template(source, context, env)

    def execute(self, context: Context) -> list[dict[str, Cell]] | None:
        self.log.info("SQL of %s:\n%s", self.file, self.sql)
        connection = connect(get_connection(self.conn_id), self.database, self.log)
        self._session = Session(connection, self.log)
        result = self._session.run(split_batches(self.sql))
        if result is None:
            return None
        if self.whole_xcom and result.total > MAX_ROWS:
            raise SqlError(
                f"Another task pulls this task's XCom, which holds up to {MAX_ROWS} "
                f"rows, but its last result set has {result.total}."
            )
        if self.whole_xcom and result.total > len(result.rows):
            raise SqlError(f"Another task pulls this task's XCom, but {BROKEN_TEXT}.")
        keys = xcom_keys(result.columns)
        return [dict(zip(keys, row)) for row in result.rows]

    def on_kill(self) -> None:
        if self._session:
            self._session.cancel()


# Template filters


def sql_literal(value: object) -> str:
    raise NotImplementedError


def identifier(value: object) -> str:
    raise NotImplementedError


# Batches

REGION = re.compile(r"""'[^']*'?|"[^"]*"?|\[(?:[^\]]+|\]\])*\]?|--[^\r\n]*|/\*""")
COMMENT_MARK = re.compile(r"/\*|\*/")
GO_LINE = re.compile(
    r"[ \t]*[Gg][Oo](?:[ \t]+(0*[1-9][0-9]*))?[ \t\r]*(?:\0[ \t\r\0]*)?"
)


class Batch(NamedTuple):
    text: str
    line: int  # The line of the script that the server calls line 1.
    repeat: int


def split_batches(sql: str) -> list[Batch]:
    """Splits at each line that holds only GO, an optional count and comments."""
    batches = []
    start, offset, line = 0, 0, 1
    for number, code in enumerate(masked(sql).split("\n"), start=1):
        if go := GO_LINE.fullmatch(code):
            batches.append(Batch(sql[start:offset], line, int(go[1] or 1)))
            start, line = offset + len(code) + 1, number + 1
        offset += len(code) + 1
    batches.append(Batch(sql[start:], line, 1))
    return [batch for batch in batches if batch.text.strip(" \t\r\n")]


def masked(sql: str) -> str:
    """The same lines, with one-line comments as NULs, and other quoted text as `#`."""
    parts, offset = [], 0
    while region := REGION.search(sql, offset):
        end = comment_end(sql, region.start()) if region[0] == "/*" else region.end()
        text = sql[region.start() : end]
        may_follow_go = end is not None and text[0] in "-/" and "\n" not in text
        parts.append(sql[offset : region.start()])
        parts.append(re.sub(r"[^\n]", "\0" if may_follow_go else "#", text))
        offset = region.start() + len(text)
    return "".join(parts) + sql[offset:]


def comment_end(sql: str, start: int) -> int | None:
    depth = 0
    for mark in COMMENT_MARK.finditer(sql, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    return None


# Results

if TYPE_CHECKING:
    Cell = str | int | None


class ResultSet(NamedTuple):
    columns: list[str]
    rows: list[list[Cell]]  # The first MAX_ROWS.
    total: int


def cell(value: object) -> Cell:
    """The value as JSON holds it without loss."""
    if value is None or isinstance(value, (int, str)):
        return value
    if isinstance(value, datetime):
        text = value.isoformat(" ", "microseconds")
        return f"{text[:26]} {text[26:]}".rstrip()
    if isinstance(value, time):
        return value.isoformat("microseconds")
    if isinstance(value, bytes):
        return f"0x{value.hex().upper()}"
    if isinstance(value, float):
        shortest = Decimal(repr(value)).normalize()
        return format(shortest, "f" if -7 < shortest.adjusted() < 21 else "e")
    if isinstance(value, Decimal):
        return format(value, "f")
    return str(value).upper() if isinstance(value, UUID) else str(value)


def xcom_keys(columns: list[str]) -> list[str]:
    keys: list[str] = []
    for position, name in enumerate(columns, start=1):
        key = name if name and name not in keys else f"column_{position}"
        while key in keys or (key != name and key in columns):
            key += "_"
        keys.append(key)
    return keys


def table(result: ResultSet) -> str:
    def shown(value: Cell) -> str:
        if value is None:
            return "NULL"
        text = str(int(value) if isinstance(value, bool) else value)
        return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)

    grid = [[shown(name) for name in result.columns]]
    grid += [[shown(value) for value in row] for row in result.rows]
    widths = [min(max(map(len, column)), 80) for column in zip(*grid)]
    lines = [" | ".join(map(str.ljust, row, widths)).rstrip() for row in grid]
    lines.insert(1, "-+-".join("-" * width for width in widths))
    cut = f", the first {MAX_ROWS} shown" if result.total > MAX_ROWS else ""
    if len(result.rows) < min(result.total, MAX_ROWS):
        cut += f"; {BROKEN_TEXT}"
    return "\n".join([f"Result set ({rows_in_words(result.total)}{cut}):", *lines])


def rows_in_words(count: int) -> str:
    return "1 row" if count == 1 else f"{count} rows"


# The server


def connect(conn: Connection, database: str | None, log: Logger) -> MSSQLConnection:
    from pymssql import _mssql

    extras = {key.lower(): value for key, value in conn.extra_dejson.items()}
    encrypt = flag(extras, "encrypt", default=True)
    verify = encrypt and not flag(extras, "trustServerCertificate", default=False)
    host, instance, port = address(conn)
    database = database or conn.schema or ""
    endpoint = f"{host}\\{instance}" if instance else f"{host}:{port}"
    server = f"{endpoint}/{database}".rstrip("/")
    log.info("Connecting to %s with the connection %s", server, conn.conn_id)
    try:
        with tls_settings(host, encrypt, verify):
            return _mssql.connect(
                server=endpoint,
                user=conn.login,
                password=conn.password,
                database=database,
                appname="SQL DAG",
                conn_properties="",
            )
    except _mssql.MSSQLException as error:
        cause = describe(error)
        # FreeTDS has one message for every handshake that fails.
        if encrypt and "connection failed" in cause and "Login failed" not in cause:
            cause += (
                " If the server's certificate is self-signed, add the connection extra "
                "trustServerCertificate=true; if it has no TLS, encrypt=false."
            )
        raise SqlError(f"Can't connect to {server}: {cause}") from None


def address(conn: Connection) -> tuple[str, str, str]:
    """Host, instance and port. As in Microsoft's clients, a port beats an instance."""
    name, _, port = re.sub("(?i)^tcp:", "", conn.host or "").partition(",")
    host, _, instance = name.strip().partition("\\")
    if not host:
        raise SqlError(f"The connection {conn.conn_id} has no host.")
    host = "localhost" if host in (".", "(local)") else host
    port = port.strip() or str(conn.port or "")
    return host, "" if port else instance, port or "1433"


def flag(extras: Mapping[str, object], name: str, default: bool) -> bool:
    text = str(extras.get(name.lower(), default)).lower()
    if text not in ("true", "yes", "1", "false", "no", "0"):
        raise SqlError(f"The connection extra {name} must be true or false.")
    return text in ("true", "yes", "1")


@contextmanager
def tls_settings(host: str, encrypt: bool, verify: bool) -> Iterator[None]:
    """FreeTDS, inside pymssql, checks certificates only when its own file says so."""
    authorities = ssl.get_default_verify_paths().cafile or "system"
    settings = [
        f"[{host}]",
        f"host = {host}",
        f"encryption = {'require' if encrypt else 'off'}",
        *([f"ca file = {authorities}"] if verify else []),
    ]
    before = os.environ.get("FREETDSCONF")
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".conf") as file:
        print(*settings, sep="\n", file=file, flush=True)
        os.environ["FREETDSCONF"] = file.name
        try:
            yield
        finally:
            del os.environ["FREETDSCONF"]
            if before is not None:
                os.environ["FREETDSCONF"] = before


def describe(error: Exception) -> str:
    """The distinct lines of a driver's error, without its DB-Lib headings."""
    detail = error.args[0]
    text = detail[1].decode(errors="replace") if isinstance(detail, tuple) else detail
    lines = re.split(r"DB-Lib error message \d+, severity \d+:|\n", text)
    return " ".join(dict.fromkeys(f"{it.rstrip('.')}." for it in lines if it.strip()))


def readable(rows: Iterator[Sequence[object]]) -> Iterator[Sequence[object] | None]:
    """None for a row with half of a character, as LEFT can cut one: pymssql raises."""
    while True:
        try:
            yield next(rows)
        except StopIteration:
            return
        except UnicodeDecodeError:
            yield None


class Session:
    """Runs one script on a connection, and closes it."""

    def __init__(self, connection: MSSQLConnection, log: Logger) -> None:
        self._connection = connection
        self._log = log
        self._outcome: Future[ResultSet | None] = Future()
        self._closing = threading.RLock()
        self._cancelled = False
        self._errors: list[str] = []
        self._batch: Batch | None = None

    def run(self, batches: list[Batch]) -> ResultSet | None:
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
                result = self._run_script(batches)
            finally:
                _mssql.min_error_severity = before
                with self._closing:
                    self._connection.close()
            self._outcome.set_result(result)
        except BaseException as error:  # noqa: BLE001
            self._outcome.set_exception(error)

    def _run_script(self, batches: list[Batch]) -> ResultSet | None:
        self._connection.set_msghandler(self._on_message)
        self._send(SESSION_OPTIONS)
        result = None
        try:
            for self._batch in batches:
                for _ in range(self._batch.repeat):
                    result = self._send(self._batch.text) or result
        finally:
            self._batch = None
        # Closing the connection, as after an error, would roll it back as well.
        transactions = self._send("SELECT @@TRANCOUNT")
        if transactions and transactions.rows[0][0]:
            self._send("ROLLBACK TRANSACTION")
            raise SqlError("The task left a transaction open, so it was rolled back.")
        return result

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
        total = 0
        try:
            for row in readable(self._connection.get_iterator(_mssql.ROW_FORMAT_TUPLE)):
                self._stop_if_cancelled()
                total += 1
                if row is not None and total <= MAX_ROWS:
                    rows.append([cell(value) for value in row])
        finally:
            result = ResultSet(columns, rows, total)
            if self._batch:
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
