"""How a search talks to the world.

A search is a generator. It yields a request, is sent the reply, and at last returns its answer. It reads no
clock and its coins are seeded, so the same replies always lead to the same requests: feeding it stored
samples resumes it.
"""

import math
import re
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from bisect_perf.errors import OutOfTime
from bisect_perf.model import Line, Outlook, Pair, Point
from bisect_perf.model.samples import Block, Method, Sample

if TYPE_CHECKING:
    from bisect_perf.search.findings import Answer

T = TypeVar("T")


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
    whole_run: tuple[str, ...] = ()
    """The whole run's wall time, and then its CPU time, where a script yields them beside the times that it prints."""
    hints: Sequence[Sample] = ()
    """Samples that are at hand already. They steer, and count towards no verdict."""
    slow_end: Sequence[Sample] = ()
    """Samples of the slow end. Others are admitted only if they did the same work."""
    inspects: bool = False
    """Whether the workload is the user's own code, so that inspections and whole runs have something to tell."""
    chosen: bool = False
    """Whether --metric or --bench said which costs matter. The whole run's time then has no veto."""
    retimed: frozenset[str] = frozenset()
    """The benchmarks that are timed in turn because processes that ran alone contradicted another method."""
    thresholds: Sequence[tuple[str, float]] = ()
    """Another `min_change` for the benchmarks that match a pattern. The last that does holds."""

    def min_change_of(self, benchmark: str) -> float:
        return [self.min_change, *(size for pattern, size in self.thresholds if re.search(pattern, benchmark))][-1]

    def retiming(self, benchmarks: Collection[str]) -> "Settings":
        if not (dropped := self.methods.keys() & benchmarks):
            return self
        methods = {name: method for name, method in self.methods.items() if name not in dropped}
        retimed = replace(self, methods=methods, retimed=self.retimed | dropped)
        return retimed if methods else replace(retimed, together=1, most_together=1)

    @property
    def sought(self) -> Literal["slower", "faster"]:
        return "faster" if self.fixes else "slower"

    @property
    def batch(self) -> int:
        """How many points to ask for at a time."""
        return self.width * self.together

    @property
    def smallest(self) -> float:
        """The smallest step of interest, as the log of a ratio."""
        return math.log1p(self.min_change)


@dataclass(frozen=True)
class Measure:
    """Asks for the samples of these blocks. `purpose` and `outlook` are for the user to read."""

    blocks: tuple[Block, ...]
    purpose: str
    outlook: Outlook = field(default_factory=Outlook)


@dataclass(frozen=True)
class Event:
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


@dataclass(frozen=True)
class Starting:
    """Names the pass that comes next. Whoever drives the search may do something worth more before it goes on."""

    name: Literal["compare", "locate", "confirm", "look for more", "check"]
    so_far: "Answer | None" = None
    """The answer, if the search were to stop here."""


@dataclass(frozen=True)
class HasTime:
    """Asks whether the pass has any of its share of the time left."""


Search = Generator[Measure | Refine | Undoing | Without | Event | Starting | HasTime, Any, T]


def only_while(worth_it: Callable[[], Search[bool]], search: Search[T]) -> Search[T | None]:
    """Pass on a search's requests and its answer. If it asks for samples once they are not worth it, end with None."""
    with closing(search):
        try:
            request = next(search)
            while not isinstance(request, Measure) or (yield from worth_it()):
                request = search.send((yield request))
        except StopIteration as end:
            answer: T = end.value
            return answer
    return None


class Replies(NamedTuple):
    """Whatever answers a search. `OutOfTime` or an interrupt in place of a reply is passed on to the search."""

    measure: Callable[[Measure], Sequence[Sample]]
    refine: Callable[[Point, Point], Line | None] = lambda before, after: None
    undoing: Callable[[Undoing], Mapping[int, float]] = lambda request: {}
    hear: Callable[[Event], None] = lambda event: None
    without: Callable[[Without], Point | None] = lambda request: None
    has_time: Callable[[], bool] = lambda: True

    def _to(self, request: Measure | Refine | Undoing | Without | Event | HasTime) -> object:
        match request:
            case Measure():
                return self.measure(request)
            case Refine():
                return self.refine(request.before, request.after)
            case Undoing():
                return self.undoing(request)
            case Without():
                return self.without(request)
            case Event():
                return self.hear(request)
            case HasTime():
                return self.has_time()

    def advance(self, search: Search[T]) -> "Starting | T":
        """Reply until the search starts another pass, or has its answer."""
        try:
            request = next(search)
            while not isinstance(request, Starting):
                try:
                    reply = self._to(request)
                except (OutOfTime, KeyboardInterrupt) as stop:
                    request = search.throw(stop)
                else:
                    request = search.send(reply)
        except StopIteration as end:
            answer: T = end.value
            return answer
        return request


def drive(search: Search[T], *replies: Any, **named: Any) -> T:
    """Run a search to its answer, with the arguments of `Replies`."""
    advance = Replies(*replies, **named).advance
    while isinstance(reached := advance(search), Starting):
        pass
    return reached
