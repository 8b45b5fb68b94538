"""Loads the DAG again with stand-ins, until it is known what each read does."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
from typing import NamedTuple

from .load import Again, ExportError, Loaded, forked, load
from .passwords import has_secret_name
from .reads import Key, Read
from .trace import Difference, Findings, Place

SHORTEST_SECRET = 8


class Probe(NamedTuple):
    keys: list[Key]
    difference: Difference
    tested: set[Key]


def halves(keys: list[Key]) -> list[list[Key]]:
    middle = len(keys) // 2
    return [keys[:middle], keys[middle:]] if middle else []


class Prober:
    def __init__(self, file: str, first: Loaded, scratch: str) -> None:
        self.file = file
        self.first = first
        self.scratch = scratch
        self._probes: dict[frozenset[Key], Probe | None] = {}

    def findings(self) -> Findings:
        real, reads = self.first.described, self.first.reads
        keys = [key for key, read in reads.items() if read.is_probed]
        # They may have come by another way, such as Airflow's configuration.
        for name, value in os.environ.items():
            if has_secret_name(name) and len(value) >= SHORTEST_SECRET and name not in ("PWD", "OLDPWD"):
                reads.setdefault(("env", name), Read(value, None, by_team=False, is_probed=False))
        findings = Findings(real, reads, self.first.source_words)
        self._import_once(self.first.modules if keys else [])
        later = self._probe([])
        findings.moving.update(later.difference.found if later else ())
        probes = self._joined(self._cover(keys)) if keys and later else []
        for probed, difference, tested in probes:
            unexplained = {place for place, it in difference.others.items() if not difference.causes(it)}
            findings.add(difference, set(probed), self._blame(probed, unexplained - findings.moving))
            findings.steering |= tested
        blind = set(keys).difference(*(it.keys for it in probes))
        findings.steering |= blind
        findings.sweep({it for it in blind if reads[it].value is not None}, real["dags"], ("dags",), is_blind=True)
        findings.sweep(set(reads) - set(keys), real["dags"], ("dags",))
        return findings

    def _import_once(self, modules: list[str]) -> None:
        for name in modules:
            with contextlib.suppress(Exception):
                if name.startswith("airflow."):
                    importlib.import_module(name)

    def _probe(self, keys: list[Key]) -> Probe | None:
        """None if the DAG doesn't load with stand-ins for these."""
        if frozenset(keys) not in self._probes:
            probe = None
            with contextlib.suppress(ExportError):
                loaded = forked(functools.partial(load, self.file, Again(self.first, self.scratch, set(keys))))
                probe = Probe(keys, Difference(self.first.described, loaded.described, loaded.marks), loaded.tested)
            self._probes[frozenset(keys)] = probe
        return self._probes[frozenset(keys)]

    def _cover(self, keys: list[Key]) -> list[Probe]:
        """All at once if that works, and else by halves."""
        probe = self._probe(keys)
        if probe and (len(keys) == 1 or not probe.difference.is_reshaped):
            return [probe]
        return [it for half in halves(keys) for it in self._cover(half)]

    def _joined(self, probes: list[Probe]) -> list[Probe]:
        """One text may hold several values, and only a probe of them all explains it."""
        smooth = [key for it in probes if not it.difference.is_reshaped for key in it.keys]
        joint = self._probe(smooth) if smooth else None
        if not joint or joint.difference.is_reshaped:
            return probes
        return [joint, *(it for it in probes if it.difference.is_reshaped)]

    def _blame(self, keys: list[Key], places: set[Place]) -> dict[Place, set[Key]]:
        """Which of the reads change each place."""
        if len(keys) == 1 or not places:
            return {place: set(keys) for place in places}
        blamed: dict[Place, set[Key]] = {}
        for half in halves(keys):
            probe = self._probe(half)
            changed = places & probe.difference.found.keys() if probe else places
            for place, sources in self._blame(half, changed).items():
                blamed.setdefault(place, set()).update(sources)
        return blamed
