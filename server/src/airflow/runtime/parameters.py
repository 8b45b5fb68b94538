"""Gives a driver's placeholders their values, as the editor does.

No driver is asked to, so the SQL is the same whichever the connection has.
"""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .batches import regions, split_batches
from .driver import SqlError
from .masks import in_quotes, mask_value

if TYPE_CHECKING:
    from typing import TypeAlias

Values: TypeAlias = "Mapping[str, Any] | Sequence[Any]"

NAMED = re.compile(r"%\(([^()%\n]+)\)[sd]")
POSITIONAL = re.compile(r"%[sd]")
MARKER = re.compile(r"\?")
# What a literal would run into.
JOINS = re.compile(r"[\w@#$.']")
AFTER_GO = re.compile(r"(?:^|\n)[ \t]*[Gg][Oo][ \t]+\Z")
LONGEST_NVARCHAR = 4000
MOST_DIGITS = 38
# SQL Server takes 2,100, and sp_executesql has two of its own.
MOST_BOUND = 2098
MISSING = object()


class Placeholder(NamedTuple):
    start: int
    end: int
    name: str
    value: Any
    inside: str  # The first character of the string, name or comment around it.

    @property
    def is_in_comment(self) -> bool:
        return self.inside in ("-", "/")


def rendered(values: Any, render: Callable[[str], str]) -> Any:
    """The same, with each text rendered as a template."""
    if isinstance(values, Mapping):
        return {name: rendered(value, render) for name, value in values.items()}
    if isinstance(values, (list, tuple)):
        return [rendered(value, render) for value in values]
    return render(values) if isinstance(values, str) else values


def mask_parameters(values: Any, *names: str) -> None:
    if isinstance(values, Mapping):
        for name, value in values.items():
            mask_parameters(value, name)
    elif isinstance(values, list):
        for value in values:
            mask_parameters(value, *names)
    elif isinstance(values, (str, int)) and not isinstance(values, bool):
        mask_value(values, *names)


def with_parameters(sql: str, values: Values | None, style: str | None) -> str:
    """What is sent. For pyodbc, a batch runs as ODBC runs it: in sp_executesql."""
    if not values:
        return sql
    style, found = placeholders_in(sql, values, style)
    for at, problem in problems(sql, style, found, values):
        line = "" if at is None else f" It is in line {line_of(sql, at)} of the SQL."
        raise SqlError(f"Nothing was run. {problem}{line}")
    if style == "pymssql":
        return replaced(sql, found, lambda _, value: literal(value))
    parts, done = [], 0
    for start, text, own in by_batch(sql, found):
        parts += [sql[done:start], bound_batch(text, own)]
        done = start + len(text)
    return "".join(parts) + sql[done:]


def with_literals(sql: str, values: Values | None, style: str | None) -> str:
    """The same as the server comes to see it, for the search in dynamic SQL."""
    if not values:
        return sql
    _, found = placeholders_in(sql, values, style)
    return replaced(sql, found, lambda _, it: literal(None if it is MISSING else it))


def placeholders_in(
    sql: str, values: Values, style: str | None
) -> tuple[str, list[Placeholder]]:
    quoted = list(regions(sql))
    starts = [region.start for region in quoted]

    def inside(at: int) -> str:
        index = bisect_left(starts, at) - 1
        start, text, _ = quoted[index] if index >= 0 else (0, "", False)
        return text[0] if at < start + len(text) else ""

    if isinstance(values, Mapping):
        named = [
            Placeholder(
                *it.span(), it[1], values.get(it[1], MISSING), inside(it.start())
            )
            for it in NAMED.finditer(sql)
        ]
        return "pymssql", [it for it in named if not it.inside or it.name in values]
    markers = [it for it in MARKER.finditer(sql) if not inside(it.start())]
    style = style or ("pyodbc" if markers else "pymssql")
    matches = markers if style == "pyodbc" else POSITIONAL.finditer(sql)
    left = iter(values)
    return style, [
        Placeholder(*it.span(), str(number), next(left, MISSING), inside(it.start()))
        for number, it in enumerate(matches, start=1)
    ]


def problems(
    sql: str, style: str, found: list[Placeholder], values: Values
) -> Iterator[tuple[int | None, str]]:
    starts = {it.start for it in found}
    for it in found:
        written = sql[it.start : it.end]
        if it.is_in_comment:
            continue
        if style == "pymssql" and (unsafe := why_unsafe(sql, it, it.end in starts)):
            yield it.start, f"{written} {unsafe}"
        elif it.value is not MISSING:
            if unfit := why_unfit(it.value, style):
                yield it.start, f"The value of {written} {unfit}"
        elif isinstance(values, Mapping):
            yield it.start, f"{written} has no value: 'parameters' has no '{it.name}'."
    # pymssql passes over the values that are left, and pyodbc doesn't.
    spare = 0 if isinstance(values, Mapping) else len(values) - len(found)
    if spare < 0 or (spare > 0 and found and style == "pyodbc"):
        problem = (
            f"The SQL has {counted(len(found), 'placeholder')}, "
            f"and 'parameters' has {counted(len(values), 'value')}."
        )
        if any(it.is_in_comment for it in found):
            problem += " pymssql counts those in comments too."
        yield found[len(values)].start if spare < 0 else None, problem
    for start, _, own in by_batch(sql, found) if style == "pyodbc" else []:
        if len(own) > MOST_BOUND:
            yield (
                start + own[MOST_BOUND].start,
                "A batch can bind 2,098 values at most.",
            )


def why_unsafe(sql: str, it: Placeholder, is_before_another: bool) -> str | None:
    written = sql[it.start : it.end]
    if it.inside == "'":
        other = " If it is no placeholder, part it, as in '%' + 's', or use a mapping."
        return (
            "is in a string, and pymssql would end that with the value's own quotes. "
            f"Join them, as in 'a' + {written}.{'' if '(' in written else other}"
        )
    if it.inside:
        return (
            "is in a quoted name, which its value could end. "
            "Write a name with {{ … | ident }}."
        )
    before = sql[max(0, it.start - 200) : it.start]
    if JOINS.match(before[-1:]) or JOINS.match(sql, it.end) or is_before_another:
        return (
            "touches the text beside it, so its value would become a part of that. "
            "Put a space between them."
        )
    if AFTER_GO.search(before):
        return "follows GO, so its value would split the script."
    return None


def why_unfit(value: object, style: str) -> str | None:
    if isinstance(value, (list, tuple)):
        if style == "pyodbc":
            return "is a list, and a ? takes one value. Write a ? for each item."
        if not value or any(isinstance(it, (list, tuple)) for it in value):
            return "is a list that is empty or holds another."
        return next(filter(None, (why_unfit(it, style) for it in value)), None)
    if isinstance(value, str) and "\0" in value:
        return "has a NUL character, which a driver can't send."
    if isinstance(value, int) and style == "pyodbc" and not -(2**63) <= value < 2**63:
        return "is past a bigint, which pyodbc can't bind. Give it as text."
    if isinstance(value, int) and len(str(abs(value))) > MOST_DIGITS:
        return f"has more than the {MOST_DIGITS} digits that T-SQL takes."
    if isinstance(value, float) and not math.isfinite(value):
        return "is infinity or NaN, which T-SQL doesn't have."
    if not isinstance(value, (str, int, float, type(None))):
        return f"is of type {type(value).__name__}. Give it as text."
    return None


def by_batch(
    sql: str, found: list[Placeholder]
) -> Iterator[tuple[int, str, list[Placeholder]]]:
    """The batches that have placeholders, which count from the batch's start."""
    lines = [0, *(it.end() for it in re.finditer("\n", sql))]
    starts = [it.start for it in found]
    for text, line, _ in split_batches(sql):
        at = lines[line - 1]
        own = found[bisect_left(starts, at) : bisect_left(starts, at + len(text))]
        if own:
            moved = [it._replace(start=it.start - at, end=it.end - at) for it in own]
            yield at, text, moved


def bound_batch(text: str, own: list[Placeholder]) -> str:
    code = text.rstrip(" \t\r\n")
    # ODBC asks the server for the type that a NULL should have, as a bare NULL gets.
    statement = replaced(code, own, lambda at, it: "NULL" if it is None else f"@P{at}")
    bound = {at: it.value for at, it in enumerate(own, 1) if it.value is not None}
    declarations = ", ".join(f"@P{at} {bound_type(it)}" for at, it in bound.items())
    texts = [literal(it) for it in (statement, declarations) if it]
    arguments = ", ".join([*texts, *map(bound_literal, bound.values())])
    # In the batch's first line, so that the server's line numbers hold.
    return f"EXEC sp_executesql {arguments};{text[len(code) :]}"


def replaced(
    sql: str, found: list[Placeholder], write: Callable[[int, Any], str]
) -> str:
    """A comment stays as it is."""
    parts, done = [], 0
    for number, (start, end, _, value, inside) in enumerate(found, start=1):
        if inside:
            continue
        text, before = write(number, value), sql[max(0, start - 1) : start]
        # After a minus, a bare negative number would start a comment.
        if JOINS.match(before) or before == "?" or before + text[0] == "--":
            text = f" {text}"
        parts += [sql[done:start], text, " " if JOINS.match(sql, end) else ""]
        done = end
    return "".join(parts) + sql[done:]


def literal(value: object) -> str:
    if isinstance(value, (list, tuple)):
        return f"({','.join(map(literal, value))})"
    if isinstance(value, (int, float)):
        return repr(float(value) if isinstance(value, float) else int(value))
    return "NULL" if value is None else f"N'{in_quotes(str(value))}'"


def bound_type(value: object) -> str:
    """As pyodbc chooses it."""
    if isinstance(value, str):
        length = len(value.encode("utf-16le", "surrogatepass")) // 2
        return f"nvarchar({'max' if length > LONGEST_NVARCHAR else LONGEST_NVARCHAR})"
    if isinstance(value, bool) or not isinstance(value, int):
        return "bit" if isinstance(value, bool) else "float"
    return "int" if abs(value) < 2**31 else "bigint"


def bound_literal(value: object) -> str:
    """Without an exponent, a float would be read as a decimal first."""
    text = literal(value)
    return f"{text}e0" if isinstance(value, float) and "e" not in text else text


def line_of(sql: str, offset: int) -> int:
    return sql.count("\n", 0, offset) + 1


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
