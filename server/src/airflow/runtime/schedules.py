"""Assets and timetables under the names of Airflow 3, on every version."""

from __future__ import annotations

from collections.abc import Callable
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, NoReturn

import airflow

from .compat import CronDataIntervalTimetable

VERSION = tuple(int(part) for part in airflow.__version__.split(".")[:2])


def _since(version: str, what: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise ValueError(
            f"{what} needs Airflow {version} or later, and this is "
            f"{airflow.__version__}. Set 'airflow' in sqldag.yml to this version."
        )

    return refuse


if TYPE_CHECKING or VERSION >= (3, 2):
    from airflow.sdk import (
        AssetOrTimeSchedule,
        CronTriggerTimetable,
        DeltaDataIntervalTimetable,
        DeltaTriggerTimetable,
    )
else:
    from airflow.timetables.interval import DeltaDataIntervalTimetable
    from airflow.timetables.trigger import CronTriggerTimetable

    if VERSION >= (2, 11):
        from airflow.timetables.trigger import DeltaTriggerTimetable
    else:
        DeltaTriggerTimetable = _since("2.11", "An interval with 'timetable: trigger'")

    def AssetOrTimeSchedule(*, timetable: object, assets: object) -> object:
        if VERSION >= (3, 0):
            from airflow.timetables.assets import AssetOrTimeSchedule

            return AssetOrTimeSchedule(timetable=timetable, assets=assets)
        if VERSION < (2, 9):
            _since("2.9", "A schedule with both assets and a time")()
        from airflow.timetables.datasets import DatasetOrTimeSchedule

        return DatasetOrTimeSchedule(timetable=timetable, datasets=assets)


if TYPE_CHECKING or VERSION >= (3, 0):
    from airflow.sdk.definitions.asset import Asset, AssetAll, AssetAny, AssetNameRef
else:
    from airflow.datasets import Dataset

    if VERSION >= (2, 9):
        from airflow.datasets import DatasetAll as AssetAll
        from airflow.datasets import DatasetAny as AssetAny
    else:
        AssetAll = AssetAny = _since("2.9", "A schedule with 'any'")

    def Asset(
        name: str = "", uri: str = "", *, group: str = "", extra: object = None
    ) -> Dataset:
        """Airflow 2 knows only the URI."""
        return Dataset(uri or name, extra=extra)

    AssetNameRef = Asset


def timetable_of(text: str | None, *, timezone: str | tzinfo, trigger: bool) -> Any:
    """For a schedule that is read while parsing. Airflow's default varies."""
    if not text or text in ("@once", "@continuous"):
        return text or None
    timetable: Any = CronTriggerTimetable if trigger else CronDataIntervalTimetable
    return timetable(text, timezone=timezone)


__all__ = [
    "Asset",
    "AssetAll",
    "AssetAny",
    "AssetNameRef",
    "AssetOrTimeSchedule",
    "CronTriggerTimetable",
    "DeltaDataIntervalTimetable",
    "DeltaTriggerTimetable",
    "timetable_of",
]
