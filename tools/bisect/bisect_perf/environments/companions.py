"""Choosing a companion, such as jaxlib, by the versions that its leader accepts and never by date."""

import re
from collections.abc import Sequence

from packaging.version import Version

from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.environments.pythons import installable
from bisect_perf.errors import BuildError
from bisect_perf.history.index import Release
from bisect_perf.model import Point, Revision
from bisect_perf.profiles import Companion


class CompanionResolver:
    def __init__(self, workshop: EnvironmentBuilder, companion: Companion, python: str) -> None:
        self._workshop, self._companion, self._python = workshop, companion, python
        self._releases = [r for r in workshop.index.releases(companion.name) if installable(r, python)]

    def accepted(self, leader: Revision) -> list[Release]:
        """The companion's releases that a revision accepts, the best first: the newest that is not yanked."""
        wheels, companion = self._workshop.wheels, self._companion
        if leader.commit:
            text = wheels.package(leader.package).history().read(leader.commit, companion.file)
        elif companion.file in (wheel := wheels.of(leader, self._python)).files:
            text = wheel.read(companion.file).decode()
        else:
            return []
        oldest, newest = (re.search(pattern, text, re.MULTILINE) for pattern in (companion.oldest, companion.newest))
        if not oldest or not newest:
            return []
        accepted = [r for r in self._releases if Version(oldest[1]) <= r.version <= Version(newest[1])]
        return sorted(accepted, key=lambda release: (release.ordinary, release.version), reverse=True)

    def best(self, leader: Revision) -> str:
        if accepted := self.accepted(leader):
            return str(accepted[0].version)
        name = self._companion.name
        raise BuildError(f"{leader.package} {leader} accepts no {name} that the index has for Python {self._python}.")

    def carry(self, start: Point, leaders: Sequence[Revision], end: str) -> list[Point]:
        """Points along some revisions that take the companion from `start`'s version to `end`.

        The companion moves as late as it can. Where a revision accepts both the old and the new one, that
        revision appears with each, so that the move is measured alone and charged to no commit.
        """
        name = self._companion.name
        current = dict(start.pins)[name]
        reachable = [
            [str(r.version) for r in self.accepted(leader) if Version(current) <= r.version <= Version(end)]
            for leader in leaders
        ]
        points = []
        for leader, mine, following in zip(leaders, reachable, [*reachable[1:], [end]], strict=True):
            if mine and current not in mine:
                current = mine[0]
            points.append(start.at(leader).repinned({name: current}))
            bridges = [version for version in following if version in mine]
            if bridges and current not in following:
                current = bridges[0]
                points.append(start.at(leader).repinned({name: current}))
        return points
