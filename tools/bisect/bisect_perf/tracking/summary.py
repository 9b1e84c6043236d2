"""What a sweep says at its end, as text and as JSON."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from bisect_perf.report.phrases import count, interval_text, times
from bisect_perf.system.text import printable, redact_json, some
from bisect_perf.tracking.findings import Finding, as_json
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.recorded import Recorded
from bisect_perf.tracking.series import Link, Series

SCHEMA = 1


@dataclass
class Swept:
    """`keys` and `benchmarks` are what was asked for. None stands for all that is recorded."""

    history: str
    device: str = "cpu"
    keys: Collection[str] | None = None
    benchmarks: Collection[str] | None = None
    measured: set[str] = field(default_factory=set)
    searched: int = 0
    problems: dict[str, str] = field(default_factory=dict)
    """What went wrong, by revision or by revision and benchmark."""
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """By the reason, the revisions that were not swept."""
    out_of_time: bool = False

    def links(self, recorded: Recorded) -> list[tuple[Series, Link]]:
        """The paired links within what was asked for, oldest first."""
        rank = recorded.table.rank
        ends = sorted(map(rank, recorded.table.versions if self.keys is None else self.keys))

        def is_asked(series: Series, link: Link) -> bool:
            if self.benchmarks is not None and series.name not in self.benchmarks:
                return False
            return bool(ends) and ends[0] <= rank(link.after) and rank(link.before) <= ends[-1] and is_inside(link)

        def is_inside(link: Link) -> bool:
            """A link that joins the range to older or newer results counts only when it is news."""
            inside = ends[0] <= rank(link.before) and rank(link.after) <= ends[-1]
            return inside or {link.before, link.after} <= self.measured

        own = (each for each in recorded.links() if each[0].paired and each[0].device == self.device)
        return sorted((each for each in own if is_asked(*each)), key=lambda each: rank(each[1].after))


def what_moved(table: LockTable, link: Link) -> str:
    if not link.moves:
        return f"only {table.package} moved"
    return f"{table.package} moved, and so did {some([str(move) for move in link.moves], 4)}"


def _link_lines(swept: Swept, recorded: Recorded) -> Iterator[str]:
    table, by_couple = recorded.table, defaultdict(list)
    for series, link in swept.links(recorded):
        if link.confirmed or (link.unconfirmed and series.is_telling):
            by_couple[link.before, link.after].append((series, link))
    for (before, after), steps in by_couple.items():
        yield f"\n{table.label(before)} → {table.label(after)}: {what_moved(table, steps[0][1])}"
        causes: dict[str, Finding] = {}
        for series, link in sorted(steps, key=lambda step: -step[1].factor):
            ratio, interval = link.estimate
            doubt = "" if link.confirmed else ", unproven"
            yield f"  {times(ratio):>7} ({interval_text(interval)}{doubt})  {series.title}"
            causes |= {finding.id: finding for finding in recorded.causes(series, link)}
        for finding in causes.values():
            yield f"  Finding {finding.id}, {recorded.standing(finding)}: {finding.title}"
            yield from (f"    at {place.file}:{place.line} in {place.function}" for place in finding.places[:1])


def as_text(swept: Swept, recorded: Recorded) -> str:
    steps = [(series, link) for series, link in swept.links(recorded) if link.confirmed]
    noun = "commit" if recorded.table.branch else "release"
    lines = [f"Measured {count(len(swept.measured), noun)}. Confirmed changes: {len(steps)}."]
    lines += [f"Left out ({why}): {some(left, 6)}." for why, left in swept.left_out.items() if left]
    lines += [*_link_lines(swept, recorded), *[""] * bool(swept.problems)]
    lines += [f"{what}: {why}" for what, why in swept.problems.items()]
    if swept.out_of_time:
        lines.append("\nThe --budget ran out. The same command goes on from here.")
    elif not all(recorded.causes(*step) for step in steps):
        lines.append("\nAdd --bisect to search for the causes.")
    return printable("\n".join(lines))


def as_json_text(swept: Swept, recorded: Recorded) -> str:
    def row(series: Series, link: Link) -> dict[str, Any]:
        return {
            "benchmark": series.measured,
            "before": link.before,
            "after": link.after,
            "ratio": link.estimate.ratio,
            "interval": link.estimate.interval,
            "confirmed": link.confirmed,
            "timing": link.timing,
            "machine": link.machine,
            "moved": "both" if link.moves else "package",
            "pins": [asdict(move) for move in link.moves],
            "findings": [finding.id for finding in recorded.causes(series, link)],
        }

    pairs = [row(*each) for each in swept.links(recorded)]
    named = {name for pair in pairs for name in pair["findings"]}
    data = {
        "schema": SCHEMA,
        "package": recorded.table.package,
        "branch": recorded.table.branch,
        "complete": not swept.out_of_time,
        "measured": sorted(swept.measured, key=recorded.table.rank),
        "steps": [pair for pair in pairs if pair["confirmed"]],
        "findings": [as_json(finding) for finding in recorded.findings if finding.id in named],
        "problems": swept.problems,
        "left_out": {why: left for why, left in swept.left_out.items() if left},
        "pairs": pairs,
    }
    return json.dumps(redact_json(data), indent=2, allow_nan=False) + "\n"
