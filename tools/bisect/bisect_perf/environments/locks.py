"""Proposing locks for a range of revisions. Only running a benchmark validates one."""

import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from bisect_perf.environments import pythons
from bisect_perf.environments.companions import CompanionResolver
from bisect_perf.environments.resolver import Resolver, Target, as_requirements, exact_version, undated_note
from bisect_perf.environments.siblings import sibling, sources_of
from bisect_perf.environments.upgrades import installed_needs
from bisect_perf.environments.wheels import Wheels
from bisect_perf.errors import BuildError, WrongPythonError
from bisect_perf.history.package import Package, Packages
from bisect_perf.history.wheel import needs
from bisect_perf.model import Pins, Point, Revision, as_pin, of_pin, pinned
from bisect_perf.profiles import companions, profile
from bisect_perf.report import notes
from bisect_perf.report.notes import Note

_RECORDED_ON = ("Linux", "x86_64")  # As good as every release has wheels for this, so the index need not be asked.
_NEARBY_RELEASES = 3
"""How far a failing dependency is moved each way. Each try builds an environment and runs the benchmarks."""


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
    notes: tuple[Note, ...] = field(default=(), compare=False)


def _unmet(wanted: Sequence[Requirement], point: Point) -> list[Requirement]:
    pins = dict(point.pins)
    released = (r for r in wanted if r.name not in pins or not of_pin(r.name, pins[r.name]).commit)
    return [r for r in released if r.name not in pins or not r.specifier.contains(pins[r.name], prereleases=True)]


class LockProposer:
    def __init__(
        self,
        package: Package,
        constraints: Constraints,
        resolver: Resolver,
        wheels: Wheels,
        companion_resolver: CompanionResolver,
        interpreters: pythons.Pythons,
        packages: Packages,
    ) -> None:
        self.package, self.constraints, self.companions = package, constraints, companion_resolver
        self._resolver, self._wheels, self._pythons = resolver, wheels, interpreters
        self._packages = packages
        companion = companions().get(package.name)
        held = {r.name for r in constraints.requirements if exact_version(r)}
        self.companion = companion if companion and companion.name not in held else None
        """The package's companion, unless the user has pinned it."""

    def point(self, lock: Lock, revision: Revision) -> Point:
        point = lock.base.at(revision)
        if self.companion:
            return point.repinned({self.companion.name: self.companions.best(revision, point.python)})
        return point

    def requirements(self, revision: Revision, python: str) -> list[Requirement]:
        """What a revision needs, with what its companion needs in place of the companion."""
        wheel = self._wheels.of(revision, python)
        if not pythons.allows(wheel.metadata.get("requires_python"), python):
            raise WrongPythonError(f"{revision} does not support Python {python}.")
        extras = [extra for r in self.constraints.requirements if r.name == self.package.name for extra in r.extras]
        wanted = needs(wheel.metadata, pythons.markers(python), [*self.package.extras, *extras])
        for versions, lines in profile(self.package.name).undeclared.items():
            if SpecifierSet(versions).contains(wheel.metadata["version"], prereleases=True):
                wanted += map(Requirement, lines)
        if self.companion is None:
            return wanted
        companion = Revision(self.companion.name, version=self.companions.best(revision, python))
        wanted += needs(self._wheels.of(companion, python).metadata, pythons.markers(python))
        return [requirement for requirement in wanted if requirement.name != companion.package]

    def lacks(self, lock: Lock, revision: Revision) -> list[Requirement]:
        """The requirements of a revision that a lock does not meet."""
        return _unmet(self.requirements(revision, lock.base.python), lock.base)

    def _asked(self, python: str) -> list[Requirement]:
        return [r for r in self.constraints.requirements if not r.marker or r.marker.evaluate(pythons.markers(python))]

    def unmet_constraints(self, point: Point) -> list[Requirement]:
        """What the user and the benchmarks require, and a point that was locked without them does not meet."""
        return _unmet([r for r in self._asked(point.python) if r.name != self.package.name], point)

    def overruled(self, points: Sequence[Point], installed: Callable[[Point], Path]) -> list[Note]:
        """A lock leaves the package out, so nothing holds its pins to what they require of it. These require more."""
        return [
            notes.OutsideRequirement(f"{name} {version}", str(need), f"{need.name} {point}")
            for point in points
            if point.revision and point.revision.version
            for (name, version), needs in installed_needs(point, installed(point)).items()
            for need in needs
            if need.name == self.package.name and not need.specifier.contains(str(point), prereleases=True)
        ]

    def fitted(self, lock: Lock, revisions: Sequence[Revision]) -> Lock:
        """The lock with whatever it lacks for these revisions added. It is an error if a pin would have to move."""
        if (python := self.constraints.python) and python != lock.base.python:
            raise BuildError(f"Its lock has Python {lock.base.python}, and not {python}.")
        for revision in revisions:
            if self.lacks(lock, revision) or self.unmet_constraints(self.point(lock, revision)):
                lock = self.widened(lock, revision)
        return lock

    def _with_siblings(self, revisions: Sequence[Revision], python: str) -> tuple[list[Requirement], dict[str, str]]:
        """What some revisions need of the index, and the pins of what they take from elsewhere, as the last has it."""
        given = {self.package.name, *(r.name for r in self.constraints.requirements if exact_version(r))}
        wanted, siblings = [], dict[str, str]()
        asked = self._asked(python)
        waiting = [(self.package, each, [*asked, *self.requirements(each, python)]) for each in reversed(revisions)]
        for package, revision, needed in waiting:
            wanted += needed
            elsewhere = sources_of(package, revision).keys() - given
            for need in (each for each in needed if each.name in elsewhere and each.name not in siblings):
                found = sibling(self._packages, package, revision, need.name)
                siblings[need.name] = as_pin(found)
                its_own = needs(self._wheels.of(found, python).metadata, pythons.markers(python), [*need.extras])
                waiting.append((self._packages.get(need.name), found, its_own))
        return wanted, siblings

    def with_own_siblings(self, point: Point) -> Point:
        """The point with what its commit takes from a path or from git, as that commit has it."""
        assert point.revision
        return point.repinned(self._with_siblings([point.revision], point.python)[1] if point.revision.commit else {})

    def _resolve(
        self, revisions: Sequence[Revision], python: str, day: str | None, more: Sequence[Requirement], held: Pins = ()
    ) -> Lock:
        needed, siblings = self._with_siblings(revisions, python)
        wanted = [r for r in (*self._asked(python), *needed, *more) if r.name not in siblings]
        released = tuple((name, pin) for name, pin in held if not of_pin(name, pin).commit)
        resolution = self._resolver.resolve(Target(python, day, self.package.name, released, (), (*siblings,)), wanted)
        left_out = self.companion and self.companion.name
        pins = {name: version for name, version in resolution.pins.items() if name != left_out}
        asked = {r.name for r in (*self.constraints.requirements, *more) if exact_version(r)} | dict(held).keys()
        later = [f"{name} {pins[name]}" for name in resolution.later if name in pins.keys() - asked]
        undated = undated_note(resolution.undated, pins.keys() - asked)
        noted = (*undated, notes.LaterThanDay(day, later, bool(undated))) if later else undated
        return Lock(Point(python, pinned(pins | siblings), variables=self.constraints.variables), day, noted)

    def propose(self, revisions: Sequence[Revision], day: str | None, python: str | None = None) -> Lock:
        """A lock for the requirements of all these revisions as of a day, on the first Python that has one."""
        chosen = python or self.constraints.python
        problems = []
        for choice in self._pythons.choices(day, chosen, self.constraints.requires_python):
            try:
                return self._resolve(revisions, choice, day, ())
            except BuildError as error:
                problems.append(error)
        # An error that only rules out one Python says least, so any other is shown in its place.
        problems.sort(key=lambda error: isinstance(error, WrongPythonError))
        raise problems[0] if problems else BuildError("No Python suits the reproducer.")

    def permitted(self, pins: Mapping[str, str]) -> dict[str, str]:
        """Those of a lock's versions that the user and the benchmarks do not overrule."""
        overruled = {
            r.name for r in self.constraints.requirements if not r.specifier.contains(pins.get(r.name, "0"), True)
        }
        return {name: version for name, version in pins.items() if name not in overruled}

    def within(self, revision: Revision, pins: Mapping[str, str], python: str) -> Lock:
        """What a revision needs, at these versions, and otherwise as of its day."""
        return self._resolve([revision], python, self.package.day(revision), (), pinned(pins))

    def widened(self, lock: Lock, revision: Revision) -> Lock:
        """The lock with what a revision needs added, and no pin moved."""
        released = as_requirements(pin for pin in lock.base.pins if not of_pin(*pin).commit)
        wider = self._resolve([revision], lock.base.python, self.package.day(revision), released)
        return Lock(wider.base, lock.day, lock.notes if lock.base.pins else wider.notes)

    def lacks_platform(self, point: Point) -> bool:
        """Whether a recorded point has a pin that cannot be installed on this kind of machine."""
        if (platform.system(), platform.machine()) == _RECORDED_ON:
            return False
        releases = (self._resolver.index.find(name, version) for name, version in point.pins)
        return any(release and pythons.lacks_platform(release) for release in releases)

    def for_this_platform(self, point: Point) -> Lock:
        """A lock that keeps as many of a point's pins as this kind of machine has wheels for."""
        assert point.revision
        index, tied = self._resolver.index, {*companions(), *(each.name for each in companions().values())}
        here = (pin for pin in point.pins if (release := index.find(*pin)) and not pythons.lacks_platform(release))
        with suppress(BuildError):
            return self.within(point.revision, {name: pin for name, pin in here if name not in tied}, point.python)
        return self.propose([point.revision], self.package.day(point.revision))

    def with_dependency_moved(self, lock: Lock, revisions: Sequence[Revision], name: str) -> Iterator[Lock]:
        """Locks with one dependency moved by a few releases: later ones, then earlier ones."""
        version = dict(lock.base.pins).get(name)
        is_released = version and not of_pin(name, version).commit
        releases = [r for r in self._resolver.index.releases(name) if r.ordinary] if is_released else []
        later = [r for r in releases if r.version > Version(str(version))][:_NEARBY_RELEASES]
        earlier = [r for r in reversed(releases) if r.version < Version(str(version))][:_NEARBY_RELEASES]
        for release in later + earlier:
            try:
                moved = self._resolve(
                    revisions, lock.base.python, lock.day, [Requirement(f"{name}=={release.version}")]
                )
            except BuildError:
                continue
            note = notes.DependencyMoved(name, str(release.version), version)
            yield Lock(moved.base, lock.day, (*moved.notes, note))
