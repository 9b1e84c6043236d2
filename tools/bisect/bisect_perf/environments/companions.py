"""Choosing a companion, such as jaxlib, by the versions that its leader accepts and never by date."""

import re
from collections.abc import Sequence

from packaging.version import Version

from bisect_perf.environments.pythons import installable
from bisect_perf.environments.wheels import Wheels
from bisect_perf.errors import WrongPythonError
from bisect_perf.history.index import Index, Release
from bisect_perf.history.package import Packages
from bisect_perf.model import Point, Revision
from bisect_perf.profiles import companions


class CompanionResolver:
    """A leader is a revision of the package that a companion follows, as jaxlib follows jax."""

    def __init__(self, index: Index, packages: Packages, wheels: Wheels) -> None:
        self._index, self._packages, self._wheels = index, packages, wheels

    def accepted(self, leader: Revision, python: str) -> list[Release]:
        """The companion's releases that a revision accepts, the best first: the newest that is not yanked."""
        companion = companions()[leader.package]
        if leader.commit:
            text = self._packages.get(leader.package).history().read(leader.commit, companion.file)
        elif companion.file in (wheel := self._wheels.of(leader, python)).files:
            text = wheel.read(companion.file).decode()
        else:
            return []
        oldest, newest = (re.search(pattern, text, re.MULTILINE) for pattern in (companion.oldest, companion.newest))
        if not oldest or not newest:
            return []
        low, high = Version(oldest[1]), Version(newest[1])
        accepted = [
            r for r in self._index.releases(companion.name) if low <= r.version <= high and installable(r, python)
        ]
        return sorted(accepted, key=lambda release: (release.ordinary, release.version), reverse=True)

    def best(self, leader: Revision, python: str) -> str:
        if accepted := self.accepted(leader, python):
            return str(accepted[0].version)
        name = companions()[leader.package].name
        raise WrongPythonError(f"{leader.package} {leader} accepts no {name} that the index has for Python {python}.")

    def carry(self, start: Point, leaders: Sequence[Revision], end: str) -> list[Point]:
        """Points along some revisions that take the companion from `start`'s version to `end`.

        The companion moves as late as it can. Where a revision accepts both the old and the new one, that
        revision appears with each, so that the move is measured alone and charged to no commit.
        """
        name = companions()[leaders[0].package].name
        current = dict(start.pins)[name]
        reachable = [
            [
                str(r.version)
                for r in self.accepted(leader, start.python)
                if Version(current) <= r.version <= Version(end)
            ]
            for leader in leaders
        ]
        points = []
        for leader, mine, following in zip(leaders, reachable, [*reachable[1:], [end]], strict=True):
            if mine and current not in mine:
                current = mine[0]
            points.append(start.at(leader).repinned({name: current}))
            intermediates = [version for version in following if version in mine]
            if intermediates and current not in following:
                current = intermediates[0]
                points.append(start.at(leader).repinned({name: current}))
        return points
