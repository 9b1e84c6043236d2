"""What to install: measuring whether, and from which release on, the trouble is over."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.version import Version

from bisect_perf.commands.setup import Session
from bisect_perf.environments.locks import Lock, LockProposer
from bisect_perf.environments.upgrades import installed_needs
from bisect_perf.errors import BuildError
from bisect_perf.model import Change, Point, Revision
from bisect_perf.pipeline.attribution import release_pair
from bisect_perf.report.model import Culprit
from bisect_perf.report.phrases import times
from bisect_perf.search.compare import screen
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.steps import Answer

_RECOVERED_SHARE = 0.2
"""A release has recovered when less than about this share of the slowdown, in logs, is left."""
_MOST_FAILURES = 3


class _Advisor:
    """`fast` is the last release before the trouble, `slow` the first that has it."""

    def __init__(self, session: Session, fast: Point, slow: Point, change: Change, is_subject: bool) -> None:
        assert fast.revision and slow.revision
        self._session, self._fast, self._slow, self._change = session, fast, slow, change
        self._package = session.workshop.wheels.package(fast.revision.package)
        wishes = session.wishes
        if not is_subject:  # Keep whatever uses the dependency in the environment.
            known = installed_needs(slow, session.workshop.dependencies(slow))
            users = (name for (name, _), wanted in known.items() if any(r.name == self._package.name for r in wanted))
            wishes = replace(wishes, requirements=(*wishes.requirements, *map(Requirement, users)))
        self._smith = LockProposer(session.workshop, self._package, wishes)
        self._evidence = Evidence(session.settings, (fast, slow))
        self._ratios: dict[Version, float] = {}

    def _is_slow(self, version: Version) -> bool | None:
        """On the search's own lock if the release runs on that, else on one of its day. None if it runs on neither."""
        session, benchmark = self._session, self._change.benchmark
        revision = Revision(self._package.name, version=str(version))
        margin = max(session.settings.smallest, _RECOVERED_SHARE * math.log(self._change.ratio))
        for held in (True, False):
            with suppress(BuildError):
                lock = (
                    Lock(self._slow.at(None)) if held else self._smith.propose([revision], self._package.day(revision))
                )
                if held and self._smith.lacks(lock, revision):
                    continue
                pair = (self._fast, self._smith.point(lock, revision))
                slow = session.ask(
                    screen(self._evidence, pair, benchmark, f"trying the later release {version}", margin)
                )
                if (rise := self._evidence.rise(*pair, benchmark)) is not None:
                    self._ratios[version] = math.exp(rise)
                    return slow and rise >= margin
        return None

    def _cost(self, version: Version) -> str:
        return f"about {times(self._ratios[version])} the cost of {self._fast} in {self._change.benchmark}"

    def advise(self, bad: str) -> list[str]:
        """`bad` is the newest release that is known to be slow."""
        name = self._package.name
        pin = f"To avoid the trouble, pin '{name}<{self._slow}'"
        later = [
            r.version for r in self._session.workshop.index.releases(name) if r.ordinary and r.version > Version(bad)
        ]
        if not later:
            return [f"{bad} is the newest release of {name}.", f"{pin}."]
        newest = later[-1]
        slow = self._is_slow(newest)
        if slow is None:
            return [f"The newest release, {newest}, does not run this benchmark.", f"{pin}."]
        if slow:
            return [f"The newest release, {newest}, is still slow: {self._cost(newest)}.", f"{pin}."]
        first, unknown, failures = newest, later[:-1], 0
        while unknown and failures < _MOST_FAILURES:
            middle = len(unknown) // 2
            slow = self._is_slow(unknown[middle])
            if slow is None:
                failures += 1
                del unknown[middle]
            else:
                first, unknown = (first, unknown[middle + 1 :]) if slow else (unknown[middle], unknown[:middle])
        found = [f"{first} is the first release measured to have recovered: {self._cost(first)}."]
        also = [f"The newest, {newest}, has too: {times(self._ratios[newest])}."] if first != newest else []
        return [" ".join(found + also), f"{pin} or '{name}>={first}'."]


def advise(
    session: Session, answer: Answer, culprits: Sequence[Culprit], ends: Sequence[Point], subject: str | None
) -> list[str]:
    """For each guilty package, what to pin. `ends` is the line that was searched."""
    if session.options.fixes:
        last = culprits[-1]
        return (
            [f"To have these speed-ups, pin '{last.package}>={last.first_bad_release}'."]
            if last.first_bad_release
            else []
        )
    by_package = {
        pair[0].revision.package: (pair, step)
        for step in reversed(answer.steps)
        if (pair := release_pair(step)) and pair[0].revision
    }
    advice = []
    for name, (pair, step) in by_package.items():
        bad = ends[-1].revision.version if ends[-1].revision and name == subject else dict(ends[-1].pins).get(name)
        advisor = _Advisor(session, *pair, max(step.changes, key=lambda change: change.ratio), name == subject)
        advice += advisor.advise(bad or str(pair[1]))
    for culprit, step in zip(culprits, answer.steps, strict=True):
        if culprit.kind == "dependency" and not release_pair(step):
            held = " ".join(
                f"'{pin.package}=={pin.before}'" for pin in culprit.pins if pin.before and pin.package != "python"
            )
            advice += [f"To avoid the trouble, pin {held}, which was measured to be fast."] if held else []
    return advice
