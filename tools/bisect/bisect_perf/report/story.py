"""What a report says, and in what order: the answer first, and last what to do."""

from collections.abc import Iterator

from bisect_perf.report.document import Code, Heading, Paragraph, Part, Table
from bisect_perf.report.model import Culprit, Report
from bisect_perf.report.phrases import CHANGE_HEADER, change_cells, change_table, count, duration, some, times

_MOST_SKIPS = 8


def headline(report: Report) -> str:
    what = "speed-up" if report.fixes else "slowdown"
    answers = {
        "found": f"found {count(len(report.culprits), what if report.fixes else 'culprit')}",
        "no-change": f"no-change, no {what} of {report.min_change:g}% or more",
        "inconclusive": "inconclusive",
    }
    return f"{report.package or 'Dependencies'} {report.good} → {report.bad}: {answers[report.verdict]}"


def title(culprit: Culprit) -> str:
    if culprit.commit:
        return f"{culprit.package} {culprit.commit[:9]} {culprit.subject}"
    releases = f" {culprit.last_good_release} → {culprit.first_bad_release}"
    known = culprit.last_good_release and culprit.first_bad_release
    left = f", among {count(len(culprit.candidates), 'commit')}" if culprit.candidates else ""
    return f"{culprit.package}{releases if known else ''}{left}"


def _culprit(culprit: Culprit) -> Iterator[Part]:
    if culprit.commit and culprit.first_bad_release:
        after = f", after {culprit.last_good_release}" if culprit.last_good_release else ""
        yield Paragraph(f"First released in {culprit.first_bad_release}{after}.")
    if culprit.pull_request:
        yield Paragraph("Pull request:", culprit.pull_request)
    elif culprit.url:
        yield Paragraph("Commit:" if culprit.commit else "Commits:", culprit.url)
    if culprit.changes:
        yield change_table(culprit.changes)
    if culprit.pins:
        yield Paragraph(f"Pins that moved: {some([str(pin) for pin in culprit.pins])}.")
    if culprit.candidates:
        yield Paragraph(f"Candidates: {some([commit[:9] for commit in culprit.candidates])}.")
    if culprit.files:
        yield Paragraph(f"Files that differ between the wheels: {some(culprit.files, 20)}.")
    yield from map(Paragraph, culprit.notes)


def _ends(report: Report) -> Iterator[Part]:
    yield Heading("Between the ends")
    rows = ((end.benchmark, *change_cells(end.change), end.verdict) for end in report.ends)
    yield Table((*CHANGE_HEADER, "verdict"), tuple(rows))
    if report.verdict == "no-change":
        what = "speed-up" if report.fixes else "slowdown"
        yield Paragraph(
            f"A {what} of less than {report.min_change:g}% could have been missed; --min-change lowers that."
        )
    for left in report.unresolved:
        yield Paragraph(f"Not accounted for: about {times(left.ratio)} in {left.benchmark}.")


def _skipped(report: Report) -> Iterator[Part]:
    by_reason: dict[str, list[str]] = {}
    for skip in report.skipped:
        by_reason.setdefault(skip.reason.splitlines()[-1].strip(), []).append(skip.revision)
    if by_reason:
        yield Heading("Skipped")
    for reason, revisions in list(by_reason.items())[:_MOST_SKIPS]:
        yield Paragraph(f"{some(revisions)}: {reason}")
    if len(by_reason) > _MOST_SKIPS:
        yield Paragraph("The JSON report lists the rest.")


def _environments(report: Report) -> Iterator[Part]:
    yield Heading("Environment")
    yield from (Paragraph(f"On {device}.") for device in report.devices)
    shown: set[str] = set()
    for environment in report.environments:
        variables = [f"{name}={value}" for name, value in environment.variables.items()]
        new = [item for item in (*environment.pins, *variables) if item not in shown]
        label = f"At {environment.revision}: " if len(report.environments) > 1 else ""
        yield Paragraph(
            f"{label}Python {environment.python}{', the same but for' if shown and new else ', with' if new else ''}"
        )
        if new:
            yield Code(" ".join(new))
        shown.update(new)


def tell(report: Report) -> Iterator[Part]:
    yield Heading(headline(report), level=1)
    for number, culprit in enumerate(report.culprits, 1):
        yield Heading(f"{number}. {title(culprit)}")
        yield from _culprit(culprit)
    if report.narrowed:
        yield Heading(f"Narrowed, but not confirmed: {title(report.narrowed)}")
        yield from _culprit(report.narrowed)
    if report.ends:
        yield from _ends(report)
    yield from _skipped(report)
    if report.warnings:
        yield Heading("Notes")
        yield from map(Paragraph, report.warnings)
    if report.environments:
        yield from _environments(report)
    yield Heading("To repeat")
    yield Code(report.command)
    yield Paragraph(f"{count(report.runs, 'run')} in {duration(report.seconds)}.")
    if report.advice:
        yield Heading("Advice")
        yield from map(Paragraph, report.advice)
