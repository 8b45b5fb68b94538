"""Names a task's tables by the connection and database that a group's call gave it."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from .connection import is_template
from .operators import SqlOperator

SCHEME = "x-mssql://"
# How `$(NAME)`, which stands for a reference, begins in a URI.
REFERENCE = "%24("


def follow_call(task: Any, own: Mapping[str, Any], called: Mapping[str, Any]) -> None:
    """`own` are the pipeline's defaults, by which `generate` wrote the URIs."""
    if not isinstance(task, SqlOperator):
        return
    before = {"conn_id": "mssql_default", "database": None, **own}
    changed = {
        name
        for name in ("conn_id", "database")
        if name in called and getattr(task, name) == called[name] != before[name]
    }
    if not changed:
        return

    def moved(uri: str) -> str | None:
        conn, *parts = uri[len(SCHEME) :].split("/")
        if conn != encoded(task.conn_id):
            if conn != encoded(before["conn_id"]) and REFERENCE not in conn:
                return uri
            conn = encoded(task.conn_id) if "conn_id" in changed else conn
        if "database" in changed and parts[:-2] == [encoded(before["database"] or "")]:
            # Such a task announces only the URI that has no database.
            if not task.database or is_template(task.database):
                return None
            parts[0] = encoded(task.database)
        return SCHEME + "/".join([conn, *parts])

    for assets in (task.inlets, task.outlets):
        kept = []
        for asset in assets:
            uri = getattr(asset, "uri", "")
            new = moved(uri) if uri.startswith(SCHEME) else uri
            if new == uri:
                kept.append(asset)
            elif new:
                kept.append(type(asset)(new, extra=asset.extra))
        assets[:] = kept


def encoded(name: str) -> str:
    """As `generate` has a part of a table's URI."""
    return quote(unicodedata.normalize("NFC", name).lower().rstrip(), safe="!'()*")
