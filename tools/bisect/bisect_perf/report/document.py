"""A report's content apart from its format. Every string is plain text, which each format escapes."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    """Level 0 is a bug report's title."""


@dataclass(frozen=True)
class Paragraph:
    text: str
    link: str | None = None
    """A web address, which is shown after the text."""


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""


@dataclass(frozen=True)
class Bullets:
    items: tuple[str, ...]


@dataclass(frozen=True)
class Diff:
    file: str
    text: str


@dataclass(frozen=True)
class Source:
    """A line of code, with what it costs and the lines that lead to it."""

    where: str
    code: str
    badge: str = ""
    text: str = ""
    callers: tuple["Source", ...] = ()


@dataclass(frozen=True)
class Tick:
    """One release or commit on the horizontal axis of a plot."""

    label: str
    is_release: bool = False
    culprits: tuple[int, ...] = ()
    """The numbers, as the report gives them, of the culprits that first appear at this tick."""


DotKind = Literal["search", "confirm", "timeout"]


class Dot(NamedTuple):
    position: int
    value: float
    kind: DotKind


@dataclass(frozen=True)
class Plot:
    """Samples along a history. A dot's position is an index into `ticks`."""

    title: str
    unit: str
    ticks: tuple[Tick, ...]
    dots: tuple[Dot, ...]


@dataclass(frozen=True)
class Plots:
    plots: tuple[Plot, ...]


@dataclass(frozen=True)
class Flame:
    """A function in a flame graph, with those that it calls."""

    name: str
    costs: str
    width: float
    """Its share of its caller's cost on the slow side."""
    growth: float
    """The share of its cost that is new, down to -1 where all of it went."""
    inner: tuple["Flame", ...]


@dataclass(frozen=True)
class Filed:
    """What belongs in a bug report, and would only fill a terminal. With a `title`, it is folded away under that."""

    parts: tuple["Plain", ...]
    title: str = ""


@dataclass(frozen=True)
class Contents:
    """Where the HTML report lists the headings that follow."""


@dataclass(frozen=True)
class Detail:
    """What only the HTML report has room for."""

    parts: tuple["Plain | Diff | Source | Plots | Flame", ...]


Plain = Heading | Paragraph | Table | Code | Bullets
Part = Plain | Filed | Detail | Contents
