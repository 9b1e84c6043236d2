"""Proposing locks for a range of revisions. Only running a benchmark proves one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from packaging.requirements import Requirement
from packaging.version import Version

from bisect_perf.environments import pythons
from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.environments.companions import CompanionResolver
from bisect_perf.environments.resolver import Resolver, exact_version
from bisect_perf.errors import BuildError
from bisect_perf.history.package import Package
from bisect_perf.history.wheel import needs
from bisect_perf.model import Point, Revision, pinned
from bisect_perf.profiles import companions

_NUDGES = 3


@dataclass(frozen=True)
class Constraints:
    """What the user and the benchmarks add to the package's own requirements."""

    requirements: tuple[Requirement, ...] = ()
    python: str | None = None
    requires_python: str | None = None
    variables: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Lock:
    """A point with no revision yet. If the package has a companion, that is left to `LockProposer.point`."""

    base: Point
    day: str | None = field(default=None, compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)


class LockProposer:
    def __init__(self, workshop: EnvironmentBuilder, package: Package, wishes: Constraints) -> None:
        self._workshop, self._package, self.wishes = workshop, package, wishes
        companion = companions().get(package.name)
        held = {r.name for r in wishes.requirements if exact_version(r)}
        self.companion = companion if companion and companion.name not in held else None

    def matchmaker(self, python: str) -> CompanionResolver:
        assert self.companion
        return CompanionResolver(self._workshop, self.companion, python)

    def point(self, lock: Lock, revision: Revision) -> Point:
        point = lock.base.at(revision)
        if self.companion:
            return point.repinned({self.companion.name: self.matchmaker(point.python).best(revision)})
        return point

    def requirements(self, revision: Revision, python: str) -> list[Requirement]:
        """What a revision needs, with what its companion needs in place of the companion."""
        wheel = self._workshop.wheels.of(revision, python)
        if not pythons.allows(wheel.metadata.get("requires_python"), python):
            raise BuildError(f"{revision} does not support Python {python}.")
        wanted = needs(wheel.metadata, pythons.markers(python), self._package.extras)
        if self.companion is None:
            return wanted
        partner = Revision(self.companion.name, version=self.matchmaker(python).best(revision))
        wanted += needs(self._workshop.wheels.of(partner, python).metadata, pythons.markers(python))
        return [requirement for requirement in wanted if requirement.name != partner.package]

    def lacks(self, lock: Lock, revision: Revision) -> list[Requirement]:
        """The requirements of a revision that a lock does not meet."""
        pins = dict(lock.base.pins)
        wanted = self.requirements(revision, lock.base.python)
        return [r for r in wanted if r.name not in pins or not r.specifier.contains(pins[r.name], prereleases=True)]

    def _resolve(
        self, revisions: Sequence[Revision], python: str, day: str | None, more: Sequence[Requirement]
    ) -> Lock:
        markers = pythons.markers(python)
        wanted = [r for r in self.wishes.requirements if not r.marker or r.marker.evaluate(markers)]
        wanted += [r for revision in revisions for r in self.requirements(revision, python)]
        resolution = Resolver(self._workshop, python, day, self._package.name).resolve([*wanted, *more])
        pins = {
            name: version
            for name, version in resolution.pins.items()
            if not self.companion or name != self.companion.name
        }
        asked = {r.name for r in (*self.wishes.requirements, *more) if exact_version(r)}
        later = ", ".join(f"{name} {pins[name]}" for name in resolution.later if name in pins.keys() - asked)
        notes = (f"Dependencies are as of {day}, except {later}: the index has nothing usable from then.",)
        return Lock(Point(python, pinned(pins), variables=self.wishes.variables), day, notes if later else ())

    def propose(self, revisions: Sequence[Revision], day: str | None, python: str | None = None) -> Lock:
        """A lock for the requirements of all these revisions as of a day, on the first Python that has one."""
        chosen = python or self.wishes.python
        choices = [chosen] if chosen else self._workshop.pythons.ranked(day)
        problems = []
        for choice in (c for c in choices if pythons.allows(self.wishes.requires_python, c)):
            try:
                return self._resolve(revisions, choice, day, ())
            except BuildError as error:
                problems.append(error)
        # "Not this Python" is the least telling of reasons.
        raise min(
            problems,
            key=lambda e: "Python 3" in str(e),
            default=BuildError("No Python suits the reproducer."),
        )

    def widened(self, lock: Lock, revision: Revision) -> Lock:
        """The lock with what a revision needs added, and no pin moved."""
        held = [Requirement(f"{name}=={version}") for name, version in lock.base.pins]
        wider = self._resolve([revision], lock.base.python, self._package.day(revision), held)
        return Lock(wider.base, lock.day, lock.notes)

    def nudged(self, lock: Lock, revisions: Sequence[Revision], name: str) -> Iterator[Lock]:
        """Locks with one dependency moved by a few releases: later ones, then earlier ones."""
        version = dict(lock.base.pins).get(name)
        releases = [r for r in self._workshop.index.releases(name) if r.ordinary] if version else []
        later = [r for r in releases if r.version > Version(str(version))][:_NUDGES]
        earlier = [r for r in reversed(releases) if r.version < Version(str(version))][:_NUDGES]
        for release in later + earlier:
            try:
                moved = self._resolve(
                    revisions, lock.base.python, lock.day, [Requirement(f"{name}=={release.version}")]
                )
            except BuildError:
                continue
            note = f"{name} is {release.version}, because the benchmark fails inside {name} {version}."
            yield Lock(moved.base, lock.day, (*moved.notes, note))
