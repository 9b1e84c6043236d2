"""What only the HTML report has room for: an explanation in full, and every sample."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from bisect_perf.model import Sample
from bisect_perf.report.document import Diff, Dot, DotKind, Flame, Heading, Paragraph, Plain, Plot, Plots, Source, Table
from bisect_perf.report.explanation import OUTSIDE_JAX, Explanation, Figure, Place, ProgramSummary, Site
from bisect_perf.report.flame import flame
from bisect_perf.report.model import HistoryPosition
from bisect_perf.report.phrases import times
from bisect_perf.report.summary import PHASE_NAMES, listed, operation_name, share, shown, where

_Parts = Iterator[Plain | Diff | Source | Flame]
_BADGES = {"line": "changed line", "function": "changed function", None: ""}
_MOST_PLOTS = 6  # Each plot adds to the page's size, and to the wait for it.
_LEGEND = (
    "A dot is one process, and the line joins the medians. Filled dots confirmed a difference, and a triangle timed "
    "out. Releases are in bold, and a numbered band is a culprit."
)


def _table(found: Explanation, title: str, figures: Sequence[Figure]) -> Table:
    def row(figure: Figure) -> tuple[str, ...]:
        before, after = figure["before"], figure["after"]
        name = PHASE_NAMES.get(figure["name"], figure["name"])
        if before is None:
            return name, shown(after, figure["unit"])
        ratio = times(after / before) if before and after else ""
        return name, shown(before, figure["unit"]), shown(after, figure["unit"]), ratio

    sides = found["sides"] if found["sides"][0] == "A" else ("before", "after")
    header = (title, *sides, "ratio") if len(found["sides"]) > 1 else (title, "")
    return Table(header, tuple(map(row, figures)))


def _source(place: Place, text: str = "", callers: Sequence[Place] = ()) -> Source:
    return Source(where(place), place["code"], _BADGES[place["changed"]], text, tuple(map(_source, callers)))


def _sites(title: str, sites: Sequence[Site]) -> _Parts:
    if sites:
        yield Heading(title, 3)
        yield from (_source(site, listed(site["figures"]), site["callers"]) for site in sites)


def _phases(found: Explanation) -> _Parts:
    yield Heading("Phases", 3)
    several = len(found["phases"]) > 1
    titles = {"first": "the first call" if several else "phase", "steady": "each later call"}
    for window in sorted(found["phases"], key=lambda window: window != found["window"]):
        figures = found["phases"][window]
        yield _table(found, titles[window], figures + found["counts"] if window == found["window"] else figures)


def _program(found: Explanation, program: ProgramSummary) -> _Parts:
    yield Heading("The program", 3)
    if program["same"]:
        yield Paragraph("The costliest program has the same operations, on the same shapes, on both sides.")
    yield _table(found, "in all", program["totals"])
    if program["kinds"]:
        yield _table(found, "by kind", program["kinds"])


def _emitters(found: Explanation) -> _Parts:
    if not (program := found.get("program")):
        return
    if program["heaviest"]:
        yield Heading("Operations that take much of the time", 3)
    for operation in program["heaviest"]:
        text = f"{share(operation)}: {operation_name(operation)}; {operation['signature']}"
        yield _source(operation, text, operation["callers"])
    yield from _sites(f"Lines that emit the {'growth' if len(found['sides']) > 1 else 'program'}", program["sites"])


def details(found: Explanation) -> _Parts:
    """An explanation in full. The lines of code to look at come first, and the tables of figures after them."""
    each = " on each side" if len(found["sides"]) > 1 else ""
    outputs = f" {found['outputs']['text']}" if "outputs" in found else ""
    yield Paragraph(f"From one untimed process of {found['benchmark']}{each}, so the times are rough.{outputs}")
    if found["traps"]:
        yield Heading("Traps", 3)
        yield from (_source(t["place"], t["text"]) if t["place"] else Paragraph(t["text"]) for t in found["traps"])
    yield from _sites("Where the peak is allocated", found.get("memory", ()))
    in_python = _sites("Time in Python", found.get("python", ()))
    yield from (
        chain(in_python, _emitters(found)) if found["phase"] in OUTSIDE_JAX else chain(_emitters(found), in_python)
    )
    if stacks := found.get("stacks"):
        yield Heading("Flame graph", 3)
        what = "time" if stacks["unit"] == "microseconds" else stacks["unit"]
        legend = f"Each function lies above those that it calls, and its width shows its {what}"
        colours = " on the slow side. Red is the share that the fast side lacks, and blue is a saving"
        yield Paragraph(f"{legend}{colours if len(found['sides']) > 1 else ''}.")
        yield flame(stacks)
    if found["hunks"]:
        yield Heading("What the change did there", 3)
        yield from (Diff(hunk["file"], hunk["text"]) for hunk in found["hunks"])
    yield from _phases(found)
    if program := found.get("program"):
        yield from _program(found, program)
    if calls := found.get("calls"):
        yield Heading("Calls", 3)
        yield _table(found, "function", calls)


def _relative(dots: Sequence[Dot]) -> Iterator[Dot]:
    start = min(dot.position for dot in dots)
    usual = statistics.median(dot.value for dot in dots if dot.position == start)
    return (dot._replace(value=dot.value / (usual or 1.0)) for dot in dots)


def plots(
    samples: Sequence[Sample], history: Sequence[HistoryPosition], benchmarks: Sequence[str]
) -> list[Plots | Paragraph]:
    """The first few benchmarks get a plot each, and the rest share one."""
    positions = {point: position for position, stop in enumerate(history) for point in stop.points}
    ticks = tuple(stop.tick for stop in history)
    dots: dict[str, list[Dot]] = defaultdict(list)
    units: dict[str, str] = {}
    for sample in samples:
        if not sample.error and sample.role != "trace" and sample.point in positions:
            kind: DotKind = "timeout" if sample.lower_bound else "confirm" if sample.role == "confirm" else "search"
            dots[sample.benchmark].append(Dot(positions[sample.point], sample.value, kind))
            units.setdefault(sample.benchmark, sample.unit)
    names = [name for name in dict.fromkeys(benchmarks) if name in dots]
    own = names if len(names) <= _MOST_PLOTS else names[: _MOST_PLOTS - 1]
    drawn = [Plot(name, units[name], ticks, tuple(dots[name])) for name in own]
    if rest := names[len(own) :]:
        together = tuple(dot for name in rest for dot in _relative(dots[name]))
        drawn.append(Plot(f"The other {len(rest)} benchmarks, each over its first median", "", ticks, together))
    return [Plots(tuple(drawn)), Paragraph(_LEGEND)] if drawn else []
