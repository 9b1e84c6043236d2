"""What a report tells its reader to do. `pins` are requirements, quoted for a shell."""

from collections.abc import Sequence

from bisect_perf.model import Point, Revision
from bisect_perf.report.notes import Note
from bisect_perf.report.phrases import times
from bisect_perf.system.text import some


class PinFast(Note):
    words = "To avoid the trouble, pin {pins}."
    pins: str


class GoBack(Note):
    words = "To avoid the trouble, go back:"


class StayBefore(Note):
    """No line of releases was searched. `release` is the last that lacks the culprit, if the tags tell."""

    fast: Revision
    release: str | None

    @property
    def sentence(self) -> str:
        released = f" ({self.release} is the last release without it)" if self.release else ""
        other_way = ", or revert the commit:" if self.command else "."
        return f"To avoid the trouble, stay on {self.fast.package} {self.fast} or earlier{released}{other_way}"


class UseConstraints(Note):
    words = (
        "constraints.txt has everything upgraded but {held:8}. "
        "It measures about {ratio:times} the cost of GOOD in {benchmark}. To install it:"
    )
    held: Sequence[str]
    ratio: float
    benchmark: str


class HeldBackIsSlow(Note):
    words = "Holding back {held:8} is not enough: that leaves about {ratio:times} the cost of GOOD in {benchmark}."
    held: Sequence[str]
    ratio: float
    benchmark: str


class HeldBackDoesNotRun(Note):
    words = "With only {held:8} held back, the reproducer does not run as it did, so there is no constraints.txt."
    held: Sequence[str]


class PinForSpeedUps(Note):
    words = "To have these speed-ups, pin {pins}."
    pins: str


class UseFastSide(Note):
    """No line of releases was searched, so all that is known is the fast side's versions."""

    python: str | None
    pins: str
    fixes: bool

    @property
    def sentence(self) -> str:
        ways = " and ".join(
            filter(None, [self.python and f"use Python {self.python}", self.pins and f"pin {self.pins}"])
        )
        return (
            f"To {'have this speed-up' if self.fixes else 'avoid the trouble'}, {ways}, which was measured to be fast."
        )


class DecidedByOther(Note):
    words = "That step comes with {package}, but {other} decides which one can run."
    package: str
    other: str


class IsNewest(Note):
    words = "{release} is the newest release of {package}."
    release: str
    package: str


class NoLaterRelease(Note):
    words = "{package} has no later release to try."
    package: str


class NewestDoesNotRun(Note):
    words = "The newest release, {release}, does not run this benchmark."
    release: str


class NewestIsSlow(Note):
    words = "The newest release, {release}, is still slow: about {ratio:times} the cost of {fast} in {benchmark}."
    release: str
    ratio: float
    fast: Point
    benchmark: str


class Recovered(Note):
    release: str
    ratio: float
    fast: Point
    benchmark: str
    wholly: bool
    newest: str
    newest_ratio: float

    @property
    def sentence(self) -> str:
        state = "recovered" if self.wholly else "lost most of the slowdown"
        cost = f"about {times(self.ratio)} the cost of {self.fast} in {self.benchmark}"
        also = (
            f" The newest, {self.newest}, has too: {times(self.newest_ratio)}." if self.newest != self.release else ""
        )
        return f"{self.release} is the first release measured to have {state}: {cost}.{also}"


class MoveOn(Note):
    package: str
    release: str
    wholly: bool

    @property
    def sentence(self) -> str:
        what = "the repair" if self.wholly else "most of the repair"
        return f"Move on to {self.package} {self.release} or later, which has {what}:"


class Upgrade(Note):
    words = "Upgrade to {pin}, which has the repair."
    pin: str


class UpgradeForOne(Note):
    words = "Upgrade to {pin}, which avoids it in that benchmark; the others were not tried."
    pin: str


class UpgradeForMost(Note):
    words = "Upgrading to {pin} avoids most of it."
    pin: str


class SetFlag(Note):
    words = "To make it {gain:times} faster where it is, set a flag. If your code sets {variable}, add it there:"
    gain: float
    variable: str


class ApplyPatch(Note):
    words = "To see the cause, or to start a repair, apply the patch to {package} {revision}:"
    package: str
    revision: str


class SearchOtherWay(Note):
    benchmarks: Sequence[str]
    fixes: bool

    @property
    def sentence(self) -> str:
        how = "without" if self.fixes else "with"
        return (
            f"Some benchmarks changed the other way ({some(self.benchmarks, 3)}). Run {how} --fixes to find out where."
        )


class Explain(Note):
    words = "If it is slow at both ends, see where the time goes:"
