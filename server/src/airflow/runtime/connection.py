"""From Airflow's connection to a login on the server."""

from __future__ import annotations

import os
import re
import ssl
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import airflow

from .session import SqlError

if TYPE_CHECKING or not airflow.__version__.startswith("2."):
    from airflow.sdk import Connection

    get_connection = Connection.get
else:
    from airflow.hooks.base import BaseHook

    get_connection = BaseHook.get_connection

if TYPE_CHECKING:
    from airflow.sdk.types import Logger
    from pymssql._mssql import MSSQLConnection


def connect(conn_id: str, database: str | None, log: Logger) -> MSSQLConnection:
    from pymssql import _mssql

    conn = get_connection(conn_id)
    extras = {key.lower(): value for key, value in conn.extra_dejson.items()}
    refuse_unsupported(conn, extras)
    encrypt = flag(extras, "encrypt", default=True)
    verify = encrypt and not flag(extras, "trustServerCertificate", default=False)
    host, instance, port = address(conn)
    database = database or conn.schema or ""
    endpoint = f"{host}\\{instance}" if instance else f"{host}:{port}"
    server = f"{endpoint}/{database}".rstrip("/")
    log.info("Connecting to %s with the connection %s", server, conn_id)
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


def refuse_unsupported(conn: Connection, extras: Mapping[str, object]) -> None:
    """Ignoring these would send a client secret as a password, or try Kerberos."""
    name = f"The connection {conn.conn_id}"
    method = str(extras.get("authentication", "sql"))
    if method.lower() not in ("sql", "ntlm"):
        raise SqlError(f"{name} signs in with {method}; pymssql has only sql and ntlm.")
    known = ("authentication", "encrypt", "trustservercertificate")
    if unknown := [key for key in conn.extra_dejson if key.lower() not in known]:
        raise SqlError(
            f"{name} has the extra {', '.join(unknown)}, which SQL DAG can't honour. "
            "It takes encrypt, trustServerCertificate and authentication."
        )
    if not conn.login:
        raise SqlError(f"{name} has no login.")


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
