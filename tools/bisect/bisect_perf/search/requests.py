"""How a search talks to the world.

A search is a generator. It yields a request, is sent the reply, and at last returns its answer. It reads no
clock and its coins are seeded, so the same replies always lead to the same requests: feeding it stored
samples resumes it.
"""

import math
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from bisect_perf.model import Block, Line, Method, Point, Sample

T = TypeVar("T")
Pair = tuple[Point, Point]


@dataclass(frozen=True)
class Settings:
    min_change: float = 0.2
    """The smallest step of interest, as a fraction."""
    fixes: bool = False
    """Seek steps that lower the cost."""
    width: int = 1
    """How many blocks can run at once."""
    together: int = 1
    """How many points a block should hold, because their untimed work overlaps."""
    most_together: int = 1
    """How many it may hold where that many are sure to be needed."""
    may_pair: bool = False
    """Whether the machine lets processes be timed together."""
    methods: Mapping[str, Method] = field(default_factory=dict)
    """The benchmarks that are not timed in turn."""
    seed: int = 0
    co_measured: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a benchmark, the others that its process yields at no extra cost."""
    witnesses: tuple[str, ...] = ()
    """Benchmarks that nobody asked for and that every process yields, such as a script's wall and CPU time."""
    hints: Sequence[Sample] = ()
    """Samples that are at hand already. They steer, and count towards no verdict."""
    reference: Sequence[Sample] = ()
    """Samples of the slow end. Others are admitted only if they did the same work."""
    inspects: bool = False
    """Whether the workload is the user's own code, so that inspections and whole runs have something to tell."""
    chosen: bool = False
    """Whether --metric or --bench said which costs matter. The whole run's time then has no veto."""

    def in_turn(self, benchmarks: Collection[str]) -> "Settings":
        """These settings, with some benchmarks timed one process at a time."""
        if not any(name in self.methods for name in benchmarks):
            return self
        methods = {name: method for name, method in self.methods.items() if name not in benchmarks}
        return replace(self, methods=methods) if methods else replace(self, methods={}, together=1, most_together=1)

    @property
    def batch(self) -> int:
        """How many points to ask for at a time."""
        return self.width * self.together

    @property
    def smallest(self) -> float:
        """The smallest step of interest, as the log of a ratio."""
        return math.log1p(self.min_change)


@dataclass(frozen=True)
class Outlook:
    """How a search stands, for a person who is waiting for it. Each field is None where nothing can be said."""

    left: Pair | None = None
    """The range that is thought to hold the step."""
    changes: int | None = None
    """How many releases, commits or upgrades that range holds."""
    ratio: float | None = None
    """The best guess so far at the ratio across it, later over earlier."""
    processes_to_go: int | None = None
    """A guess at how many more it takes to settle this step, or this comparison."""


@dataclass(frozen=True)
class Measure:
    """Asks for the samples of these blocks. `purpose` and `outlook` are for the user to read."""

    blocks: tuple[Block, ...]
    purpose: str
    outlook: Outlook = Outlook()


@dataclass(frozen=True)
class News:
    """Tells of a step in the direction sought, as soon as it is suspected, confirmed, cleared or found to be undone."""

    state: Literal["suspect", "confirmed", "cleared", "undone"]
    points: tuple[Point, ...]
    """From the point before the step to the one after it. There are more than two if it is a range."""
    benchmark: str
    ratio: float | None = None


@dataclass(frozen=True)
class Refine:
    """Asks for the finer line of changes between two points, or None."""

    before: Point
    after: Point


@dataclass(frozen=True)
class Undoing:
    """Asks which changes between neighbouring `points` edit the lines of `step`.

    The reply maps a change's position to the share of the step's edits that it undoes. It proves nothing about costs.
    """

    step: Pair
    points: tuple[Point, ...]


@dataclass(frozen=True)
class Without:
    """Asks for a later `point` with `step` undone, or None. If the undo does not apply, the point fails to build."""

    step: Pair
    point: Point


class OutOfTime(Exception):
    """Raised in place of a reply when the budget is spent."""


class NotWorthMore(Exception):
    """Raised inside a search, when what it is pursuing has had the processes that it is worth."""


Search = Generator[Measure | Refine | Undoing | Without | News, Any, T]


def drive(
    search: Search[T],
    measure: Callable[[Measure], Sequence[Sample]],
    zoom: Callable[[Point, Point], Line | None] = lambda before, after: None,
    undoing: Callable[[Undoing], Mapping[int, float]] = lambda request: {},
    hear: Callable[[News], None] = lambda news: None,
    without: Callable[[Without], Point | None] = lambda request: None,
) -> T:
    """Reply to a search until it has its answer."""
    try:
        request = next(search)
        while True:
            reply: object
            try:
                match request:
                    case Measure():
                        reply = measure(request)
                    case Refine():
                        reply = zoom(request.before, request.after)
                    case Undoing():
                        reply = undoing(request)
                    case Without():
                        reply = without(request)
                    case News():
                        hear(request)
                        reply = None
            except (OutOfTime, KeyboardInterrupt) as stop:
                request = search.throw(stop)
            else:
                request = search.send(reply)
    except StopIteration as end:
        answer: T = end.value
        return answer
