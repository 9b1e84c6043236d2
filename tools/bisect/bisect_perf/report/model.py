"""The answer to a search. Its JSON form is this, field for field."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from bisect_perf.model import Change, PinChange, Point, Sample
from bisect_perf.report.document import Tick
from bisect_perf.report.explanation import Explanation, Figure

SCHEMA = 1
Verdict = Literal["found", "no-change", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class Culprit:
    kind: Literal["commit", "range", "dependency"]
    package: str
    last_good_release: str | None = None
    first_bad_release: str | None = None
    commit: str | None = None
    candidates: tuple[str, ...] = ()
    pins: tuple[PinChange, ...] = ()
    changes: tuple[Change, ...] = ()
    explanation: Explanation = field(default_factory=lambda: Explanation())
    subject: str | None = None
    url: str | None = None
    """The commit, or the range of commits, on the web."""
    pull_request: str | None = None
    files: tuple[str, ...] = ()
    """Where no commit is named, the files that differ between the two releases' wheels."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class End:
    """How one benchmark differs between GOOD and BAD."""

    benchmark: str
    verdict: Literal["slower", "faster", "same", "unclear"]
    change: Change | None


@dataclass(frozen=True)
class Unresolved:
    benchmark: str
    ratio: float
    """The part of the change between the ends that no culprit accounts for."""


@dataclass(frozen=True)
class Skipped:
    revision: str
    reason: str


@dataclass(frozen=True)
class Pinned:
    """One of the environments that the ends ran in."""

    revision: str
    python: str
    pins: tuple[str, ...]
    variables: dict[str, str]


@dataclass(frozen=True)
class Stop:
    """The points that lie at one place in history."""

    points: tuple[Point, ...]
    tick: Tick


@dataclass(frozen=True, kw_only=True)
class Report:
    schema: int = SCHEMA
    verdict: Verdict
    package: str | None
    good: str
    bad: str
    fixes: bool = False
    min_change: float = 20.0
    culprits: tuple[Culprit, ...] = ()
    ends: tuple[End, ...] = ()
    unresolved: tuple[Unresolved, ...] = ()
    narrowed: Culprit | None = None
    """When the budget ran out, the unconfirmed range that was left."""
    skipped: tuple[Skipped, ...] = ()
    warnings: tuple[str, ...] = ()
    advice: tuple[str, ...] = ()
    environments: tuple[Pinned, ...] = ()
    devices: tuple[str, ...] = ()
    """With `--device gpu`, each GPU and driver that took samples."""
    command: str = ""
    runs: int = 0
    seconds: float = 0.0
    samples: tuple[Sample, ...] = field(default=(), repr=False)
    """Every sample taken. These are left out of the JSON."""
    history: tuple[Stop, ...] = field(default=(), repr=False)
    """Where they were taken, in order. This is left out too."""

    def to_json(self) -> str:
        return _json(self)


@dataclass(frozen=True, kw_only=True)
class ExplainReport:
    """The answer of `explain`: where one reproducer's time goes, or why two differ."""

    schema: int = SCHEMA
    package: str
    revision: str
    reproducers: tuple[str, ...]
    verdict: Literal["explained", "slower", "faster", "same", "unclear"]
    """Of two reproducers, what the second is."""
    min_change: float = 20.0
    changes: tuple[Change, ...] = ()
    """The second's cost over the first's."""
    measured: tuple[Figure, ...] = ()
    """One reproducer's costs, from a single timed process."""
    explanation: Explanation
    warnings: tuple[str, ...] = ()
    environments: tuple[Pinned, ...] = ()
    devices: tuple[str, ...] = ()
    command: str = ""
    runs: int = 0
    seconds: float = 0.0
    samples: tuple[Sample, ...] = field(default=(), repr=False)
    history: tuple[Stop, ...] = field(default=(), repr=False)

    def to_json(self) -> str:
        return _json(self)


def _json(report: Report | ExplainReport) -> str:
    data = asdict(replace(report, samples=(), history=()))
    del data["samples"], data["history"]
    return json.dumps(data, indent=2, allow_nan=False) + "\n"
