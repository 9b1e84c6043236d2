"""What a comparison says, short enough for a pull request: the answer, then the benchmarks, worst first."""

from collections.abc import Iterator

from bisect_perf.report.document import Code, Heading, Paragraph, Part, Table
from bisect_perf.report.model import End, Report
from bisect_perf.report.phrases import CHANGE_HEADER, change_cells, count, duration

_ORDER = ("slower", "unclear", "faster", "same")


def _headline(report: Report) -> str:
    sought, what = ("faster", "speed-up") if report.fixes else ("slower", "slowdown")
    changed = sum(end.verdict == sought for end in report.ends)
    answers = {
        "found": f"{sought} in {changed} of {count(len(report.ends), 'benchmark')}",
        "no-change": f"no-change, no {what} of {report.min_change:g}% or more",
        "inconclusive": "inconclusive",
    }
    return f"{report.package} {report.good} → {report.bad}: {answers[report.verdict]}"


def _rank(end: End) -> tuple[int, float]:
    return _ORDER.index(end.verdict), -end.change.ratio if end.change and end.verdict == "slower" else 0.0


def gate_content(report: Report) -> Iterator[Part]:
    yield Heading(_headline(report), level=1)
    if report.ends:
        rows = ((end.benchmark, *change_cells(end.change), end.verdict) for end in sorted(report.ends, key=_rank))
        yield Table((*CHANGE_HEADER, "verdict"), tuple(rows))
    if report.warnings:
        yield Heading("Notes")
        yield from map(Paragraph, report.warnings)
    yield Heading("To repeat")
    yield Code(report.command)
    pythons = [f"Python {python}" for python in dict.fromkeys(each.python for each in report.environments)]
    where = " and ".join([*pythons, *report.devices])
    yield Paragraph(f"{count(report.runs, 'run')} in {duration(report.seconds)}{where and f', on {where}'}.")
