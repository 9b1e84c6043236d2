"""What a report says, and in what order: the answer first, and last what to do."""

from collections.abc import Iterator

from bisect_perf.report.details import details, plots
from bisect_perf.report.document import Bullets, Code, Detail, Heading, Paragraph, Part, Table
from bisect_perf.report.explanation import Explanation
from bisect_perf.report.model import Culprit, ExplainReport, Report
from bisect_perf.report.phrases import CHANGE_HEADER, change_cells, change_table, count, duration, times
from bisect_perf.report.reasons import shown
from bisect_perf.system.text import some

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


def _why(explanation: Explanation) -> Iterator[Part]:
    if lines := explanation.get("summary"):
        yield Bullets(tuple(lines))
    yield from map(Paragraph, explanation.get("notes", ()))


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
    yield from _why(culprit.explanation)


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


def _environments(report: Report | ExplainReport) -> Iterator[Part]:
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


def _closing(report: Report | ExplainReport) -> Iterator[Part]:
    if report.warnings:
        yield Heading("Notes")
        yield from map(Paragraph, report.warnings)
    if report.environments:
        yield from _environments(report)
    yield Heading("To repeat")
    yield Code(report.command)
    yield Paragraph(f"{count(report.runs, 'run')} in {duration(report.seconds)}.")


def search_content(report: Report) -> Iterator[Part]:
    yield Heading(headline(report), level=1)
    for number, culprit in enumerate(report.culprits, 1):
        yield Heading(f"{number}. {title(culprit)}")
        yield from _culprit(culprit)
    if report.narrowed:
        yield Heading(f"Narrowed, but not confirmed: {title(report.narrowed)}")
        yield from _culprit(report.narrowed)
    leading = [change.benchmark for culprit in report.culprits for change in culprit.changes]
    if drawn := plots(report.samples, report.history, [*leading, *(end.benchmark for end in report.ends)]):
        yield Detail((Heading("Every sample"), *drawn))
    for number, culprit in enumerate(report.culprits, 1):
        if "benchmark" in culprit.explanation:
            name = culprit.commit[:9] if culprit.commit else title(culprit)
            yield Detail((Heading(f"Why: {number}. {name}"), *details(culprit.explanation)))
    if report.ends:
        yield from _ends(report)
    yield from _skipped(report)
    yield from _closing(report)
    if report.advice:
        yield Heading("Advice")
        yield from map(Paragraph, report.advice)


def explain_content(study: ExplainReport) -> Iterator[Part]:
    ratio = study.changes[0].ratio if study.changes else 1.0
    answers = {
        "explained": f"where the cost of {study.reproducers[0]} lies",
        "slower": f"B costs {times(ratio)} as much as A",
        "faster": f"A costs {times(1 / ratio)} as much as B",
        "same": f"A and B differ by less than {study.min_change:g}%",
        "unclear": "no difference between A and B was confirmed or ruled out",
    }
    yield Heading(f"{study.package} {study.revision}: {answers[study.verdict]}", level=1)
    if len(study.reproducers) > 1:
        yield from (Paragraph(f"{label}: {name}") for label, name in zip("AB", study.reproducers, strict=True))
    if study.changes:
        yield Table(("benchmark", "A", "B", "B over A", CHANGE_HEADER[-1]), change_table(study.changes).rows)
    if study.measured:
        rows = ((figure["name"], shown(figure["after"], figure["unit"])) for figure in study.measured)
        yield Table(("benchmark", "in one process"), tuple(rows))
    yield from _why(study.explanation)
    if drawn := plots(study.samples, study.history, [change.benchmark for change in study.changes]):
        yield Detail((Heading("Every sample"), *drawn))
    if "benchmark" in study.explanation:
        yield Detail((Heading("In detail"), *details(study.explanation)))
    yield from _closing(study)
