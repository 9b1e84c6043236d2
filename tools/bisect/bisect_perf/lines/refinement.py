"""The finer line between two points: Pythons, upgrades, releases, pre-releases, commits, or a merged branch."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Literal

from packaging.version import Version

from bisect_perf.environments.companions import CompanionResolver
from bisect_perf.environments.pythons import Pythons, installable, markers
from bisect_perf.environments.upgrades import Upgrade, installed_needs
from bisect_perf.environments.wheels import Wheels
from bisect_perf.errors import BuildError, UnreachableError
from bisect_perf.history.git import DEEPEN, CutOffError, IncompleteError
from bisect_perf.history.index import Index
from bisect_perf.history.package import BUILD_FILES, Packages
from bisect_perf.history.reverts import undoing_commits
from bisect_perf.history.wheel import needs
from bisect_perf.lines.crossing import Crossing, line_through
from bisect_perf.model import Line, Pair, PinChange, Point, Revision, as_pin, moved_pins, of_pin
from bisect_perf.profiles import companions
from bisect_perf.search.requests import Undoing
from bisect_perf.system.text import redact

Depth = Literal["releases", "pure commits", "all commits"]
"""How far a search descends. Commits of a compiled package take long to build, so they count only on request."""
_UNLIKELY = 0.02
"""The weight of a commit that touches no installed file, or a pin that never ran. Either can matter unseen."""
_FEW_UPGRADES = 4  # Halving these takes no more processes than seeing where the time grew.
_MUCH_OF_THE_GROWTH = 0.1  # A package in which this share of the time grew is tried before the others.
_NOT_RUN = re.compile(r"(^|/)(tests?/|test_[^/]*\.py$|[^/]*_test\.py$)|\.(md|rst|pyi)$")


def leaders(moved: Sequence[PinChange]) -> list[PinChange]:
    """The moves, less those of companions that only follow one of them."""
    following = {companions()[change.package].name for change in moved if change.package in companions()}
    return [change for change in moved if change.package not in following]


def _unyanked(index: Index, name: str, one: str, other: str, python: str) -> list[Version]:
    """The releases and pre-releases that lead from one version to another."""
    releases = index.between(name, one, other) or index.between(name, other, one)[::-1]
    return [release.version for release in releases if not release.yanked and installable(release, python)]


@dataclass(frozen=True)
class CommitLines:
    """Lines through one package's own history."""

    index: Index
    packages: Packages
    wheels: Wheels
    companion_resolver: CompanionResolver
    depth: Depth
    announce: Callable[[str], None]
    pre: bool = False
    """Whether a step between releases is narrowed by the pre-releases between them."""
    obstacles: dict[Revision, str] = field(default_factory=dict)
    """Why the commits that lead to a release were not searched."""

    def between(self, before: Point, after: Point) -> Line | None:
        old, new = before.revision, after.revision
        assert old and new
        if old.commit and new.commit:
            return self._branch(before, old.commit, new.commit) if before.pins == after.pins else None
        if self.pre and (line := line_through(before, *self._pre_releases(before, after), after)):
            return line
        commits = self.commits_between(before, after)
        if commits and not self._too_costly_to_build(new) and not self._incomplete(commits, new, after.python):
            points = self._carried(before, after, [Revision(new.package, commit=commit) for commit in commits])
            return self.weighted(points, after)
        through = self._carried(before, after, [old, new])
        return Line(tuple(through)) if len(through) > 2 else None

    def _pre_releases(self, before: Point, after: Point) -> Iterator[Point]:
        assert before.revision and after.revision
        name, companion = after.revision.package, companions().get(after.revision.package)
        for release in _unyanked(self.index, name, str(before.revision), str(after.revision), after.python):
            point = before.at(revision := Revision(name, str(release)))
            with suppress(BuildError):
                if companion and before.pins != after.pins:
                    accepted = [str(each.version) for each in self.companion_resolver.accepted(revision, point.python)]
                    usual = (dict(end.pins)[companion.name] for end in (before, after))
                    best = next((each for each in usual if each in accepted), None)
                    point = point.repinned(
                        {companion.name: best or self.companion_resolver.best(revision, point.python)}
                    )
                yield point

    def _too_costly_to_build(self, release: Revision) -> bool:
        compiled = self.index.release(release.package, str(release.version)).compiled
        if compiled and self.depth != "all commits":
            self.obstacles[release] = (
                f"{release.package} is compiled; --build-compiled builds and searches these commits."
            )
            return True
        return False

    def _incomplete(self, commits: Sequence[str], release: Revision, python: str) -> bool:
        """If neither end has a complete checkout, the commits between them are not tried one by one."""
        for commit in (commits[0], commits[-1]):
            try:
                self.wheels.of(Revision(release.package, commit=commit), python)
            except (IncompleteError, UnreachableError) as error:
                obstacle = f"{error} {error.hint}"
                continue
            except BuildError:
                pass
            return False
        self.obstacles[release] = obstacle
        return True

    def commits_between(self, before: Point, after: Point) -> list[str]:
        """The commits from one release to another, or none if they cannot be had."""
        assert before.revision and after.revision
        if self.depth == "releases":
            return []
        package = self.packages.get(after.revision.package)
        wheel = partial(self.wheels.of, python=after.python)
        wheel(after.revision)  # Its metadata may name the repository.
        self.announce(f"reading the history of {package.name}")
        if package.repository is None:
            how = "To search them, get a clone and add --repo PATH."
            where = f"{redact(package.location)} cannot be reached" if package.location else "it names no repository"
            self.obstacles[after.revision] = f"{package.name}'s commits were not searched, because {where}. {how}"
            return []
        old, new = (
            package.commit_of(release, partial(wheel, release)) for release in (before.revision, after.revision)
        )
        path = []
        with suppress(CutOffError):
            path = package.repository.path(old, new) if old and new else []
        if len(path) < 2:
            problem = f"No commits of {package.repository.location} lead from one release to the other"
            shallow = package.repository.boundary
            self.obstacles[after.revision] = f"{problem}. {DEEPEN}" if shallow else f"{problem}; check --repo."
            return []
        return path

    def _carried(self, before: Point, after: Point, revisions: Sequence[Revision]) -> list[Point]:
        if before.pins == after.pins:
            return [before.at(revision) for revision in revisions]
        companion = companions()[revisions[0].package]
        return self.companion_resolver.carry(before, revisions, dict(after.pins)[companion.name])

    def weighted(self, points: Sequence[Point], built: Point, merged: Point | None = None) -> Line:
        """A line of commits, in which those that touch nothing that `built` installs are unlikely suspects."""
        assert built.revision
        commits = list(dict.fromkeys(str(point.revision and point.revision.commit) for point in points))
        wheel = self.wheels.of(built.revision, built.python)
        installed = {*wheel.modules, *BUILD_FILES}

        def matters(file: str) -> bool:
            return not _NOT_RUN.search(file) and any(
                {part, part.partition(".")[0]} & installed for part in file.split("/")
            )

        changed = self.packages.get(built.revision.package).history().changed_files(commits)
        suspects = {commit for commit, files in zip(commits[1:], changed, strict=True) if any(map(matters, files))}
        weights = (
            # A move of the dependencies stands for many commits of theirs.
            len(points) / 4
            if old.at(None) != new.at(None)
            else 1.0
            if new.revision and new.revision.commit in suspects
            else _UNLIKELY
            for old, new in pairwise(points)
        )
        return Line(tuple(points), tuple(weights), merged)

    def _branch(self, before: Point, old: str, new: str) -> Line | None:
        assert before.revision
        name = before.revision.package
        repository = self.packages.get(name).history()
        parents = repository.commit(new).parents
        if len(parents) < 2 or old not in parents:
            return None
        lines = []
        for other in (parent for parent in parents if parent != old):
            points = [before.at(Revision(name, commit=commit)) for commit in repository.path(old, other) or [other]]
            lines.append(self.weighted(points, before, merged=points[-1]))
        return replace(lines[0], siblings=tuple(lines[1:]))

    def undoing(self, request: Undoing) -> dict[int, float]:
        """The changes of a line, be they commits or releases, that bring in a commit which edits a step's lines."""
        (old, new), points = (point.revision for point in request.step), request.points
        if not (old and new and old.commit and new.commit):
            return {}
        if old == new or any(not point.revision or point.revision.package != new.package for point in points):
            return {}
        package = self.packages.get(new.package)
        repository = package.history()

        def commit_of(point: Point) -> str | None:
            assert point.revision
            return package.commit_of(point.revision, partial(self.wheels.of, point.revision, point.python))

        def holds(commit: str, point: Point) -> bool:
            return (own := commit_of(point)) is not None and repository.merge_base(commit, own) == commit

        first, last = commit_of(points[0]), commit_of(points[-1])
        if not first or not last:
            return {}
        files = [file for file in repository.changed_files([old.commit, new.commit])[0] if not _NOT_RUN.search(file)]
        shares = undoing_commits(repository, (old.commit, new.commit), files, first, last)
        # Where one change brings in several, the largest share comes last and so stays.
        in_order = sorted(shares, key=shares.__getitem__)
        return {bisect_left(points, True, lo=1, key=partial(holds, each)) - 1: shares[each] for each in in_order}


@dataclass(frozen=True)
class UpgradeLines:
    """Lines from one set of pins to another: first by package, and then through the guilty package's releases."""

    index: Index
    packages: Packages
    wheels: Wheels
    companion_resolver: CompanionResolver
    installed: Callable[[Point], Path]
    """Gives the folder that holds a point's pins."""
    pre: bool = False
    pins_commits: bool = True
    """Whether a commit can be among a point's pins. A cluster's workers and a device's resolver know only releases."""
    suspicion: Callable[[Pair], Mapping[str, float]] = lambda pair: {}
    """Gives the packages that run at two points, each with the time that grew in it, or nothing if that is unknown."""

    def upgrade(self, before: Point, after: Point) -> Upgrade:
        ends = (installed_needs(end, self.installed(end)) for end in (before, after))
        return Upgrade(before, after, {key: value for known in ends for key, value in known.items()})

    def chain(self, before: Point, after: Point) -> list[Point]:
        return self.upgrade(before, after).chain()

    def _by_package(self, upgrade: Upgrade) -> Line:
        """The packages where the time grew move first, and have most of the weight."""
        grown = self.suspicion((upgrade.before, upgrade.after))
        whole = sum(grown.get(move.package, 0.0) for move in moved_pins(upgrade.before, upgrade.after)) or 1.0
        leading = [name for name in grown if grown[name] >= _MUCH_OF_THE_GROWTH * whole]
        chain = upgrade.chain(first=sorted(leading, key=lambda name: -grown[name]))

        def weight(pair: Pair) -> float:
            names = [move.package for move in moved_pins(*pair) if not grown or move.package in grown]
            return 1 + len(chain) * sum(grown.get(name, 0.0) for name in names) / whole if names else _UNLIKELY

        return Line(tuple(chain), tuple(map(weight, pairwise(chain))))

    def between(self, before: Point, after: Point) -> Line | None:
        upgrade = self.upgrade(before, after)
        if len(chain := upgrade.chain()) > _FEW_UPGRADES + 1:
            return self._by_package(upgrade)
        if len(chain) > 2:
            return Line(tuple(chain))
        moves = [move for move in leaders(moved_pins(before, after)) if move.before and move.after]
        if len(moves) != 1:
            return None
        (move,), subject = moves, before.revision
        name, folded = move.package, {subject.package: as_pin(subject)} if subject else {}
        old, new = (of_pin(name, str(version)).commit for version in (move.before, move.after))
        if old and new and (path := self.packages.get(name).history().path(old, new))[:1] == [old]:
            base = after.repinned({**folded, name: None})
            return Line(tuple(base.at(Revision(name, commit=commit)) for commit in path))
        if old or new:
            return None
        if any(move.package == companion.name for companion in companions().values()):
            nightlies = (
                _unyanked(self.index, move.package, str(move.before), str(move.after), after.python) if self.pre else ()
            )
            return line_through(before, *(before.repinned({move.package: str(each)}) for each in nightlies), after)
        points = [before, *self._releases(upgrade, move), after]
        if subject and subject.commit and not self.pins_commits:
            return line_through(*points)
        # The dependency becomes the revision under test, so that its commits can be searched next.
        return Line(tuple(p.repinned({**folded, name: None}).at(Revision(name, dict(p.pins)[name])) for p in points))

    def _releases(self, upgrade: Upgrade, move: PinChange) -> list[Point]:
        """The sets that hold a release of one package from between its two versions.

        They are consistent, unless an end has been seen to run on a version of it that is not.
        """
        python, name, old, new = upgrade.before.python, move.package, str(move.before), str(move.after)
        index, companion = self.index, companions().get(name)
        releases = index.between(name, old, new) or index.between(name, new, old)[::-1]
        points = []
        for release in (r for r in releases if r.ordinary and installable(r, python)):
            with suppress(BuildError):
                pins = {name: str(release.version)}
                if companion:
                    pins[companion.name] = self.companion_resolver.best(Revision(name, pins[name]), python)
                if not release.compiled:  # A compiled wheel is too large to fetch for its metadata; a run will tell.
                    wheel = self.wheels.of(Revision(name, pins[name]), python)
                    upgrade.known[name, pins[name]] = needs(wheel.metadata, markers(python))
                choices = [end.repinned(pins) for end in (upgrade.before, upgrade.after)]
                points += [*filter(upgrade.is_consistent, choices), *choices[1:] * upgrade.overrides(name)][:1]
        return points


@dataclass(frozen=True)
class Refiner:
    commits: CommitLines
    upgrades: UpgradeLines
    pythons: Pythons
    crossing: Crossing

    def refine(self, before: Point, after: Point) -> Line | None:
        """The finer line between two neighbouring points, if there is one."""
        if before.python != after.python:
            if replace(before, python=after.python) != after:
                return self.crossing.of_python(before, after)
            between = self.pythons.between(before.python, after.python)
            return line_through(before, *(replace(before, python=python) for python in between), after)
        if before.revision == after.revision:
            return self.upgrades.between(before, after) or self.crossing.of_pins(before, after)
        assert after.revision
        follower = companions().get(after.revision.package)
        if any(not follower or change.package != follower.name for change in moved_pins(before, after)):
            return self.crossing.of_revision(before, after)
        return self.commits.between(before, after)
