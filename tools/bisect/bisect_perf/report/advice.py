"""What a report tells its reader to do. `pins` are requirements, quoted for a shell."""

from collections.abc import Sequence

from bisect_perf.model import Point, Revision
from bisect_perf.report.notes import Note
from bisect_perf.report.phrases import compared
from bisect_perf.system.text import some


class PinFast(Note):
    words = "Go back to the fast version: pin {pins}."
    pins: str


class GoBack(Note):
    words = "Go back to the fast version:"


class StayBefore(Note):
    """No line of releases was searched. `release` is the last that lacks the culprit, if the tags tell."""

    fast: Revision
    release: str | None

    @property
    def sentence(self) -> str:
        released = f" ({self.release} is the last release without it)" if self.release else ""
        other_way = ", or revert the commit:" if self.command else "."
        return f"Stay on {self.fast.package} {self.fast} or earlier{released}{other_way}"


class UseConstraints(Note):
    guilty: Sequence[str]
    needed: Sequence[str]
    """What has to go back with those."""
    ratio: float
    benchmark: str

    @property
    def sentence(self) -> str:
        also = f" Go back to {some(self.needed, 8)} too, since the newer ones cannot be installed with those."
        return (
            f"Go back to {some(self.guilty, 8)}, and keep the other upgrades.{also * bool(self.needed)} It is then "
            f"{compared(self.ratio)} before the upgrade in {self.benchmark}. A file beside this report has them:"
        )


class HeldBackIsSlow(Note):
    words = "Holding back {held:8} is not enough: that is {ratio:compared} before the upgrade in {benchmark}."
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
            f"To {'have this speed-up' if self.fixes else 'avoid the slowdown'}, {ways}, which was measured to be fast."
        )


class DecidedByOther(Note):
    words = "The cause is in {package}, but the version of {other} decides which {package} can be installed."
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
    words = "The newest release, {release}, is still slow: {ratio:compared} {fast} in {benchmark}."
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
        state = "is fast again" if self.wholly else "has lost most of the slowdown"
        cost = f"{compared(self.ratio)} {self.fast} in {self.benchmark}"
        also = f" The newest, {self.newest}, is {compared(self.newest_ratio)} {self.fast}."
        first = f"Of the later releases that were tried, {self.release} is the first that {state}: {cost}."
        return first + also * (self.newest != self.release)


class MoveOn(Note):
    package: str
    release: str
    wholly: bool

    @property
    def sentence(self) -> str:
        what = "is fast again" if self.wholly else "has lost most of the slowdown"
        return f"Upgrade to {self.package} {self.release} or later, which {what}:"


class Upgrade(Note):
    words = "Upgrade to {pin}, which is fast again."
    pin: str


class UpgradeForOne(Note):
    words = "Upgrade to {pin}, which is fast again in the one benchmark that was tried."
    pin: str


class UpgradeForMost(Note):
    words = "Upgrading to {pin} avoids most of the slowdown."
    pin: str


class SetFlag(Note):
    words = "Stay on this version, and set a flag that makes it {gain:times} faster. Add it to any {variable} of yours:"
    gain: float
    variable: str


class ApplyPatch(Note):
    words = (
        "To undo only slowdown {number} below, apply the patch that lies beside this report to {package} {revision}:"
    )
    number: int
    package: str
    revision: str


class SearchOtherWay(Note):
    benchmarks: Sequence[str]
    fixes: bool

    @property
    def sentence(self) -> str:
        how = "without" if self.fixes else "with"
        return (
            f"Some benchmarks changed the other way ({some(self.benchmarks, 3)}). Run {how} --fixes to find the cause."
        )


class FindTheCommit(Note):
    words = "To find the commit, and a patch for it:"


class Accept(Note):
    words = "If the slowdown is meant, add --accept with the benchmark's id, or the Action's label to the pull request."


class Explain(Note):
    words = "Nothing, unless both versions are too slow. Then this shows where the time goes:"


WAYS_OUT = (PinFast, GoBack, StayBefore, UseConstraints, UseFastSide, MoveOn, Upgrade, UpgradeForOne, SetFlag)
"""For one guilty package, any one of these is enough."""
