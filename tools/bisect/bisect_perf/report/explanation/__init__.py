"""An explanation, as the JSON report holds it.

`before` and `after` are the two sides in the order given. With only one side, every `before` is null. Files and
line numbers are those of the slower side.
"""

from typing import Literal, NotRequired, TypedDict

FORMAT = 1
Phase = Literal["import", "tracing", "lowering", "compiling", "dispatch", "execution", "python"]
OUTSIDE_JAX = ("python", "import", "dispatch", None)
"""The phases for which a profile says more than the programs do."""
WindowName = Literal["first", "steady"]
"""`first` covers the first call, or a whole script. `steady` covers one call after the first."""
EditScope = Literal["line", "function"] | None
"""Whether the diff edits a line itself, only the function around it, or neither."""


class Figure(TypedDict):
    name: str
    unit: str
    before: float | None
    after: float


class Place(TypedDict):
    file: str
    line: int
    function: str
    code: str
    changed: EditScope


class Site(Place):
    """A function that holds much of a cost, placed at its costliest line."""

    figures: list[Figure]
    """The first figure is its cost, and the rest are whatever else was counted there."""
    callers: list[Place]


class Loop(Place):
    turns: int | None


class Operation(Place):
    """An operation or a loop of a compiled program that takes longer, at the line that it comes from."""

    name: str
    """As HLO calls it, with JAX's name in brackets where that is another."""
    before: float | None
    after: float
    """Both are seconds in one run of the program."""
    share: float
    """Of the time that the program lost or, with one side, takes."""
    signature: str
    transposed: bool
    dilation: list[int]
    loop: Loop | None
    """The outermost loop that it lies in, or is."""
    is_loop: bool
    alike: bool
    """It is a loop whose operations all grew alike, by no more than the runtime may spend on starting each."""
    one_kernel: NotRequired[bool]
    """XLA runs its loop as one kernel. The times and the share are the loop's, and this is its largest operation."""


class Buffer(Place):
    """A large array that only the slow side's program makes. `name` is the operation that makes it."""

    name: str
    signature: str
    bytes: int


class Part(TypedDict):
    """A program, or a part of it, as StableHLO."""

    holds: str
    """`operation`, `loop` or `program`."""
    text: str
    inputs: list[tuple[str, list[int], float | None]]
    flags: str


class Timing(TypedDict):
    jaxlib: str
    seconds: float


class Reproducer(TypedDict):
    """What a script without the model measured."""

    holds: str
    phase: Phase
    fast: Timing
    slow: Timing
    ratio: float


class Attached(TypedDict):
    """The long texts of an explanation, which a report's JSON leaves out."""

    files: dict[str, str]
    parts: list[Part]
    """What a reproducer may hold, the smallest first."""


class ProgramSummary(TypedDict):
    same: bool
    """Whether the costliest program has the same operations on the same shapes on both sides."""
    totals: list[Figure]
    kinds: list[Figure]
    sites: list[Site]


class Pitfall(TypedDict):
    kind: Literal["never-jitted", "retraced", "compile-timed"]
    text: str
    place: Place | None


class Flag(TypedDict):
    variable: str
    gain: float
    """The confirmed ratio of the cost without the flag to the cost with it."""
    interval: tuple[float, float | None]
    without_it: float
    with_it: float
    unit: str


class Growth(TypedDict):
    """The cost grows as the size to the power of `before`, and then of `after`."""

    sizes: list[int]
    before: float
    after: float


class Stacks(TypedDict):
    unit: str
    folded: list[str]
    """Each line has a stack's functions between semicolons, its cost on the fast side, and that on the slow."""


class Hunk(TypedDict):
    file: str
    text: str


class Outputs(TypedDict):
    same: bool
    text: str


class Explanation(TypedDict, total=False):
    format: int
    summary: list[str]
    benchmark: str
    sides: list[str]
    slower: Literal["before", "after"]
    window: WindowName
    """The window that the benchmark measures."""
    phase: Phase | None
    phases: dict[WindowName, list[Figure]]
    counts: list[Figure]
    program: ProgramSummary
    operations: list[Operation]
    """Those that grew most come first."""
    overhead: bool
    """Every operation grew alike, by no more than the runtime may spend on starting each."""
    buffers: list[Buffer]
    reproducer: Reproducer
    attached: Attached
    packages: list[Figure]
    """Where dependencies came or moved with a revision and hold most of the change, the time that each answers for."""
    python: list[Site]
    calls: list[Figure]
    memory: list[Site]
    traps: list[Pitfall]
    outputs: Outputs
    runtime: str
    """The package that seems to run the same program at another speed. No timing has confirmed that."""
    compiled: str
    """Where the same program runs at another speed, this says how its optimised HLO differs."""
    flag: Flag
    growth: Growth
    stacks: Stacks
    others: list["Explanation"]
    """The explanations of the step's benchmarks that moved for another reason."""
    hunks: list[Hunk]
    notes: list[str]
