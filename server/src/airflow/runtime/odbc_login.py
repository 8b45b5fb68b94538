"""From a connection in the form of Airflow's OdbcHook to a login by pyodbc."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from .certificates import only_ca_file
from .connection import APP_NAME, ENCRYPT, Login
from .data_source import source_setting
from .entra import token_attribute
from .freetds import freetds_settings
from .pymssql_login import pymssql_options
from .sign_in import BY_DRIVER, ENTRA, sign_in_method

if TYPE_CHECKING:
    import pyodbc

# What OdbcHook keeps for itself, and the arguments of pyodbc that a session settles.
NOT_KEYWORDS = ("connect_kwargs", "sqlalchemy_scheme", "placeholder", "driver", "dsn")
NOT_OPTIONS = ("autocommit", "ansi")
# Extras that the operators carry out themselves.
OURS = ("tenantid", "cafile", "commandtimeout")
OPTIONS = ("timeout", "readonly", "encoding", "attrs_before")
SQL_ATTR_AUTOCOMMIT = 102
MICROSOFT_DRIVER = re.compile(r"ODBC Driver (\d+)(\.\d+)? for SQL Server")
ENTRA_DRIVER = (
    "signs in with Microsoft Entra, which needs Microsoft's ODBC Driver 18 for SQL "
    "Server (the package msodbcsql18) on Airflow's workers."
)


def odbc_driver(login: Login) -> str:
    """The name or path of the driver, which for a data source is its own."""
    import pyodbc
    from airflow.configuration import conf

    installed = pyodbc.drivers()
    named = str(login.extra("driver") or "").strip().strip("{}").strip()
    dsn = str(login.extra("dsn") or "").strip()
    if dsn and not named:
        sources = {name.lower(): it for name, it in pyodbc.dataSources().items()}
        if dsn.lower() not in sources:
            raise login.refusal(
                f"names the data source {dsn}, which ODBC doesn't have."
            )
        return sources[dsn.lower()]
    known = f"The installed drivers are: {', '.join(installed) or 'none'}."
    if not named:
        found = filter(None, map(MICROSOFT_DRIVER.fullmatch, installed))
        if newest := max(found, key=lambda it: int(it[1]), default=None):
            return newest[0]
        if sign_in_method(login) in (*ENTRA, BY_DRIVER):
            raise login.refusal(f"{ENTRA_DRIVER} {known}")
        raise login.refusal(f"needs the extra driver or dsn. {known}")
    # Any other name is loaded as a library: who can edit a connection could run code.
    if named.lower() not in map(str.lower, installed) and not conf.getboolean(
        "providers.odbc", "allow_driver_in_extra", fallback=False
    ):
        raise login.refusal(
            f"names the driver {named}, which isn't installed. {known} A path needs "
            "Airflow's setting [providers.odbc] allow_driver_in_extra."
        )
    return named


def odbc_connect(login: Login, driver: str, is_freetds: bool) -> pyodbc.Connection:
    import pyodbc

    keywords, options = odbc_keywords(login, driver, is_freetds), odbc_options(login)
    if (method := sign_in_method(login)) in ENTRA:
        token = token_attribute(login, method)
        options["attrs_before"] = {**(options.get("attrs_before") or {}), **token}
    # Closing must end the session, and roll back what it left open.
    pyodbc.pooling = False

    def connect(brace: str, ending: str = "") -> pyodbc.Connection:
        text = "".join(f"{key}={braced(it, brace)};" for key, it in keywords.items())
        return pyodbc.connect(text + ending, autocommit=True, **options)

    if not is_freetds:
        with only_ca_file(login):
            return connect("}}")
    with freetds_settings(login, tds_version(login, keywords)):
        # FreeTDS before 1.4 doesn't double a brace, and ends a value at `};`. Later
        # versions refuse this ending before they connect.
        if not any("};" in it for it in keywords.values()):
            try:
                return connect("}", "X={}x};")
            except pyodbc.Error as error:
                if "Syntax error in connection string" not in str(error):
                    raise
        return connect("}}")


def odbc_keywords(login: Login, driver: str, is_freetds: bool) -> dict[str, str]:
    """Of a keyword given twice the first counts, so no extra replaces a field."""
    given: list[tuple[str, object]] = [("driver", driver)]
    if dsn := str(login.extra("dsn") or "").strip():
        given = [*(given if login.extra("driver") else []), ("dsn", dsn)]
    if address := login.address:
        # Microsoft's driver ignores the keyword Port, which OdbcHook uses.
        tail = f"\\{address.instance}" if address.instance else f",{address.port}"
        server = ("server", address.host + tail)
        given.append(("servername", address.host) if is_freetds else server)
    fields = {"database": login.database, "uid": login.user, "pwd": login.password}
    given += [(key, it) for key, it in fields.items() if it]
    given += extra_keywords(login)
    given.append(("app", APP_NAME))
    if is_freetds and dsn:
        # It would ask for us_english in place of the login's own.
        given.append(("language", ""))
    if not dsn:
        given.append(("encrypt", True))
    elif is_freetds and login.setting("encrypt") is not None:
        given.append(("encryption", "require" if login.encrypts else "request"))

    keywords: dict[str, str] = {}
    for key, value in given:
        keywords.setdefault(odbc_keyword(login, key), odbc_value(key, value))
    # Under MARS no transaction outlasts its batch, and a session has only one cursor.
    keywords.pop("mars_connection", None)
    # Microsoft's driver takes only yes and no.
    if login.multi_subnet_failover is not None:
        keywords["multisubnetfailover"] = "yes" if login.multi_subnet_failover else "no"
    settle_sign_in(login, keywords, is_freetds)
    if is_freetds:
        # Its own file has this, and only some versions read the keyword.
        keywords.pop("encrypt", None)
        if login.is_strict:
            keywords.pop("encryption", None)
        if keywords.get("encryption", "").lower() == "off":
            keywords["encryption"] = "require" if login.encrypts else "request"
        if dsn and not login.is_strict:
            keywords.setdefault("encryption", source_encryption(login))
    return keywords


def source_encryption(login: Login) -> str:
    """FreeTDS's level for a data source. As a keyword, it beats any freetds.conf."""
    said = {source_setting(login, it) for it in ("Encryption", "Encrypt")} - {""}
    if "strict" in said:
        return "strict"
    if said:
        is_optional = said <= {"off", "request", "no", "false", "optional"}
        return "request" if is_optional else "require"
    # Else a freetds.conf has the server. It may say `off`, or `require`.
    has_address = any(source_setting(login, it) for it in ("Server", "Address"))
    return "request" if has_address else "require"


def tds_version(login: Login, keywords: dict[str, str]) -> str:
    version = keywords.get("tds_version") or source_setting(login, "TDS_Version")
    if re.fullmatch(r"[45]\.?\d|7\.?0", version.strip()):
        raise login.refusal(
            "has a TDS_Version that can't encrypt the password. Use 7.4."
        )
    return version.strip()


def extra_keywords(login: Login) -> list[tuple[str, object]]:
    if not login.is_odbc:
        # MsSqlHook's extras, of a connection that needs pyodbc for its token.
        options = pymssql_options(login)
        intent = "ReadOnly" if options.read_only else "ReadWrite"
        given: list[tuple[str, object]] = [("applicationintent", intent)]
        if name := login.name("hostNameInCertificate"):
            given.append(("hostnameincertificate", name))
        return [("app", options.appname), *given]
    return [
        (key, it)
        for extras, others in (
            (login.extras, NOT_KEYWORDS),
            (connect_kwargs(login), OPTIONS + NOT_OPTIONS),
        )
        for key, it in extras.items()
        if key.lower() not in others + OURS and it is not None
    ]


def settle_sign_in(login: Login, keywords: dict[str, str], is_freetds: bool) -> None:
    method = sign_in_method(login)
    # FreeTDS would ignore the keyword, and send a client secret as a password.
    if is_freetds and method in (*ENTRA, BY_DRIVER):
        raise login.refusal(f"{ENTRA_DRIVER} FreeTDS can't.")
    if method == "ntlm" and not is_freetds:
        raise login.refusal(
            "signs in with ntlm, which Microsoft's driver can't. Use pymssql or "
            "FreeTDS, or integrated."
        )
    word = keywords.get("authentication", "").lower()
    if method != BY_DRIVER and word != "sqlpassword":
        keywords.pop("authentication", None)
    if method in (*ENTRA, "integrated"):
        for keyword in ("uid", "pwd", "trusted_connection"):
            keywords.pop(keyword, None)
    if method == "integrated":
        keywords["trusted_connection"] = "yes"
    keywords.pop("serverspn", None)
    if spn := login.name("serverSpn"):
        keywords["serverspn"] = spn
    if method in (*ENTRA, BY_DRIVER):
        # Whatever a data source says.
        keywords["encrypt"] = "strict" if login.is_strict else "yes"
        keywords["trustservercertificate"] = "no"


def odbc_keyword(login: Login, key: str) -> str:
    keyword = key.strip().lower()
    # A file data source can name any library as its driver.
    if not re.fullmatch(r"\w[\w .-]*", keyword) or keyword == "filedsn":
        raise login.refusal(f"has the extra {key!r}, which can't go to the driver.")
    return keyword


def odbc_value(key: str, value: object) -> str:
    word = str(value).lower()
    if key.lower() in ("encrypt", "trustservercertificate") and word != "strict":
        value = ENCRYPT.get(word, value)
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def odbc_options(login: Login) -> dict[str, Any]:
    if not login.is_odbc:
        return {"timeout": pymssql_options(login).login_timeout}
    options = {key: it for key, it in connect_kwargs(login).items() if key in OPTIONS}
    if attributes := options.get("attrs_before"):
        options["attrs_before"] = {int(key): int(it) for key, it in attributes.items()}
        options["attrs_before"].pop(SQL_ATTR_AUTOCOMMIT, None)
    return options


def connect_kwargs(login: Login) -> dict[str, Any]:
    if not isinstance(given := login.extra("connect_kwargs") or {}, dict):
        raise login.refusal("needs its extra connect_kwargs as a JSON object.")
    return given


def braced(value: str, brace: str) -> str:
    is_plain = re.fullmatch(r"[\w.,:/\\-]*", value)
    return value if is_plain else "{" + value.replace("}", brace) + "}"
