"""The template filters `sql` and `ident`, which write what the editor's do."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from decimal import Decimal

import jinja2

from .masks import in_brackets, in_quotes, mask_forms


def sql_filters(replaced: Sequence[str]) -> dict[str, Callable[[object], str]]:
    """One whose name the DAG has for a filter of its own goes by `sqldag_NAME`."""
    ours = {"sql": sql_literal, "ident": identifier}
    return {f"sqldag_{k}" if k in replaced else k: it for k, it in ours.items()}


def sql_literal(value: object) -> str:
    """The value as a T-SQL literal; a list as literals between commas."""
    # Not `is None`: Airflow wraps dates such as `prev_start_date_success` in a proxy.
    if value.__class__ is type(None):
        return "NULL"
    if isinstance(value, bool):
        return "1" if value else "0"
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"The filter 'sql' has no literal for {value}.")
    if isinstance(value, (int, float)):
        # After a minus, a bare negative number would start a comment.
        return f"({value!r})" if repr(value).startswith("-") else repr(value)
    if isinstance(value, Decimal) and value.is_finite():
        # With an exponent, T-SQL would read a float.
        return f"({value:f})" if value.is_signed() else f"{value:f}"
    if isinstance(value, str):
        mask_forms(value)
        return f"N'{in_quotes(value)}'"
    if isinstance(value, (datetime, time)):
        # The type datetime takes three decimals, and no offset but Z.
        text = value.isoformat().replace("+00:00", "Z")
        return "'" + re.sub(r"(\.\d{3})000", r"\1", text) + "'"
    if isinstance(value, date):
        # With hyphens, the type datetime reads the day first in some languages.
        return f"'{value.isoformat().replace('-', '')}'"
    if isinstance(value, (list, tuple)):
        return ", ".join(map(sql_literal, value)) or "NULL"
    raise TypeError(f"The filter 'sql' has no literal for {type_name(value)}.")


def identifier(value: object) -> str:
    """The text as a name in brackets."""
    if not isinstance(value, str):
        raise TypeError(f"The filter 'ident' needs text, not {type_name(value)}.")
    if not value:
        raise ValueError("The filter 'ident' needs a name, not empty text.")
    mask_forms(value)
    return f"[{in_brackets(value)}]"


def type_name(value: object) -> str:
    if isinstance(value, jinja2.Undefined):
        value._fail_with_undefined_error()
    return f"a value of type {type(value).__name__}"
