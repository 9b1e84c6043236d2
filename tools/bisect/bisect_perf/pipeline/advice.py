"""What to install: measuring whether, and from which release on, the trouble is over."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.version import Version

from bisect_perf.environments.locks import Constraints, Lock, LockProposer
from bisect_perf.environments.upgrades import installed_needs
from bisect_perf.errors import BuildError
from bisect_perf.history.package import Package, Packages
from bisect_perf.measure.sampler import Sampler
from bisect_perf.model import Change, Point, Revision
from bisect_perf.pipeline.attribution import release_pair
from bisect_perf.report.model import Culprit
from bisect_perf.report.phrases import times
from bisect_perf.search.compare import screen
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import Settings
from bisect_perf.search.steps import Step

_RECOVERED_SHARE = 0.2
"""A release has recovered when less than about this share of the slowdown, in logs, is left."""
_MOST_FAILURES = 3
"""Releases that do not run tend to come in a row, and each costs a build, so the bisection ends after this many."""


class _Later(NamedTuple):
    """A later release, with its cost over that of the last release before the trouble."""

    version: Version
    ratio: float
    is_slow: bool


def _first_recovered(newest: _Later, unknown: list[Version], measure: Callable[[Version], _Later | None]) -> _Later:
    first, failures = newest, 0
    while unknown and failures < _MOST_FAILURES:
        middle = len(unknown) // 2
        if (later := measure(unknown[middle])) is None:
            failures += 1
            del unknown[middle]
        else:
            first, unknown = (first, unknown[middle + 1 :]) if later.is_slow else (later, unknown[:middle])
    return first


@dataclass(frozen=True)
class Adviser:
    sampler: Sampler
    settings: Settings
    constraints: Constraints
    packages: Packages
    proposer_for: Callable[[Package, Constraints], LockProposer]
    installed: Callable[[Point], Path]
    """Gives the folder that holds a point's pins."""

    def advise(self, steps: Sequence[Step], culprits: Sequence[Culprit], bad: Point, subject: str | None) -> list[str]:
        """For each guilty package, what to pin. `subject` is the package that the user named, if any."""
        if self.settings.fixes:
            name, release = culprits[-1].package, culprits[-1].first_bad_release
            return [f"To have these speed-ups, pin '{name}>={release}'."] if release else []
        first_steps = {
            pair[0].revision.package: (pair, step)
            for step in reversed(steps)
            if (pair := release_pair(step)) and pair[0].revision
        }
        advice = []
        for name, ((fast, slow), step) in first_steps.items():
            at_bad = bad.revision.version if bad.revision and name == subject else dict(bad.pins).get(name)
            constraints = self.constraints if name == subject else self._keeping_users(name, slow)
            proposer = self.proposer_for(self.packages.get(name), constraints)
            advice += self._of_package(
                proposer, fast, slow, max(step.changes, key=lambda c: c.ratio), at_bad or str(slow)
            )
        for culprit, step in zip(culprits, steps, strict=True):
            held = [f"'{pin.package}=={pin.before}'" for pin in culprit.pins if pin.before and pin.package != "python"]
            if held and culprit.kind == "dependency" and not release_pair(step):
                advice.append(f"To avoid the trouble, pin {' '.join(held)}, which was measured to be fast.")
        return advice

    def _keeping_users(self, name: str, point: Point) -> Constraints:
        """A dependency's later releases must be measured with the packages that use it still installed."""
        known = installed_needs(point, self.installed(point))
        users = (user for (user, _), wanted in known.items() if any(r.name == name for r in wanted))
        return replace(self.constraints, requirements=(*self.constraints.requirements, *map(Requirement, users)))

    def _of_package(self, proposer: LockProposer, fast: Point, slow: Point, change: Change, bad: str) -> list[str]:
        """`fast` is the last release before the trouble, `slow` the first that has it, and `bad` the last known to."""
        name, index = proposer.package.name, proposer.package.index
        pin = f"To avoid the trouble, pin '{name}<{slow}'"
        later = [r.version for r in (index.releases(name) if index else ()) if r.ordinary and r.version > Version(bad)]
        if not later:
            return [f"{bad} is the newest release of {name}.", f"{pin}."]
        measure = partial(self._measure, proposer, Evidence(self.settings, (fast, slow)), fast, slow, change)
        if (newest := measure(later[-1])) is None:
            return [f"The newest release, {later[-1]}, does not run this benchmark.", f"{pin}."]
        of_fast = f"the cost of {fast} in {change.benchmark}"
        if newest.is_slow:
            return [
                f"The newest release, {newest.version}, is still slow: about {times(newest.ratio)} {of_fast}.",
                f"{pin}.",
            ]
        first = _first_recovered(newest, later[:-1], measure)
        found = (
            f"{first.version} is the first release measured to have recovered: about {times(first.ratio)} {of_fast}."
        )
        also = f" The newest, {newest.version}, has too: {times(newest.ratio)}." if first != newest else ""
        return [found + also, f"{pin} or '{name}>={first.version}'."]

    def _measure(
        self, proposer: LockProposer, evidence: Evidence, fast: Point, slow: Point, change: Change, version: Version
    ) -> _Later | None:
        """Try a release on the search's own lock, and else on one of its day. None means that it runs on neither."""
        revision = Revision(proposer.package.name, version=str(version))
        margin = max(self.settings.smallest, _RECOVERED_SHARE * math.log(change.ratio))
        for held in (True, False):
            with suppress(BuildError):
                lock = Lock(slow.at(None)) if held else proposer.propose([revision], proposer.package.day(revision))
                if held and proposer.lacks(lock, revision):
                    continue
                pair, purpose = (fast, proposer.point(lock, revision)), f"trying the later release {version}"
                looks_slow = self.sampler.serve(screen(evidence, pair, change.benchmark, purpose, margin))
                if (rise := evidence.rise(*pair, change.benchmark)) is not None:
                    return _Later(version, math.exp(rise), looks_slow and rise >= margin)
        return None
