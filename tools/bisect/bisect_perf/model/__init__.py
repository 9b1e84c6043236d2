"""The nouns that every stage shares: revisions, points and lines here, and `samples` and `environment` beside them."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

Tier = Literal["core", "quick", "full"]
Metric = Literal["auto", "wall", "printed", "memory"]
Pins = tuple[tuple[str, str], ...]
"""Exact versions, as (canonical name, version) in order of name."""
DEVICE = "BISECT_PERF_DEVICE"
"""The environment variable that names a point's device, if that is not the CPU."""
PYTHON = "python"
"""The interpreter's name, where it counts as one more package."""
LATEST = "latest"
"""As BAD, it stands for the newest release, or for a lock's requirements as they resolve today."""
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

    @property
    def versions(self) -> dict[str, str]:
        """By package. One may be the revision under test at this point, and a pin at another."""
        return dict(self.pins) | ({self.revision.package: as_pin(self.revision)} if self.revision else {})

    def at(self, revision: Revision | None) -> "Point":
        return replace(self, revision=revision)

    def repinned(self, changes: Mapping[str, str | None]) -> "Point":
        """This point with some pins moved; None removes one."""
        merged = {**dict(self.pins), **changes}
        return replace(self, pins=pinned({name: version for name, version in merged.items() if version}))

    def __str__(self) -> str:
        return str(self.revision or (f"lock {digest(self.pins)[:6]}" if self.pins else f"Python {self.python}"))


Pair = tuple[Point, Point]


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


def _first_few(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")


def stretch(before: Point, after: Point) -> str:
    """Describe what lies between two points, for a line of progress."""
    if before.revision != after.revision:
        return f"{before}..{after}"
    pins = moves(before, after)
    moved = _first_few([pin.package for pin in pins] if len(pins) > 2 else [*map(str, pins)])
    return moved or "a variable"


def named_beside(point: Point, other: Point) -> str:
    """What sets a point apart from another, for a line of progress."""
    if point.revision and point.revision != other.revision:
        return f"{point.revision.package} {point}"
    pins = [f"{pin.package} {of_pin(pin.package, pin.after)}" for pin in moves(other, point) if pin.after]
    return _first_few(pins) or str(point)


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

    def agreeing(self) -> "Change":
        """With `after` as the ratio has it. A median over a median is a worse estimate, and would contradict it."""
        return replace(self, after=self.before * self.ratio) if self.before else self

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
    trying: tuple[Point, ...] = ()
    """The points inside the range that run next."""
