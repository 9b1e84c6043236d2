"""The nouns that every stage shares. All are frozen, and no request holds a local path."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Literal, NamedTuple

Role = Literal["search", "confirm", "sweep", "alone", "trace", "inspect"]
"""Why a sample was taken. The processes of an `alone` block run one at a time, with no other of ours alive.

The last two are untimed. A trace's sample holds only `program`, and an inspection's only what it saw.
"""
Method = Literal["in turn", "side by side", "one core", "slices"]
"""How the processes of a block are timed. docs/method.md says when each way is used."""
PAIRED: tuple[Method, ...] = ("one core", "slices")
"""With these, each process is timed together with the block's anchor."""
Tier = Literal["core", "quick", "full"]
Metric = Literal["auto", "wall", "printed", "memory"]
Pins = tuple[tuple[str, str], ...]
"""Exact versions, as (canonical name, version) in order of name."""
DEVICE = "BISECT_PERF_DEVICE"
"""The environment variable that names a point's device, if that is not the CPU."""
PYTHON = "python"
"""The interpreter's name, where it counts as one more package."""
_OF_COMMIT = "0+commit.g"


def pinned(versions: Mapping[str, str]) -> Pins:
    return tuple(sorted(versions.items()))


def pin_lines(pins: Pins) -> list[str]:
    return [f"{name}=={version}" for name, version in pins]


def digest(*parts: object) -> str:
    """A stable name for JSON data and the nouns below.

    Stored keys are made with it, so the field names of `Revision`, `Point` and `Block` are part of the cache's format.
    """
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=asdict).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Revision:
    """A release on the index (`version`) or a git commit (`commit`) of one package."""

    package: str
    version: str | None = None
    commit: str | None = None

    def __str__(self) -> str:
        return self.version or (self.commit or "")[:9]


def as_pin(revision: Revision) -> str:
    """The version under which a revision can join a point's pins, to leave the place of the revision to another."""
    return revision.version or f"{_OF_COMMIT}{revision.commit}"


def of_pin(name: str, version: str) -> Revision:
    return (
        Revision(name, commit=version.removeprefix(_OF_COMMIT))
        if version.startswith(_OF_COMMIT)
        else Revision(name, version)
    )


@dataclass(frozen=True)
class Point:
    """A Python, exact pins, the revision laid over them, and environment variables."""

    python: str
    pins: Pins = ()
    revision: Revision | None = None
    variables: tuple[tuple[str, str], ...] = ()

    @property
    def device(self) -> str:
        return dict(self.variables).get(DEVICE, "cpu")

    def at(self, revision: Revision | None) -> "Point":
        return replace(self, revision=revision)

    def repinned(self, changes: Mapping[str, str | None]) -> "Point":
        """This point with some pins moved; None removes one."""
        merged = {**dict(self.pins), **changes}
        return replace(self, pins=pinned({name: version for name, version in merged.items() if version}))

    def __str__(self) -> str:
        return str(self.revision or (f"lock {digest(self.pins)[:6]}" if self.pins else f"Python {self.python}"))


@dataclass(frozen=True)
class PinChange:
    package: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        before, after = (
            of_pin(self.package, version) if version else "absent" for version in (self.before, self.after)
        )
        return f"{self.package} {before} → {after}"


def moved_pins(before: Point, after: Point) -> tuple[PinChange, ...]:
    old, new = dict(before.pins), dict(after.pins)
    names = sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))
    return tuple(PinChange(name, old.get(name), new.get(name)) for name in names)


def moves(before: Point, after: Point) -> tuple[PinChange, ...]:
    """All that differs besides the revision, the Python first."""
    python = [PinChange(PYTHON, before.python, after.python)] if before.python != after.python else []
    return (*python, *moved_pins(before, after))


def stretch(before: Point, after: Point) -> str:
    """Describe what lies between two points, for a line of progress."""
    if before.revision != after.revision:
        return f"{before}..{after}"
    pins = moves(before, after)
    moved = f"{len(pins)} pins" if len(pins) > 2 else ", ".join(map(str, pins)) or "a variable"
    return f"the move of {moved}"


@dataclass(frozen=True)
class Block:
    """A request to measure some points, in this order, on one worker: a fresh process for each.

    If any benchmark is paired, the first point is the *anchor*. Its process may stay from one block to the next, and
    gives samples only in the block that starts it. A sweep wants a sample of every point, so it has no such anchor:
    its processes are all new, and are paired with the first.
    """

    points: tuple[Point, ...]
    benchmarks: tuple[str, ...]
    role: Role = "search"
    methods: tuple[tuple[str, Method], ...] = ()
    """The benchmarks that are not to be timed in turn."""
    shortcuts: bool = False
    """Whether the processes may share a parent and compiled programs."""

    @property
    def anchored(self) -> bool:
        return self.role != "sweep" and any(method in PAIRED for _, method in self.methods)


class Survived(NamedTuple):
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
    """Where a sample's value was read, if a script printed it."""

    line: str
    form: Literal["declared", "unit", "bare"] = "unit"
    """It is `declared` a time by a word such as "took", has a `unit` of time, or is a `bare` number."""
    among: int = 1
    """How many values share its label, where only their order tells them apart."""
    rounding: float = 0.0
    """Half of its last digit, as a share of the value. The true value may lie that much higher or lower."""


@dataclass(frozen=True)
class Sample:
    """One benchmark's value from one process, or in `error` the reason why there is none."""

    point: Point
    benchmark: str
    value: float = 0.0
    unit: str = "seconds"
    higher_is_better: bool = False
    lower_bound: bool = False
    """The process timed out, and `value` is how long the measure had been running."""
    seconds: float = 0.0
    """How long it took to obtain the sample, preparation included."""
    error: str = ""
    skipped: bool = False
    """The benchmark does not apply to this point, as opposed to having failed."""
    suspects: tuple[str, ...] = ()
    """The dependencies that the failure's traceback passes through."""
    note: str = ""
    """Something about the process that the user should know."""
    device: str = ""
    """The GPU and its driver, where one was asked for."""
    program: str = ""
    """A fingerprint of the lowered program, where the benchmark has one."""
    run: int = 0
    """The position of `point` in the block."""
    block: str = ""
    worker: str = ""
    role: Role = "search"
    bounds_one_call: bool = False
    """For a lower bound: `value` is known to lie within one timed call, and so is a bound on the benchmark itself."""
    survived: tuple[Survived, ...] = ()
    printed: Printed | None = None
    method: Method = "in turn"
    beside: float = 0.0
    """For a paired sample, the anchor's value at the same time, so that `value` over this is the pair's ratio."""
    allows: Method = "in turn"
    """The way of pairing that would suit the benchmark, by what this process showed."""
    peak: float = 0.0
    """The most memory, in bytes, that the process had used."""
    whole: float = 0.0
    """For a process that ran alone, its seconds from start to exit, less those in which we repeated a benchmark."""
    gaps: tuple[str, ...] = ()
    """What an inspection saw that forbids `no-change`, each with the next step."""
    last_line: str = ""
    """The last that an inspected script or command printed."""
    listing: str = ""
    """Where a process only listed a suite, this is asv's description of the benchmark, as JSON."""

    @property
    def timing(self) -> str:
        """The method, as a report names it."""
        return "paired" if self.method in PAIRED else self.method


@dataclass(frozen=True)
class Change:
    """Cost after over cost before, with a 95% interval whose upper end is None after a timeout."""

    benchmark: str
    ratio: float
    interval: tuple[float, float | None]
    before: float = 0.0
    after: float = 0.0
    unit: str = "seconds"

    @property
    def factor(self) -> float:
        """The size of the change, whichever way it goes. It is at least 1."""
        return max(self.ratio, 1 / self.ratio)

    def inverted(self) -> "Change":
        low, high = self.interval
        interval = (1 / high if high else 0.0, 1 / low if low else None)
        return Change(self.benchmark, 1 / self.ratio, interval, self.after, self.before, self.unit)


@dataclass(frozen=True)
class Line:
    """Points in history order, each one change after the last."""

    points: tuple[Point, ...]
    weights: tuple[float, ...] = ()
    """How likely each change is to matter, relatively. It chooses probes and decides nothing."""
    merged: Point | None = None
    """If the line is a merged branch, this is the merge's other parent."""
    siblings: tuple["Line", ...] = ()
    """The further branches of an octopus merge."""
    compiled: bool = False
    """Each of its points takes long to build."""
