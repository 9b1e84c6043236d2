"""What to install: measuring whether, and from which release on, the trouble is over."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from bisect_perf.environments.locks import Constraints, Lock, LockProposer
from bisect_perf.environments.upgrades import installed_needs
from bisect_perf.errors import BuildError, OutOfTime
from bisect_perf.history.index import Release
from bisect_perf.history.package import Package, Packages
from bisect_perf.history.shipping import regular
from bisect_perf.lines.attribution import carrier, final_pair
from bisect_perf.measure.sampler import Sampler
from bisect_perf.model import PYTHON, Change, Pair, Point, Revision, moved_pins, of_pin
from bisect_perf.report import advice
from bisect_perf.report.model import Culprit
from bisect_perf.report.notes import Note
from bisect_perf.search.compare import screen
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import Step, fast_first
from bisect_perf.search.requests import Search, Settings
from bisect_perf.system.budget import Budget

_RECOVERED_SHARE = 0.2
"""A release has recovered when less than about this share of the slowdown, in logs, is left."""
MOST_RUNS = 6
"""What is still undecided after this many processes lies near the line, and is judged by its estimate."""
_MOST_FAILURES = 3
"""Releases that do not run tend to come in a row, and each costs a build, so the bisection ends after this many."""


class _Later(NamedTuple):
    """A later release, with its cost over that of the last release before the trouble."""

    version: Version
    ratio: float
    is_slow: bool


Tried = dict[tuple[Point, Version, str], _Later | None]
"""The later releases that were measured, by the fast point and the benchmark. None is for one that does not run."""


def margin_for(change: Change, settings: Settings) -> float:
    """The log of the ratio to the fast side from which a point still counts as slow."""
    return max(settings.smallest, _RECOVERED_SHARE * math.log(change.ratio))


def _first_recovered(newest: _Later, unknown: list[Version], measure: Callable[[Version], _Later | None]) -> _Later:
    """Most repairs come soon, so the releases are halved on a log scale of how far they lie after BAD."""
    first, failures, passed = newest, 0, 0
    with suppress(OutOfTime):
        while unknown and failures < _MOST_FAILURES:
            middle = math.isqrt((passed + 1) * (passed + len(unknown))) - passed - 1
            if (later := measure(unknown[middle])) is None:
                failures += 1
                del unknown[middle]
            elif later.is_slow:
                unknown, passed = unknown[middle + 1 :], passed + middle + 1
            else:
                first, unknown = later, unknown[:middle]
    return first


def _pin(name: str, releases: Sequence[Release], measured: str, *ranges: str) -> str:
    """A requirement that installs the release that was measured: the first of `ranges` that does, or an exact one."""
    wanted, available = Version(measured), [release.version for release in releases if not release.yanked]
    # Installers differ in when a range admits a pre-release, so one is always pinned exactly.
    for each in () if wanted.is_prerelease else ranges:
        each = re.sub(r"\+[\w.]+", "", each)  # A bound may not have a local part, such as `+cpu`.
        if max(SpecifierSet(each).filter(available), default=None) == wanted:
            return f"'{name}{each}'"
    return f"'{name}=={measured}'"


def _held(step: Step, fast: Point) -> list[str]:
    """An exact pin, as at a fast point, for each dependency that moves in a step."""
    versions = dict(fast.pins)
    held = (of_pin(pin.package, versions[pin.package]) for pin in moved_pins(*step.pair) if pin.package in versions)
    return [f"'{each.package}=={each}'" if each.version else f"{each.package} at commit {each}" for each in held]


def release_after_bad(culprit: Culprit, bad: Point, packages: Packages) -> Revision | None:
    """The tag of the first release with a culprit's commits, if BAD does not hold it. The step may be gone by then."""
    first, end = culprit.first_bad_release, bad.revision
    if not (first and end and end.commit and end.package == culprit.package):
        return None
    package = packages.get(culprit.package)
    tag = package.tagged(first)
    return Revision(package.name, commit=tag) if tag and package.history().merge_base(tag, end.commit) != tag else None


def has_step(release: Revision, step: Step, settings: Settings) -> Search[bool]:
    """Does a later revision look to have at least half of a step? One that does not run has not shown it."""
    change = step.largest
    pair = fast_first((step.pair[0], step.pair[1].at(release)), -1 if settings.fixes else 1)
    evidence, margin = Evidence(settings, pair), max(settings.smallest, math.log(change.factor) / 2)
    return screen(evidence, pair, change.benchmark, "trying the first release with that commit", margin)


@dataclass(frozen=True)
class Adviser:
    sampler: Sampler
    settings: Settings
    budget: Budget
    """With none left, the advice rests on what has been `tried`, and is otherwise only the way back."""
    constraints: Constraints
    packages: Packages
    proposer_for: Callable[[Package, Constraints], LockProposer]
    installed: Callable[[Point], Path]
    """Gives the folder that holds a point's pins."""
    installer: str = ""
    """For an application, the command by which its own tool takes a requirement."""
    tried: Tried = field(default_factory=dict)

    def advise(self, culprits: Mapping[Step, Culprit], bad: Point, subject: str | None) -> list[Note]:
        """For each guilty package, what to pin. `subject` is the package that the user named, if any."""
        by_package: dict[str, list[tuple[Step, Culprit]]] = {}
        for step, culprit in culprits.items():
            pair = final_pair(step)
            name = pair[0].revision.package if pair and pair[0].revision else culprit.package
            by_package.setdefault(name, []).append((step, culprit))
        given: list[Note] = []
        for name, found in by_package.items():
            # To be rid of a package's slowdowns, stop before the first. To have its speed-ups, go past the last.
            step, culprit = found[-1 if self.settings.fixes else 0]
            if pair := final_pair(step):
                at_bad = bad.revision.version if bad.revision and name == subject else dict(bad.pins).get(name)
                end = Version(at_bad or str(pair[1]))
                if self.settings.fixes:
                    given += self._to_have(name, step, culprit, pair, end, bad)
                else:
                    back, steps = self._way_back(name, step, culprit, pair), [each for each, _ in found]
                    # If it came with a downgrade, the way forward is the way back.
                    is_downgrade = Version(str(pair[0])) > end
                    given += [back] if is_downgrade else self._with_later(name, subject, steps, pair, end, back)
                if name != culprit.package:
                    given.append(advice.DecidedByOther(culprit.package, name))
            elif culprit.kind == "dependency" or name == PYTHON:
                given += self._of_lock(step)
            elif not self.settings.fixes:
                given += self._of_commits(name, found, bad)
        return given

    def _of_commits(self, name: str, found: Sequence[tuple[Step, Culprit]], bad: Point) -> list[Note]:
        """The search was through commits alone. Releases that come after BAD may still have the repair."""
        (step, first), package = found[0], self.packages.get(name)
        if not (fast := step.pair[0].revision) or not (bad.revision and bad.revision.commit):
            return []
        commits = [culprit.commit for _, culprit in reversed(found) if culprit.commit]
        has_merge = any(len(package.history().commit(commit).parents) > 1 for commit in commits)
        revert = " ".join(["git revert", *["-m 1"] * has_merge, *(commit[:12] for commit in commits)])
        back = advice.StayBefore(fast, first.last_good_release, command=revert if len(commits) == len(found) else "")
        if not package.index or not (end := package.releases_around(bad.revision.commit).last):
            return [back]
        return self._with_later(name, name, [each for each, _ in found], step.pair, Version(end), back)

    def _releases(self, name: str) -> list[Release]:
        index = self.packages.get(name).index
        return index.releases(name) if index else []

    def _of_lock(self, step: Step) -> list[Note]:
        fast, slow = step.pair[::-1] if self.settings.fixes else step.pair
        python, held = fast.python if fast.python != slow.python else None, " ".join(_held(step, fast))
        return [advice.UseFastSide(python, held, self.settings.fixes)] if python or held else []

    def _to_have(self, name: str, step: Step, culprit: Culprit, pair: Pair, end: Version, bad: Point) -> list[Note]:
        """Nothing after `end`, the package's version at BAD, was measured, so the pin stops there."""
        first = culprit.first_bad_release if culprit.package == name else pair[1]
        pin = _pin(name, self._releases(name), str(end), f">={first}", f">={first},<={end}")
        return [advice.PinForSpeedUps(" ".join([pin, *_held(step, bad)]))]

    def _keeping_users(self, name: str, point: Point) -> Constraints:
        """A dependency's later releases must be measured with the packages that use it still installed."""
        known = installed_needs(point, self.installed(point))
        users = [user for (user, _), wanted in known.items() if any(r.name == name for r in wanted)]
        # A project at a commit is on no index, so what it needs is named in its place.
        own = {user: wanted for (user, version), wanted in known.items() if of_pin(user, version).commit}
        users = [*(user for user in users if user not in own), *(r.name for wanted in own.values() for r in wanted)]
        return replace(self.constraints, requirements=(*self.constraints.requirements, *map(Requirement, users)))

    def _way_back(self, name: str, step: Step, culprit: Culprit, pair: Pair) -> Note:
        """`pair` holds the releases around the step."""
        fast, slow = pair
        bound = culprit.first_bad_release if culprit.package == name else slow
        pins = " ".join([_pin(name, self._releases(name), str(fast), f"<{bound}"), *_held(step, fast)])
        if (carried := carrier(step, name)) and (older := carried[0].revision) and older.version:
            pins += f" '{older.package}=={older.version}'"  # Its next release may forbid the fast version.
        return advice.GoBack(command=f"{self.installer} {pins}") if self.installer else advice.PinFast(pins)

    def _with_later(
        self, name: str, subject: str | None, steps: Sequence[Step], pair: Pair, end: Version, back: Note
    ) -> list[Note]:
        """The way `back`, and what the releases after `end` offer. `pair` lies around the first of `steps`."""
        (fast, slow), releases = pair, self._releases(name)
        change = max(steps[0].changes, key=lambda each: each.ratio)
        known = regular({release.version: release.yanked for release in releases})
        if not (later := [version for version in known if version > end]):
            is_newest = end in known and not end.is_prerelease
            return [advice.IsNewest(str(end), name) if is_newest else advice.NoLaterRelease(name), back]
        evidence = Evidence(self.settings, pair)

        def measure(version: Version) -> _Later | None:
            if (key := (fast, version, change.benchmark)) not in self.tried:
                self.budget.check()
                constraints = self.constraints if name == subject else self._keeping_users(name, slow)
                proposer = self.proposer_for(self.packages.get(name), constraints)
                self.tried[key] = self._measure(proposer, evidence, change, version)
            return self.tried[key]

        try:
            newest = measure(later[-1])
        except OutOfTime:
            return [back]
        if newest is None:
            return [advice.NewestDoesNotRun(str(later[-1])), back]
        if newest.is_slow:
            return [advice.NewestIsSlow(str(newest.version), newest.ratio, fast, change.benchmark), back]
        first = _first_recovered(newest, later[:-1], measure)
        wholly, release = max(first.ratio, newest.ratio) < 1 + self.settings.min_change, str(first.version)
        found = advice.Recovered(
            release, first.ratio, fast, change.benchmark, wholly, str(newest.version), newest.ratio
        )
        onward = _pin(name, releases, str(newest.version), f">={release}")
        if self.installer:
            return [advice.MoveOn(name, release, wholly, command=f"{self.installer} {onward}"), found]
        if not wholly:  # Going back is then the better way.
            return [back, advice.UpgradeForMost(onward), found]
        is_for_all = all(change.benchmark in step.benchmarks for step in steps)
        return [advice.Upgrade(onward) if is_for_all else advice.UpgradeForOne(onward), back, found]

    def _measure(self, proposer: LockProposer, evidence: Evidence, change: Change, version: Version) -> _Later | None:
        """Try a release on the search's own lock, and else on one of its day. None means that it runs on neither."""
        revision = Revision(proposer.package.name, version=str(version))
        (fast, slow), margin = evidence.ends, margin_for(change, self.settings)
        for held in (True, False):
            with suppress(BuildError):
                lock = Lock(slow.at(None)) if held else proposer.propose([revision], proposer.package.day(revision))
                if held and proposer.lacks(lock, revision):
                    continue
                own = {name: pin for name, pin in slow.pins if of_pin(name, pin).commit}
                pair, purpose = (
                    (fast, proposer.point(lock, revision).repinned(own)),
                    f"trying the later release {version}",
                )
                until = evidence.processes + MOST_RUNS
                self.sampler.serve(screen(evidence, pair, change.benchmark, purpose, margin, until))
                if (rise := evidence.rise(*pair, change.benchmark)) is not None:
                    return _Later(version, math.exp(rise), rise >= margin)
        return None
