"""Airflow's connection, read as the editor reads it."""

from __future__ import annotations

import os
import re
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import airflow

from .driver import SqlError

if TYPE_CHECKING or not airflow.__version__.startswith("2."):
    from airflow.sdk import Connection

    get_connection = Connection.get
else:
    from airflow.hooks.base import BaseHook

    get_connection = BaseHook.get_connection

APP_NAME = "SQL DAG"
FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
ENCRYPT = {**FLAGS, "mandatory": True, "optional": False}
# Whether each level of FreeTDS and pymssql insists on TLS.
ENCRYPTION = {"require": True, "request": False, "off": False, "default": False}
# An old server's TLS is better than none, which is the alternative here.
OPTIONAL_TLS = (
    "encryption = request",
    "enable tls v1 = yes",
    "enable tls v1.1 = yes",
    "openssl ciphers = HIGH:!aNULL:-DH:@SECLEVEL=0",
)
HOST = re.compile(
    r"""(?:tcp:\s*)?
    (?P<host>[\w.-]+ | \(local\) | \[[\da-f:.]+\]
        | [\da-f.]*:[\da-f.]*:[\da-f:.]*(%\w+)?)
    (?:\\(?P<instance>[\w$\#-]+))?
    (?:\s*,\s*(?P<port>\d+))?""",
    re.IGNORECASE | re.VERBOSE,
)


class Address(NamedTuple):
    host: str
    instance: str | None
    port: int | None  # Only where there is no instance.

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}\\{self.instance}" if self.instance else f"{host}:{self.port}"


class Login:
    """All that a driver needs of a connection."""

    def __init__(self, conn_id: str, database: str | None) -> None:
        conn = get_connection(conn_id)
        self.conn_id = conn_id
        self.user = conn.login
        self.password = conn.password
        self.database = database or conn.schema or ""
        self.extras: dict[str, Any] = dict(conn.extra_dejson)
        self.uses_odbc = conn.conn_type == "odbc" or bool(self.extra("driver"))
        # A data source of ODBC can hold the address.
        self.address = None
        if conn.host or not (self.uses_odbc and self.extra("dsn")):
            self.address = self._address(conn.host or "", conn.port)

    def __str__(self) -> str:
        return f"{self.address or self.extra('dsn')}/{self.database}".rstrip("/")

    def extra(self, name: str) -> Any:
        found = (it for key, it in self.extras.items() if key.lower() == name.lower())
        return next(found, None)

    @property
    def encrypts(self) -> bool:
        """Whether TLS is a must. If not, it still protects the password if offered."""
        said = {self.flag("encrypt", ENCRYPT), self.flag("encryption", ENCRYPTION)}
        return True in said or False not in said

    @property
    def trusts_certificate(self) -> bool:
        if (said := self.flag("trustServerCertificate")) is not None:
            return said
        # MsSqlHook takes no other spelling, and checks no certificate under this one.
        return not self.uses_odbc and bool(self.flag("encryption", ENCRYPTION))

    def refusal(self, reason: str) -> SqlError:
        return SqlError(f"The connection {self.conn_id} {reason}")

    def failure(self, cause: str, may_be_tls: bool) -> SqlError:
        trusting, optional = "encryption=require", "encryption=request"
        if self.uses_odbc:
            trusting, optional = "TrustServerCertificate=yes", "Encrypt=no"
        if may_be_tls:
            cause += (
                " If the server's certificate is self-signed, add the connection extra "
                f"{trusting}; if it has no TLS, {optional}."
            )
        return SqlError(f"Can't connect to {self}: {cause}")

    def missing(self, package: str, error: ImportError) -> SqlError:
        return self.refusal(
            f"needs the Python package {package} on Airflow's workers: {error}"
        )

    def flag(self, name: str, words: dict[str, bool] = FLAGS) -> bool | None:
        if self.extra(name) is None:
            return None
        if (text := str(self.extra(name)).lower()) not in words:
            choices = "true or false" if "true" in words else "require, request or off"
            raise SqlError(f"The connection extra {name} must be {choices}.")
        return words[text]

    def _address(self, written: str, port: int | None) -> Address:
        """As in Microsoft's clients, a port beats an instance."""
        if not written.strip():
            raise self.refusal("has no host.")
        if not (parts := HOST.fullmatch(written.strip())):
            raise self.refusal("needs its host as host, host,port or host\\instance.")
        if parts["port"] and port and int(parts["port"]) != int(port):
            raise self.refusal("gives two different ports.")
        host = parts["host"].strip("[]")
        host = "localhost" if host.lower() in (".", "(local)") else host
        if parts["instance"] and not (parts["port"] or port):
            return Address(host, parts["instance"], None)
        port = int(parts["port"] or port or 1433)
        if not 0 < port < 65536:
            raise self.refusal("needs a port from 1 to 65535.")
        return Address(host, None, port)


def is_template(database: str | None) -> bool:
    return any(tag in (database or "") for tag in ("{{", "{%", "{#"))


def database_name(rendered: str) -> str:
    """A semicolon could end a value in the connection string of an old FreeTDS."""
    if not rendered.strip() or rendered == "None":
        gives = "no name"
    elif not re.fullmatch(r"[^;\0-\x1f\x7f-\x9f]{1,128}", rendered):
        gives = "text with a semicolon, a control character or over 128 characters"
    else:
        return rendered
    raise SqlError(
        f"The template of 'database' gives {gives}, so there is no database to run in."
    )


@contextmanager
def freetds_settings(login: Login) -> Iterator[None]:
    """FreeTDS checks certificates only when its own file says so."""
    if login.address is None:
        yield
        return
    host, instance, port = login.address
    verify = login.encrypts and not login.trusts_certificate
    authorities = ssl.get_default_verify_paths().cafile or "system"
    settings = [
        f"[{host}]",
        f"host = {host}",
        f"instance = {instance}" if instance else f"port = {port}",
        # Under `off` it would send the password in clear to a server that has TLS.
        *(["encryption = require"] if login.encrypts else OPTIONAL_TLS),
        # FreeTDS would ask for us_english in place of the login's own.
        "language =",
        *([f"ca file = {authorities}"] if verify else []),
    ]
    before = os.environ.get("FREETDSCONF")
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".conf") as file:
        print(*settings, sep="\n", file=file, flush=True)
        os.environ["FREETDSCONF"] = file.name
        try:
            yield
        finally:
            os.environ.pop("FREETDSCONF", None)
            if before is not None:
                os.environ["FREETDSCONF"] = before
