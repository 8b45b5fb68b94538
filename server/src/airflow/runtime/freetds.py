"""The settings that FreeTDS takes only from its own file."""

from __future__ import annotations

import re
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from .certificates import read_ca_file, temporary_file, variable
from .connection import Login

# The numbers of FreeTDS's own errors, which are not the server's.
LIBRARY_ERRORS = range(20000, 21000)
TLS_VERSIONS = ("7.1", "7.2", "7.3", "7.4", "8.0")
# An old server's TLS is better than none, which is the alternative here.
OPTIONAL_TLS = (
    "encryption = request",
    "enable tls v1 = yes",
    "enable tls v1.1 = yes",
    "openssl ciphers = HIGH:!aNULL:-DH:@SECLEVEL=0",
)


def newer_extra(login: Login) -> str | None:
    """One that came in FreeTDS 1.5."""
    if login.is_strict:
        return "encrypt=strict"
    return "hostNameInCertificate" if login.name("hostNameInCertificate") else None


def pymssql_server(login: Login) -> str:
    """FreeTDS first looks in every freetds.conf for a section of this whole name.

    The zero keeps a port from matching one, and an instance has a section in our file.
    """
    return re.sub(r":(\d+)$", r":0\1", str(login.address))


@contextmanager
def freetds_settings(login: Login, version: str | None) -> Iterator[None]:
    """The variable beats a `tds version` in any file, which may be too old for TLS."""
    version = version if version in TLS_VERSIONS else "auto"
    with variable("TDSVER", version), own_file(login):
        yield


@contextmanager
def own_file(login: Login) -> Iterator[None]:
    if login.address is None:
        if extra := newer_extra(login) or (login.setting("caFile") and "caFile"):
            raise login.refusal(f"needs a host for FreeTDS to honour its {extra}.")
        yield
        return
    host, instance, port = login.address
    level = "strict" if login.is_strict else "require"
    settings = [
        f"host = {host}",
        f"instance = {instance}" if instance else f"port = {port}",
        # Under `off` it would send the password in clear to a server that has TLS.
        *([f"encryption = {level}"] if login.encrypts else OPTIONAL_TLS),
        # FreeTDS would ask for us_english in place of the login's own.
        "language =",
    ]
    if name := login.name("hostNameInCertificate"):
        settings.append(f"certificate hostname = {name}")
    if spn := login.name("serverSpn"):
        settings.append(f"spn = {spn}")
    with ExitStack() as stack:
        if login.checks_certificate:
            authorities = ssl.get_default_verify_paths().cafile or "system"
            # A copy, since FreeTDS reads only PEM, and ends a path at ; or #.
            if certificates := read_ca_file(login):
                authorities = stack.enter_context(temporary_file(certificates))
            settings += [f"ca file = {authorities}", "check certificate hostname = yes"]
        names = [host, str(login.address)] if instance else [host]
        text = "\n".join(it for name in names for it in (f"[{name}]", *settings))
        path = stack.enter_context(temporary_file(text))
        stack.enter_context(variable("FREETDSCONF", path))
        yield
