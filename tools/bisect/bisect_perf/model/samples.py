"""A request for processes, and what comes of each. Both may travel to another machine, so neither has a local path."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar, Literal, NamedTuple, TypeGuard

from bisect_perf.model import Point

Role = Literal["search", "confirm", "sweep", "alone", "trace", "inspect"]
"""Why a process runs. Those of an `alone` block run with no other of ours alive, and the last two are not timed."""
Method = Literal["in turn", "side by side", "one core", "slices"]
"""How the processes of a block are timed. `measure/timing/` has a module for each."""
PAIRED: tuple[Method, ...] = ("one core", "slices")
"""With these, each process is timed together with a reference process."""
Work = Literal["repeated calls", "one busy thread", "other"]
"""What a benchmark was seen to do, which decides how it can be timed."""


@dataclass(frozen=True)
class Block:
    """A request to run some points, in this order, on one worker: a fresh process for each.

    If any benchmark is paired, the first point is that of the reference process. It may stay from one block to the
    next, and gives samples only in the block that starts it. A sweep wants a sample of every point, so its processes
    are all new, and are paired with the first.
    """

    points: tuple[Point, ...]
    benchmarks: tuple[str, ...]
    role: Role = "search"
    methods: tuple[tuple[str, Method], ...] = ()
    """The benchmarks that are not to be timed in turn."""
    may_fork: bool = False
    """Whether the processes may be forked from one that has imported the dependencies."""

    @property
    def has_reference(self) -> bool:
        return self.role != "sweep" and any(method in PAIRED for _, method in self.methods)


class SwallowedError(NamedTuple):
    """A failure after which a process went on: in a thread, in a child, or an exception that the reproducer caught."""

    what: str
    """Its type and place, which are the same wherever it happens again."""
    detail: str = ""
    certain: bool = False
    """Whether it is a failure beyond doubt, and cannot be part of the work that the reproducer means to time."""
    ends: bool = False
    """Whether it is how the process itself ended, as a linter does with a status that is not 0."""

    def __str__(self) -> str:
        return f"{self.what} ({self.detail})" if self.detail else self.what


class Printed(NamedTuple):
    """Where a value was read, if a script printed it."""

    line: str
    form: Literal["declared", "unit", "bare"] = "unit"
    """It is `declared` a time by a word such as "took", has a `unit` of time, or is a `bare` number."""
    among: int = 1
    """How many values share its label, where only their order tells them apart."""
    rounding: float = 0.0
    """Half of its last digit, as a share of the value. The true value may lie that much higher or lower."""
    total: float = 0.0
    """If it comes from a loop, the sum of all the times that this printed."""
    grows: bool = False
    """Whether those times rise from one to the next, so that their mean is no steady state."""


@dataclass(frozen=True)
class Sample:
    """What one process gave for one benchmark. A timed one gives `Measured`, `OverLimit`, `Failed` or `Skipped`."""

    point: Point
    benchmark: str
    _: KW_ONLY
    seconds: float = 0.0
    """How long it took to obtain, preparation included."""
    swallowed: tuple[SwallowedError, ...] = ()
    run: int = 0
    """The position of `point` in the block."""
    block: str = ""
    worker: str = ""
    role: Role = "search"

    @property
    def reason(self) -> str:
        """Why it was not measured, for a person to read."""
        return ""


@dataclass(frozen=True)
class Measured(Sample):
    value: float
    unit: str = "seconds"
    _: KW_ONLY
    higher_is_better: bool = False
    printed: Printed | None = None
    method: Method = "in turn"
    reference: float = 0.0
    """If it was paired, the reference process's value at the same time."""
    work: Work = "other"
    program: str = ""
    """A fingerprint of the lowered program, where the benchmark has one."""
    device: str = ""
    """The GPU and its driver, where one was asked for."""
    peak: float = 0.0
    """The most memory, in bytes, that the process had used."""
    whole: float = 0.0
    """For a process that ran alone, its seconds from start to exit, less those in which we repeated a benchmark."""
    by_position: bool = False
    """The benchmark's parameters read otherwise at this point, and were matched by their position."""
    code: str = ""
    """A digest of all that was installed."""

    @property
    def cost(self) -> float:
        """The value, or for a rate the seconds of one item."""
        return 1 / self.value if self.higher_is_better else self.value

    @property
    def timing(self) -> str:
        """The method, as a report names it."""
        return "paired" if self.method in PAIRED else self.method


@dataclass(frozen=True)
class OverLimit(Sample):
    """The process was stopped at a limit, or was refused the memory that it asked for."""

    value: float = 0.0
    """The seconds or bytes that the benchmark takes at least, or 0 if the limit says nothing of it."""
    _: KW_ONLY
    limit: Literal["time", "memory"] = "time"
    is_one_call: bool = False
    """Whether `value` is known to lie within one timed call. Otherwise it may cover several."""
    higher_is_better: ClassVar[bool] = False
    printed: ClassVar[None] = None

    @property
    def unit(self) -> str:
        return "bytes" if self.limit == "memory" else "seconds"

    @property
    def reason(self) -> str:
        if self.limit == "memory":
            return "it ran out of memory, or used more than --max-memory allows"
        return f"timed out after {self.seconds:.0f} s"


@dataclass(frozen=True)
class Failed(Sample):
    error: str
    _: KW_ONLY
    suspects: tuple[str, ...] = ()
    """The dependencies that the traceback passes through."""
    missing: str = ""
    """The modules or the command that were not found, with spaces between them, if that is the error."""
    cause: str = ""
    """The exception's type, or else how the process ended. Empty if no process failed, as when a build did."""

    @property
    def reason(self) -> str:
        return self.error


@dataclass(frozen=True)
class Skipped(Sample):
    """The benchmark does not apply to this point."""

    why: str

    @property
    def reason(self) -> str:
        return self.why


@dataclass(frozen=True)
class Listed(Sample):
    """A suite was only asked what it holds."""

    details: str = ""
    """What it said of the benchmark, for the workload that asked."""
    error: str = ""
    """If `benchmark` is a module that cannot be imported, why not."""


@dataclass(frozen=True)
class Traced(Sample):
    """The benchmark's program was only lowered."""

    program: str


@dataclass(frozen=True, kw_only=True)
class Inspected(Sample):
    """The process was watched for whatever would spoil a comparison of timed ones."""

    ran_revision: bool = True
    ran_installed_code: bool = True
    written: tuple[str, ...] = ()
    """The files that it left where the next process finds them."""
    state: tuple[str, ...] = ()
    """Those of them that the next process used, and did not simply write again."""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    """What Python opened in the working folder, to read and only to write."""
    platform: str = ""
    """Where JAX computed."""
    installs: bool = False
    """Whether it tried to install packages."""
    last_line: str = ""
    memory_line: str = ""
    """A line in which it printed an amount of memory."""


Valued = Measured | OverLimit


def has_value(sample: Sample) -> TypeGuard[Valued]:
    """Does it give a cost, or at least a lower bound on one?"""
    return isinstance(sample, Measured) or (isinstance(sample, OverLimit) and sample.value > 0)


def has_failed(sample: Sample) -> bool:
    return isinstance(sample, Failed | OverLimit) and not has_value(sample)


def how_it_failed(sample: Sample) -> str:
    """What samples share if they failed alike, whatever their messages say."""
    return (isinstance(sample, Failed) and sample.cause) or type(sample).__name__


def over_limit(sample: Sample) -> bool:
    return isinstance(sample, OverLimit)


def ran_out_of_memory(sample: Sample) -> bool:
    return isinstance(sample, OverLimit) and sample.limit == "memory"


def timed_out(sample: Sample) -> bool:
    return isinstance(sample, OverLimit) and sample.limit == "time"


def with_swallowed(sample: Sample, errors: Iterable[SwallowedError]) -> Sample:
    """Processes that fail in part could get in each other's way, so they are never timed together."""
    swallowed = tuple({error.what: error for error in (*errors, *sample.swallowed)}.values())
    sample = replace(sample, swallowed=swallowed)
    return replace(sample, work="other") if swallowed and isinstance(sample, Measured) else sample


def measured(samples: Iterable[Sample]) -> list[Measured]:
    return [sample for sample in samples if isinstance(sample, Measured)]
