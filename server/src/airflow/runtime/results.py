"""Result sets, for the XCom and for the log."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from datetime import datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn
from uuid import UUID

from .masks import MASK, hidden, printable, secrets_in

if TYPE_CHECKING:
    from typing import TypeAlias

MAX_ROWS = 50
UNREADABLE = "a row with broken Unicode or a sql_variant could not be read"
CAST_ADVICE = "Cast any column that is not plain text or an integer to nvarchar"

Cell: TypeAlias = "str | int | None"
# None stands for a row that the driver can't read.
Row: TypeAlias = "Sequence[object] | None"


class FineTime(NamedTuple):
    """A time whose seventh digit, which Python's times lack, is not 0."""

    value: datetime | time
    digit: int


class IncompleteXCom:
    """The XCom of a result that isn't whole. Airflow shows it, but can't load it."""

    REFUSAL = (
        f"is not its whole result, which has over {MAX_ROWS} rows or one that could "
        "not be read. Pass such a result in a table."
    )

    def __init__(self, rows: list[dict[str, Cell]], total: int) -> None:
        self.rows = rows
        self.total = total

    def serialize(self) -> dict[str, Any]:
        return {"total": self.total, "rows": self.rows}

    @staticmethod
    def deserialize(*_: object, **__: object) -> NoReturn:
        raise ValueError(f"The XCom that was pulled {IncompleteXCom.REFUSAL}")

    # Airflow 2 can pickle its XComs.
    __setstate__ = deserialize


class ResultSet:
    def __init__(self, columns: list[str], keeps_all: bool = False) -> None:
        self.columns = columns
        # Every row that could be read, as the driver gives it.
        self.all: list[Sequence[object]] | None = [] if keeps_all else None
        self.rows: list[list[Cell]] = []  # The first MAX_ROWS.
        self.total = 0
        self.head: Sequence[object] = ()  # The first row as the driver gives it.

    def add(self, row: Row) -> None:
        self.total += 1
        if row is not None and self.all is not None:
            self.all.append(row)
        if row is not None and self.total <= MAX_ROWS:
            self.rows.append([cell(value) for value in row])
            self.head = row if self.total == 1 else self.head


class Results(NamedTuple):
    """As much of a script's results as its XCom, check or branch can need."""

    first: ResultSet | None = None
    last: ResultSet | None = None
    sets: int = 0
    rows: int = 0
    # The first of the latest batch, which Airflow's own SQL operator would take.
    leading: ResultSet | None = None

    def adding(self, result: ResultSet) -> Results:
        rows = self.rows + result.total
        first, leading = self.first or result, self.leading or result
        return Results(first, result, self.sets + 1, rows, leading)


def cell(value: object) -> Cell:
    """The value as JSON holds it without loss."""
    if value is None or isinstance(value, (int, str)):
        return value
    if isinstance(value, FineTime):
        head, _, rest = str(cell(value.value)).partition(".")
        return f"{head}.{rest[:6]}{value.digit}{rest[6:]}"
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


def fine(value: datetime | time, seventh_digit: int) -> datetime | time | FineTime:
    return FineTime(value, seventh_digit) if seventh_digit else value


def shortest_real(exact: float) -> float:
    """With the fewest digits that give the same bits, as the editor shows it."""
    rounded = (float(f"{exact:.{digits}g}") for digits in range(1, 10))
    return next((it for it in rounded if ctypes.c_float(it).value == exact), exact)


def xcom_keys(columns: list[str]) -> list[str]:
    keys: list[str] = []
    for position, name in enumerate(columns, start=1):
        key = name if name and name not in keys else f"column_{position}"
        while key in keys or (key != name and key in columns):
            key += "_"
        keys.append(key)
    return keys


def table(result: ResultSet) -> str:
    def shown(value: Cell, column: str = "") -> str:
        if value is None:
            return "NULL"
        text = str(int(value) if isinstance(value, bool) else value)
        if secrets_in(column, text):
            return MASK
        # Before it is escaped, since Airflow then wouldn't know a secret in it.
        return text if text.isprintable() else printable(hidden(text))

    grid = [[shown(name) for name in result.columns]]
    grid += [[*map(shown, row, result.columns)] for row in result.rows]
    widths = [min(max(map(len, column)), 80) for column in zip(*grid)]
    lines = [" | ".join(map(str.ljust, row, widths)).rstrip() for row in grid]
    lines.insert(1, "-+-".join("-" * width for width in widths))
    cut = f", the first {MAX_ROWS} shown" if result.total > MAX_ROWS else ""
    if len(result.rows) < min(result.total, MAX_ROWS):
        cut += f"; {UNREADABLE}"
    return "\n".join([f"Result set ({rows_in_words(result.total)}{cut}):", *lines])


def rows_in_words(count: int) -> str:
    return "1 row" if count == 1 else f"{count} rows"
