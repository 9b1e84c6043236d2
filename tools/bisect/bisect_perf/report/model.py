"""The answers of the commands. A report's JSON has the same fields as its class."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal

from bisect_perf.model import Change, PinChange, Point, Revision
from bisect_perf.model.samples import Sample
from bisect_perf.report import culprits as wording
from bisect_perf.report.document import Tick
from bisect_perf.report.explanation import Explanation, Figure
from bisect_perf.report.notes import Note
from bisect_perf.system.text import redact_json

SCHEMA = 1
Verdict = Literal["found", "no-change", "inconclusive"]
TIMINGS = {
    "paired": "against a reference process that took quick turns with it, so that the machine's load cancels",
    "side by side": "with both versions running at the same time",
    "in turn": "one process at a time",
}
"""The ways of timing two revisions, the closest first, each with its words in a sentence."""
Likeness = Literal["same", "as before", "different", "unknown"]
"""How a patched revision's outputs compare with the unpatched one's. `as before` is as they were before the culprit.

`same` and `as before` are said only if every output was compared in full.
"""


@dataclass(frozen=True, kw_only=True)
class Reduction:
    """The few of a culprit's changes whose undoing gives the time back."""

    patch: str
    changes: int
    of: int
    """The patch undoes all or part of `changes` of the culprit's hunks, of which there are this many."""
    ratio: float
    """The cost of `applies_to` with this very text applied, over its cost without."""
    interval: tuple[float, float | None]
    applies_to: str
    """A version, or a commit's full hash."""
    lines: int
    benchmark: str
    outputs: Likeness
    complete: bool = True
    """It is false if time ran out, so that a smaller patch may do."""


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What is known of a culprit besides its keys in the JSON. `culprits.py` makes the notes from it."""

    shipped_early: tuple[str, ...] = ()
    """The pre-releases and yanked releases that held the commit before `first_bad_release`."""
    backports: tuple[str, ...] = ()
    """The releases that hold the commit's patch as another commit."""
    may_have_it: tuple[str, ...] = ()
    """The releases within the step that may or may not have it."""
    moved_with: tuple[str, ...] = ()
    """The other packages that moved in the step, and could not be measured apart from the culprit's."""
    cleared: Revision | None = None
    """The revision that was measured on both versions of its companion, which is the culprit."""
    intermediate: str | None = None
    """The version of a companion that was measured in place of `first_bad_release`."""
    upstream: tuple[str, str] | None = None
    """A companion that moved, and the web address of the commits between its two builds."""
    tied: bool = False
    """Its revisions were tried on each other's versions of `moved_with`, and neither ran."""
    needs: tuple[PinChange, ...] = ()
    """The earlier upgrades without which this one has no effect."""
    interpreters: tuple[str, str] | None = None
    """The full versions of the two Pythons that were measured, if the step lies between those."""
    unlike_builds: bool = False
    gradual: bool = False
    unproven: bool = False
    """It holds several releases, or its commits were at hand, and the search ended without proving one."""
    failing: tuple[int, str] | None = None
    """How many of the revisions inside it were seen to fail with one type of error, and an example."""
    obstacle: str | None = None
    """Why the commits were not searched, with the next step."""
    unreduced: str | None = None
    """Why there is no reduction."""
    files: tuple[tuple[str, str], ...] = ()
    """The name and the text of each file in its folder, `culprit-N`."""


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
    reduction: Reduction | None = None
    subject: str | None = None
    url: str | None = None
    """The web address of the commit, or of the range of commits."""
    pull_request: str | None = None
    files: tuple[str, ...] = ()
    """Where no commit is named, these are the files that differ between the two releases' wheels."""
    brought_by: Revision | None = None
    """For a dependency, the release or commit of the package under search with which its pin moved."""
    facts: Facts = field(default=Facts(), repr=False)
    notes: tuple[str, ...] = field(init=False)
    """They cannot be set. Every `replace` words them anew, so they agree with whatever was learnt last."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "notes", wording.notes(self))

    @property
    def largest(self) -> Change:
        return max(self.changes, key=lambda change: change.factor)


@dataclass(frozen=True)
class EndComparison:
    """How one benchmark differs between GOOD and BAD."""

    benchmark: str
    verdict: Literal["slower", "faster", "same", "unclear"]
    change: Change | None
    cause: str | None = None
    """Why it is `unclear`."""
    min_change: float | None = None
    """Its own threshold, in percent."""
    accepted: str | None = None
    """Why the gate lets its slowdown pass."""


@dataclass(frozen=True)
class Unresolved:
    benchmark: str
    ratio: float
    """The part of the change between the ends that no culprit accounts for."""


@dataclass(frozen=True)
class SkippedRevision:
    revision: str
    reason: str


@dataclass(frozen=True)
class PinnedEnvironment:
    """One of the environments that the ends ran in."""

    revision: str
    python: str
    pins: tuple[str, ...]
    variables: dict[str, str]


@dataclass(frozen=True)
class HistoryPosition:
    """The points that share one tick of a plot, because they lie at the same place in history."""

    points: tuple[Point, ...]
    tick: Tick


_NOT_IN_JSON = ("rates", "samples", "history", "scripts", "constraints", "notes", "recommended")


def _in_words(notes: Iterable[Note]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str, notes)))


def _without_facts(items: list[tuple[str, Any]]) -> dict[str, Any]:
    """The JSON has a culprit's facts as its notes."""
    return {name: value for name, value in items if name != "facts"}


@dataclass(frozen=True, kw_only=True)
class BaseReport:
    """How an answer was reached, which every kind of report records."""

    environments: tuple[PinnedEnvironment, ...] = ()
    devices: tuple[str, ...] = ()
    """With `--device gpu`, this names each GPU and driver that took samples."""
    command: str = ""
    runs: int = 0
    seconds: float = 0.0
    machine: str = ""
    titles: dict[str, str] = field(default_factory=dict)
    """By benchmark, what a person would call it."""
    rates: tuple[str, ...] = field(default=(), repr=False)
    """The benchmarks that were printed as a rate. Their costs are the seconds for each item."""
    samples: tuple[Sample, ...] = field(default=(), repr=False)
    history: tuple[HistoryPosition, ...] = field(default=(), repr=False)
    """The places where the samples were taken, in order. Both serve the plots, and are left out of the JSON."""
    notes: tuple[Note, ...] = field(default=(), repr=False)
    """The facts behind `warnings`, which is how the JSON has them."""

    def to_json(self) -> str:
        data = asdict(replace(self, samples=(), history=()), dict_factory=_without_facts)
        data |= {shared.name: data.pop(shared.name) for shared in fields(BaseReport)}  # The answer's keys go first.
        data = {key: value for key, value in data.items() if key not in _NOT_IN_JSON}
        return json.dumps(redact_json(data), indent=2, allow_nan=False) + "\n"


@dataclass(frozen=True, kw_only=True)
class Report(BaseReport):
    """The answer of `find`, `deps` or `compare`."""

    schema: int = SCHEMA
    verdict: Verdict
    package: str | None
    good: str
    bad: str
    fixes: bool = False
    min_change: float = 20.0
    seed: int = 0
    """The seed of the coins that chose each process's revision. `--seed` gives it to another search."""
    culprits: tuple[Culprit, ...] = ()
    ends: tuple[EndComparison, ...] = ()
    timing: dict[str, str] = field(default_factory=dict)
    """By benchmark, one of `TIMINGS`."""
    unresolved: tuple[Unresolved, ...] = ()
    narrowed: Culprit | None = None
    """If the search was interrupted or its budget ran out, this is the unconfirmed range that was left."""
    skipped: tuple[SkippedRevision, ...] = ()
    warnings: tuple[str, ...] = field(init=False)
    advice: tuple[str, ...] = field(init=False)
    recommended: tuple[Note, ...] = field(default=(), repr=False)
    """The facts behind `advice`."""
    scripts: Mapping[str, str] = field(default_factory=dict, repr=False)
    """By benchmark, the largest change first, a script that shows it without this tool. It is left out of the JSON."""
    constraints: str = field(default="", repr=False)
    """From `deps`, the text of constraints.txt. It is left out of the JSON."""

    @property
    def is_accepted(self) -> bool:
        """Whether there are slowdowns, and the gate lets them all pass."""
        return self.verdict == "found" and all(end.accepted for end in self.ends if end.verdict == "slower")

    def __post_init__(self) -> None:
        object.__setattr__(self, "warnings", _in_words(self.notes))
        object.__setattr__(self, "advice", _in_words(self.recommended))


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `find`, `deps` or `compare`. `report` holds what was known by then."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report


@dataclass(frozen=True, kw_only=True)
class ExplainReport(BaseReport):
    """The answer of `explain`: where one reproducer's time goes, or why two differ."""

    schema: int = SCHEMA
    package: str
    revision: str
    reproducers: tuple[str, ...]
    verdict: Literal["explained", "slower", "faster", "same", "unclear"]
    """With one reproducer it is `explained`. With two, it says how the second compares with the first."""
    min_change: float = 20.0
    changes: tuple[Change, ...] = ()
    """Each ratio is the second reproducer's cost over the first's."""
    measured: tuple[Figure, ...] = ()
    """With one reproducer, these are its costs in a single timed process."""
    explanation: Explanation
    warnings: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "warnings", _in_words(self.notes))
