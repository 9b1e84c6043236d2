"""What a command asks of the pipeline, and what is known of the answer so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from bisect_perf.advice.constraints import HeldBack
from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.measure.locks import Locks
from bisect_perf.model import Change, Pair, Revision
from bisect_perf.model.samples import Sample
from bisect_perf.pipeline.setup import Measuring
from bisect_perf.reduce.reducer import Reduced
from bisect_perf.report.explanation import Explanation
from bisect_perf.report.model import Culprit
from bisect_perf.report.notes import Note
from bisect_perf.search.findings import Answer, Step
from bisect_perf.search.requests import Settings
from bisect_perf.workloads.protocol import Selection


@dataclass(frozen=True, kw_only=True)
class Question:
    tools: Toolchain
    measuring: Measuring
    line: Callable[[], Locks]
    """Gives the points from GOOD to BAD. It may take trial runs."""
    package: str | None = None
    """The package that the user named, if any."""
    revisions: Sequence[Revision] = ()
    """Its revisions from GOOD to BAD."""
    wider_line: Callable[[Locks], Locks] | None = None
    """Gives a line whose ends differ in more, which is searched if those of `line` cost the same."""
    blame_all: Callable[[Step], Culprit] | None = None
    """With this, only the ends are compared, and it names the whole of the change from one to the other."""
    accepts: Callable[[Change], str | None] = lambda change: None
    """Why the gate lets a slowdown pass, if it does."""
    application: str | None = None
    """The project whose lock is searched, if that is installed."""
    installer: str = ""
    """The command by which the lock's own tool takes a requirement."""
    repeatable: Sequence[str] = ()
    """The operands for a command that repeats the search, where a pipe's will not do."""
    bad: str | None = None
    """BAD as the report names it, which for `latest` is the release that it stands for."""


@dataclass
class Known:
    """Each pass adds to this, and a report can be made of it at any time."""

    locks: Locks = field(default_factory=Locks)
    selection: Selection = field(default_factory=Selection)
    settings: Settings = field(default_factory=Settings)
    answer: Answer = field(default_factory=Answer)
    culprits: dict[Step, Culprit] = field(default_factory=dict)
    unmeasured: dict[Step, tuple[str, Revision]] = field(default_factory=dict)
    """The first release with a step's commits, and its tag, where it comes after BAD and has not shown the step."""
    explanations: dict[Pair, Explanation] = field(default_factory=dict)
    reductions: dict[Step, Reduced] = field(default_factory=dict)
    samples: tuple[Sample, ...] = ()
    """Those of the search and of the advice."""
    held_back: HeldBack | None = None
    advice: list[Note] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
