"""Result sets, for the XCom and for the log."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple
from uuid import UUID

if TYPE_CHECKING:
    from typing import TypeAlias

MAX_ROWS = 50
UNREADABLE = "a row with broken Unicode or a sql_variant could not be read"

Cell: TypeAlias = "str | int | None"
# None stands for a row that the driver can't read.
Row: TypeAlias = "Sequence[object] | None"


class ResultSet:
    def __init__(self, columns: list[str]) -> None:
        self.columns = columns
        self.rows: list[list[Cell]] = []  # The first MAX_ROWS.
        self.total = 0
        self.head: Sequence[object] = ()  # The first row as the driver gives it.

    def add(self, row: Row) -> None:
        self.total += 1
        if row is not None and self.total <= MAX_ROWS:
            self.rows.append([cell(value) for value in row])
            self.head = row if self.total == 1 else self.head


class Results(NamedTuple):
    """As much of a script's results as its XCom, check or branch can need."""

    first: ResultSet | None = None
    last: ResultSet | None = None
    sets: int = 0
    rows: int = 0

    def adding(self, result: ResultSet) -> Results:
        rows = self.rows + result.total
        return Results(self.first or result, result, self.sets + 1, rows)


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
        cut += f"; {UNREADABLE}"
    return "\n".join([f"Result set ({rows_in_words(result.total)}{cut}):", *lines])


def rows_in_words(count: int) -> str:
    return "1 row" if count == 1 else f"{count} rows"
