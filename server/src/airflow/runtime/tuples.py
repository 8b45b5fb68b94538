"""`xcom="tuples"`: rows as Airflow's own SQL operator gives them."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

from .results import FineTime, cell

UTC = timezone(timedelta(0))


def as_tuple(row: Sequence[object]) -> tuple[object, ...]:
    return tuple(map(storable, row))


def storable(exact: object) -> object:
    """The driver's value, or its exact text if Airflow would refuse or alter it."""
    value = exact.value if isinstance(exact, FineTime) else exact
    if isinstance(value, datetime):
        # Airflow stores seconds since 1970 as a float, and no offset but UTC's.
        fits = 1700 <= value.year <= 2240 if value.microsecond else value.year > 1
        if not fits or value.utcoffset():
            return cell(exact)
        return value.replace(tzinfo=UTC) if value.tzinfo else value
    if isinstance(value, Decimal):
        # Airflow stores a fraction as a float.
        if value.as_tuple().exponent == 0:
            return value if value.adjusted() < 18 else cell(value)
        fits = value.adjusted() < 15 and Decimal(repr(float(value))) == value
        return value if fits else cell(value)
    return value if isinstance(value, (float, date)) else cell(exact)
