"""An explanation in full, which only the HTML report has room for."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from bisect_perf.report.document import Diff, Flame, Heading, Paragraph, Plain, Source, Table
from bisect_perf.report.explanation import OUTSIDE_JAX, Explanation, Figure, Place, ProgramSummary, Site, Stacks
from bisect_perf.report.explanation.summary import PHASE_NAMES, buffer_text, listed, operation_text, shown, where
from bisect_perf.report.phrases import times

_Parts = Iterator[Plain | Diff | Source | Flame]
_BADGES = {"line": "changed line", "function": "changed function", None: ""}
_NARROWEST = 0.004  # A box with less than this share of the width could not be seen.
_Row = tuple[list[str], float, float]


def _sides(found: Explanation) -> Sequence[str]:
    return found["sides"] if found["sides"][0] == "A" else ("before", "after")


def _table(found: Explanation, title: str, figures: Sequence[Figure]) -> Table:
    """Times are given as shares of their side's whole."""
    timed = [figure for figure in figures if figure["unit"] == "seconds"]
    wholes = (sum(each["before"] or 0.0 for each in timed), sum(each["after"] for each in timed))

    def row(figure: Figure) -> tuple[str, ...]:
        before, after = figure["before"], figure["after"]
        cells = [
            f"{value / (whole or 1):.0%}" if figure in timed else shown(value, figure["unit"])
            for value, whole in zip((before, after), wholes, strict=True)
            if value is not None
        ]
        ratio = [] if before is None else [times(after / before) if before and after and figure not in timed else ""]
        return PHASE_NAMES.get(figure["name"], figure["name"]), *cells, *ratio

    header = (title, *_sides(found), "") if len(found["sides"]) > 1 else (title, "")
    return Table(header, tuple(map(row, figures)))


def _source(place: Place, text: str = "", callers: Sequence[Place] = ()) -> Source:
    return Source(where(place), place["code"], _BADGES[place["changed"]], text, tuple(map(_source, callers)))


def _sites(found: Explanation, title: str, sites: Sequence[Site]) -> _Parts:
    if sites:
        yield Heading(title, 3)
        yield from (_source(site, listed(found, site["figures"]), site["callers"]) for site in sites)


def _phases(found: Explanation) -> _Parts:
    yield Heading("Where the time goes", 3)
    several = len(found["phases"]) > 1
    titles = {"first": "share of the first call" if several else "share of the run", "steady": "share of a later call"}
    for window in sorted(found["phases"], key=lambda window: window != found["window"]):
        figures = found["phases"][window]
        yield _table(found, titles[window], figures + found["counts"] if window == found["window"] else figures)


def _program(found: Explanation, program: ProgramSummary) -> _Parts:
    yield Heading("The program", 3)
    if program["same"]:
        yield Paragraph("The program that runs longest has the same operations, on the same shapes, in both versions.")
    yield _table(found, "in all", program["totals"])
    if program["kinds"]:
        yield _table(found, "by kind", program["kinds"])


def _emitters(found: Explanation) -> _Parts:
    if not (program := found.get("program")):
        return
    if operations := found.get("operations"):
        yield Heading("Operations of the compiled program", 3)
        yield from (_source(operation, operation_text(operation)) for operation in operations)
    yield from _sites(
        found, f"Lines that add {'the new' if len(found['sides']) > 1 else 'its'} operations", program["sites"]
    )


def _box(rows: Sequence[_Row], depth: int, unit: str, outer: float, whole: float) -> Flame:
    fast, slow = sum(row[1] for row in rows), sum(row[2] for row in rows)
    deeper = sorted(row for row in rows if len(row[0]) > depth + 1)
    groups = (list(group) for _, group in groupby(deeper, lambda row: row[0][depth + 1]))
    inner = (_box(g, depth + 1, unit, slow, whole) for g in groups if sum(row[2] for row in g) > _NARROWEST * whole)
    if unit == "microseconds":
        costs = f"{slow / whole:.0%} of the time, of which {max(0.0, 1 - fast / slow):.0%} is new"
    else:
        costs = " → ".join(shown(value, unit * (unit == "bytes")) for value in (fast, slow))
    return Flame(rows[0][0][depth], costs, slow / outer, (slow - fast) / max(slow, fast), tuple(inner))


def flame(stacks: Stacks) -> Flame:
    """Folded stacks as the nested boxes of a differential flame graph."""
    cut = (line.rsplit(" ", 2) for line in stacks["folded"])
    rows = [(path.split(";"), float(fast), float(slow)) for path, fast, slow in cut]
    whole = sum(row[2] for row in rows)
    return _box(rows, 0, stacks["unit"], whole, whole)


def details(found: Explanation) -> _Parts:
    """An explanation in full. The lines of code to look at come first, and the tables of figures after them."""
    each = " for each version" if len(found["sides"]) > 1 else ""
    outputs = f" {found['outputs']['text']}" if "outputs" in found else ""
    yield Paragraph(
        f"This comes from one profiled run of {found['benchmark']}{each}, so the shares are rough.{outputs}"
    )
    if found["traps"]:
        yield Heading("Pitfalls", 3)
        yield from (_source(t["place"], t["text"]) if t["place"] else Paragraph(t["text"]) for t in found["traps"])
    if buffers := found.get("buffers"):
        yield Heading("Large arrays of the compiled program", 3)
        yield from (_source(buffer, buffer_text(buffer)) for buffer in buffers)
    yield from _sites(found, "Where the peak is allocated", found.get("memory", ()))
    in_python = _sites(found, "Time in Python", found.get("python", ()))
    yield from (
        chain(in_python, _emitters(found)) if found["phase"] in OUTSIDE_JAX else chain(_emitters(found), in_python)
    )
    if stacks := found.get("stacks"):
        yield Heading("Flame graph", 3)
        what = "time" if stacks["unit"] == "microseconds" else stacks["unit"]
        legend = f"Each function lies above those that it calls, and its width shows its {what}"
        colours = " in the slow version. Red is the share that the fast one lacks, and blue is a saving"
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
