"""From a connection in the form of Airflow's MsSqlHook to a login by pymssql."""

from __future__ import annotations

import re
from typing import NamedTuple

from .connection import APP_NAME, Login

OURS = ("authentication", "driver", "encrypt", "trustservercertificate")
HONOURED = ("encryption", "login_timeout", "appname", "read_only", "tds_version")
# These shape the hook's own cursors. A session settles them, and its text is Unicode.
SETTLED = (
    "sqlalchemy_scheme",
    "charset",
    "as_dict",
    "arraysize",
    "autocommit",
    "use_datetime2",
)
# Each is taken only where it asks for nothing.
INSTEAD = {
    "timeout": "Give the tasks an execution_timeout.",
    "conn_properties": "Put its SQL in the tasks.",
}


class Options(NamedTuple):
    appname: str
    read_only: bool
    tds_version: str | None
    login_timeout: int


def pymssql_options(login: Login) -> Options:
    refuse_unsupported(login)
    version = str(login.extra("tds_version") or "") or None
    if version not in (None, "7.3", "7.4"):
        raise login.refusal(
            "needs 7.3 or 7.4 for its extra tds_version, or none. Older versions give "
            "dates and times as text, and before 7.1 the password is not encrypted."
        )
    seconds = login.extra("login_timeout")
    if seconds is not None and not re.fullmatch(r"[0-9]{1,6}", str(seconds)):
        raise login.refusal("needs whole seconds for its extra login_timeout.")
    return Options(
        appname=str(login.extra("appname") or APP_NAME),
        read_only=bool(login.flag("read_only")),
        tds_version=version,
        login_timeout=60 if seconds is None else int(seconds),
    )


def refuse_unsupported(login: Login) -> None:
    """Ignoring these would send a client secret as a password, or try Kerberos."""
    method = str(login.extra("authentication") or "sql")
    if method.lower() not in ("sql", "ntlm"):
        raise login.refusal(f"signs in with {method}; pymssql has only sql and ntlm.")
    for key, advice in INSTEAD.items():
        if login.extra(key) not in (None, "", 0, "0", []):
            raise login.refusal(
                f"has the extra {key}, which is not supported. {advice}"
            )
    known = (*OURS, *HONOURED, *SETTLED, *INSTEAD)
    if unknown := [key for key in login.extras if key.lower() not in known]:
        raise login.refusal(
            f"has the extra {', '.join(unknown)}, which pymssql can't honour. It takes "
            f"{', '.join(HONOURED)}; ODBC's keywords need the extra driver."
        )
    if not login.user:
        raise login.refusal("has no login.")
