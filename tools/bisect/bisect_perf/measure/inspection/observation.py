"""What one untimed process saw, read from the probe's events. Amounts are averages over the turns of a window."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from bisect_perf.measure.inspection.sources import Frame, Sources, Stack
from bisect_perf.system.text import printable
from bisect_perf.workloads.outcome import Event, Outcome

Leaves = list[dict[str, Any]]
"""A result, as `probe.inspection.outputs` describes it."""
_TINY_WORK = 1000  # Computing this many elements takes less time than JAX needs to dispatch a call.


class Cost(NamedTuple):
    stack: Stack
    amount: float
    kind: str = ""
    """The phase of a sampled time, or the kind of a program's operation."""


def total(costs: Iterable[Cost]) -> float:
    return sum(cost.amount for cost in costs)


class CompiledStep(NamedTuple):
    """A kind of instruction in optimised HLO. The kind of a call to a library is `library` and its name."""

    kind: str
    in_loop: bool
    array: str
    elements: int
    times: int


class Origin(NamedTuple):
    """One of JAX's operations, which may be a loop."""

    number: int
    kind: str
    signature: str
    stack: Stack
    transposed: bool
    dilation: tuple[int, ...]
    turns: int
    """Of a scan."""


class TimedOperation(NamedTuple):
    """An HLO instruction's seconds and runs in one run of its program."""

    origin: Origin
    loop: Origin | None
    """The outermost loop that it lies in. If that is its origin too, the time is the loop's own."""
    opcode: str
    array: str
    seconds: float
    runs: float
    one_kernel: bool = False
    """Its loop is one kernel, which no profiler opens. The time is the loop's, and this is its largest operation."""


class Profile(NamedTuple):
    operations: list[TimedOperation]
    by_profiler: bool
    """Otherwise they are only those that look costliest, each timed by itself."""
    hlo: str


class Buffer(NamedTuple):
    array: str
    opcode: str
    size: int
    stack: Stack


class CacheMiss(NamedTuple):
    """How a call differed from the last one that missed jit's cache."""

    kind: Literal["function", "identity", "value", "structure", "type"]
    argument: str
    before: str
    after: str


@dataclass(frozen=True, eq=False)
class Lowering:
    """One lowering of a program by JAX, which may lower an equal program many times."""

    name: str
    stack: Stack
    jitted: bool
    """It is false where the program is one step of an eager computation."""
    text: str
    outline: str
    """`text` is a digest of it all, and `outline` of its operations and shapes, which other JAX versions may share."""
    operations: list[Cost]
    work: list[Cost]
    costs: dict[str, float]
    compiled: list[CompiledStep]
    buffers: list[Buffer]
    cache_miss: CacheMiss | None
    profile: Profile | None
    parts: dict[int | None, Event]
    """As StableHLO, the whole of it and, by number, its costliest operations and loops."""

    @property
    def is_tiny(self) -> bool:
        """Whether it computes so little that the time of running it is all dispatch."""
        unbounded = any(cost.kind == "while" or "call" in cost.kind for cost in self.work)
        return bool(self.work) and not unbounded and sum(cost.amount for cost in self.work) < _TINY_WORK


class Executions(NamedTuple):
    calls: float
    seconds: float
    fastest: float
    """The seconds of its quickest call."""


@dataclass(frozen=True)
class WindowCosts:
    turns: int = 1
    seconds: dict[str, float] = field(default_factory=dict)
    counts: dict[str, float] = field(default_factory=dict)
    samples: list[Cost] = field(default_factory=list)
    peaks: list[Cost] = field(default_factory=list)
    lowered: list[Lowering] = field(default_factory=list)
    runs: dict[Lowering, Executions] = field(default_factory=dict)

    @property
    def programs(self) -> list[Lowering]:
        """The distinct programs that were lowered or run in this window."""
        return list({each.text or id(each): each for each in (*self.lowered, *self.runs)}.values())


class TimedSection(NamedTuple):
    """The code between two readings of a clock by the script itself."""

    stack: Stack
    seconds: float
    preparation: float
    """The seconds of it that went into tracing, lowering and compiling."""


@dataclass(frozen=True)
class Observation:
    sources: Sources
    windows: dict[str, WindowCosts] = field(default_factory=dict)
    timed_sections: list[TimedSection] = field(default_factory=list)
    outputs: Leaves | None = None
    stopped_early: bool = False
    """Whether the workload ran out of time and was stopped before its end."""
    missing_hooks: Sequence[str] = ()

    def window(self, name: str) -> WindowCosts:
        return self.windows.get(name) or WindowCosts()


@dataclass(frozen=True)
class CallCounts:
    """How often each function was called in each window, from the process that counts calls."""

    calls: dict[str, dict[Frame, float]]
    outputs: Leaves | None
    stopped_early: bool


@dataclass(frozen=True)
class Record:
    """What a process did: the revision's functions that it entered, by file and name, and what it computed."""

    functions: frozenset[tuple[str, str]]
    outputs: dict[str, Leaves]
    stopped_early: bool = False


def read_call_counts(seen: Event, frame: Callable[[str, int], Frame]) -> CallCounts:
    calls = {name: {frame(file, line): count for file, line, count in rows} for name, rows in seen["calls"].items()}
    return CallCounts(calls, seen["outputs"], seen["stopped_early"])


def _with_dispatch(seconds: dict[str, float], runs: dict[Lowering, Executions]) -> dict[str, float]:
    """The phases, with the executions of tiny programs counted as dispatch."""
    tiny = sum(each.seconds for program, each in runs.items() if program.is_tiny)
    if not tiny or "execution" not in seconds:
        return seconds
    moved = seconds["execution"] * (tiny / sum(each.seconds for each in runs.values()))
    return {**seconds, "execution": seconds["execution"] - moved, "dispatch": seconds.get("dispatch", 0.0) + moved}


def read_observation(outcome: Outcome, sources: Sources, frame: Callable[[str, int], Frame]) -> Observation:
    seen = outcome.of("observation")[0]
    frames = [frame(file, line) for file, line in seen["frames"]]

    def stack(numbers: Sequence[int]) -> Stack:
        return tuple(frames[number] for number in numbers)

    def origin(given: Event) -> Origin:
        read = Origin(**given)
        return read._replace(stack=stack(given["stack"]), dilation=tuple(read.dilation))

    def operation(row: Event) -> TimedOperation:
        return TimedOperation(**row)._replace(origin=origin(row["origin"]), loop=row["loop"] and origin(row["loop"]))

    profiles = {
        event["program"]: Profile([*map(operation, event["operations"])], event["by_profiler"], event["hlo"])
        for event in outcome.of("profile")
    }
    programs = [
        Lowering(
            printable(each["name"]),
            stack(each["stack"]),
            each["jitted"],
            each["text"],
            each["outline"],
            [Cost(stack(at), count, kind) for kind, at, count, _ in each["operations"]],
            [Cost(stack(at), work, kind) for kind, at, _, work in each["operations"]],
            each["costs"],
            [CompiledStep(*step) for step in each["compiled"]],
            [Buffer(array, opcode, size, stack(at)) for array, opcode, size, at in each["buffers"]],
            each["cache_miss"] and CacheMiss(*map(printable, each["cache_miss"])),  # type: ignore[arg-type]
            profiles.get(number),
            {event["number"]: event for event in outcome.of("part") if event["program"] == number},
        )
        for number, each in enumerate(seen["programs"])
    ]

    def window(data: Event) -> WindowCosts:
        turns = data["turns"]
        runs = {
            programs[at]: Executions(calls / turns, spent / turns, best)
            for at, calls, spent, best in data["executions"]
        }
        return WindowCosts(
            turns,
            _with_dispatch(data["seconds"], runs),
            {phase: count / turns for phase, count in data["counts"].items()},
            [Cost(stack(at), seconds / turns, phase) for phase, at, seconds in data["samples"]],
            [Cost(stack(at), size) for at, size in data["peaks"]],
            [programs[number] for number in data["lowered"]],
            runs,
        )

    # A script reads its clock in pairs, to start and to stop. A reading has a stack, and two running totals.
    pairs = zip(seen["readings"][::2], seen["readings"][1::2], strict=False)
    sections = [TimedSection(stack(start[0]), stop[2] - start[2], stop[1] - start[1]) for start, stop in pairs]
    windows = {name: window(data) for name, data in seen["windows"].items()}
    return Observation(sources, windows, sections, seen["outputs"], seen["stopped_early"], seen["missing_hooks"])
