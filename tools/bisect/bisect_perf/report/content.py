"""What each command's report says, and in what order: the answer comes first, and what to do about it last."""

import shlex
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from bisect_perf.model import PYTHON
from bisect_perf.model.samples import Sample, has_value, over_limit
from bisect_perf.report import advice
from bisect_perf.report.culprits import released, title
from bisect_perf.report.document import (
    Bullets,
    Code,
    Detail,
    Dot,
    DotKind,
    Filed,
    Heading,
    Paragraph,
    Part,
    Plot,
    Plots,
    Table,
)
from bisect_perf.report.explanation import Explanation
from bisect_perf.report.explanation.details import details
from bisect_perf.report.explanation.summary import operation_name, shown
from bisect_perf.report.model import (
    TIMINGS,
    BaseReport,
    Culprit,
    EndComparison,
    ExplainReport,
    HistoryPosition,
    Reduction,
    Report,
)
from bisect_perf.report.notes import Note
from bisect_perf.report.phrases import CHANGE_HEADER, change_cells, change_table, count, duration, interval_text, times
from bisect_perf.system.text import last_line, some

_MOST_SKIPS = 8  # More reasons for skipping would bury the answer, and the JSON has them all.
_WORST_FIRST = ("slower", "unclear", "faster", "same")
_MOST_PLOTS = 6  # Each plot adds to the page's size, and to the wait for it.
_LEGEND = (
    "A dot is one process, and the line joins the medians. Filled dots confirmed a difference, and a triangle timed "
    "out. Releases are in bold, and a numbered band is a culprit."
)
_LINES_ON_A_TERMINAL, _LINES_IN_A_FILE = 20, 300  # A longer patch is only named.
XLA_FILES = ("reproducer.py", "before.hlo", "after.hlo")
_LONGEST_SCRIPT = 50_000  # GitHub takes 65,536 characters in an issue.
_OUTPUTS = {
    "same": (
        "With it, the reproducer gets the same results from the package, prints the same, and leaves the same files "
        "in its working folder. Times, and single numbers that vary from run to run, were not compared."
    ),
    "as before": "With it, some of the reproducer's outputs differ: those are as they were before the culprit.",
    "different": "With it, the reproducer's outputs differ from those on either side of the culprit.",
    "unknown": "The reproducer's outputs could not be compared in full, so it may do less work.",
}


def _sought(report: Report) -> str:
    return "speed-up" if report.fixes else "slowdown"


def _tally(report: Report) -> str | None:
    """In how many benchmarks the ends differ in the way that is sought, if they do in any."""
    sought = "faster" if report.fixes else "slower"
    changed = sum(end.verdict == sought for end in report.ends)
    return f"{sought} in {changed} of {count(len(report.ends), 'benchmark')}" if changed else None


def _headline(report: Report, if_found: str) -> Heading:
    """It claims no more than the table of the ends shows, and hides no change that the table shows."""
    settled = sum(end.verdict in ("same", "slower" if report.fixes else "faster") for end in report.ends)
    scope = f" in {settled} of {count(len(report.ends), 'benchmark')}" if settled < len(report.ends) else ""
    tally = _tally(report)
    answers = {
        "found": if_found,
        "no-change": f"no-change, no {_sought(report)} of {report.min_change:g}% or more{scope}",
        "inconclusive": f"inconclusive, {tally} but with no confirmed cause" if tally else "inconclusive",
    }
    return Heading(f"{report.package or 'Dependencies'} {report.good} → {report.bad}: {answers[report.verdict]}", 1)


def _why(explanation: Explanation) -> Iterator[Part]:
    if lines := explanation.get("summary"):
        yield Bullets(tuple(lines))
    yield from map(Paragraph, explanation.get("notes", ()))
    for other in explanation.get("others", ()):
        yield Paragraph(f"{other['benchmark']} moved for another reason:")
        yield from _why(other)


def _culprit(culprit: Culprit) -> Iterator[Part]:
    if sentence := released(culprit):
        yield Paragraph(sentence)
    if culprit.pull_request:
        yield Paragraph("Pull request:", culprit.pull_request)
    elif culprit.url:
        yield Paragraph("Commit:" if culprit.commit else "Commits:", culprit.url)
    if culprit.changes:
        yield change_table(culprit.changes)
    if any(pin.package != PYTHON for pin in culprit.pins):
        yield Paragraph(f"Pins that moved: {some([str(pin) for pin in culprit.pins])}.")
    if culprit.candidates:
        yield Paragraph(f"Candidates: {some([commit[:9] for commit in culprit.candidates])}.")
    if culprit.files:
        yield Paragraph(f"Files that differ between the wheels: {some(culprit.files, 20)}.")
    yield from map(Paragraph, culprit.notes)
    yield from _why(culprit.explanation)


def patch_file(number: int) -> str:
    return f"culprit-{number}.patch"


def culprit_folder(number: int) -> str:
    return f"culprit-{number}"


def _xla_files(number: int, culprit: Culprit) -> Iterator[Part]:
    files, folder = dict(culprit.facts.files), culprit_folder(number)
    if not (found := culprit.explanation.get("reproducer")):
        yield from [Filed((Paragraph(f"XLA's optimised HLO is in {folder}/: {', '.join(files)}."),))] * bool(files)
        return
    fast, slow = found["fast"], found["slow"]
    what = "whole program" if found["holds"] == "program" else found["holds"]
    yield Paragraph(
        f"{folder}/reproducer.py needs only jax and NumPy. It holds the {what} as StableHLO, with made-up inputs, and "
        f"{'compiles' if found['phase'] == 'compiling' else 'runs'} {times(found['ratio'])} slower with jaxlib "
        f"{slow['jaxlib']} than with {fast['jaxlib']}. Its optimised HLO is beside it, in before.hlo and after.hlo."
    )
    if len(script := files["reproducer.py"]) <= _LONGEST_SCRIPT:
        yield Filed((Code(script.removesuffix("\n"), "python"),), f"{folder}/reproducer.py")


def _target(reduction: Reduction) -> str:
    return reduction.applies_to if "." in reduction.applies_to else reduction.applies_to[:9]


def patch_parts(number: int, culprit: Culprit) -> Iterator[Part]:
    if not (found := culprit.reduction):
        yield from map(Paragraph, filter(None, [culprit.facts.unreduced]))
        return
    yield Paragraph(
        f"{patch_file(number)} undoes {found.changes} of its {count(found.of, 'change')}, in "
        f"{count(found.lines, 'line')}. On {_target(found)} it measures {times(found.ratio)} "
        f"({interval_text(found.interval)}) in {found.benchmark}."
    )
    unfinished = "" if found.complete else " Time ran out, so --reduce with more time may find a smaller one."
    caveat = "It shows the cause, and has not passed the project's own tests."
    yield Paragraph(f"{_OUTPUTS[found.outputs]} {caveat}{unfinished}")
    code = Code(found.patch.removesuffix("\n").replace("\r\n", "\n"), "diff")
    if found.lines <= _LINES_IN_A_FILE:
        yield code if found.lines <= _LINES_ON_A_TERMINAL else Filed((code,))


def next_steps(report: Report) -> Iterator[Note]:
    """The best come first: the advice to upgrade or to pin, then a flag, and then a patch."""
    yield from report.recommended
    for flag in filter(None, (culprit.explanation.get("flag") for culprit in report.culprits)):
        name, _, value = flag["variable"].partition("=")
        yield advice.SetFlag(flag["gain"], name, command=f"export {name}={shlex.quote(value)}")
    for number, culprit in enumerate(report.culprits, 1):
        if found := culprit.reduction:
            yield advice.ApplyPatch(culprit.package, _target(found), command=f"git apply {patch_file(number)}")


def _ends_table(ends: Iterable[EndComparison]) -> Table:
    rows = ((end.benchmark, *change_cells(end.change), end.verdict) for end in ends)
    return Table((*CHANGE_HEADER, "verdict"), tuple(rows))


def _timing(report: Report) -> Iterator[Part]:
    ways = {words: [name for name, each in report.timing.items() if each == way] for way, words in TIMINGS.items()}
    used = {words: names for words, names in ways.items() if names}
    if len(used) > 1:
        yield Paragraph(" ".join(f"Timed {words}: {some(names, 5)}." for words, names in used.items()))
    elif used:
        yield Paragraph(f"{'All were' if len(report.timing) > 1 else 'It was'} timed {next(iter(used))}.")


def _ends(report: Report) -> Iterator[Part]:
    yield Heading("Between the ends")
    yield _ends_table(report.ends)
    yield from _timing(report)
    if report.verdict == "no-change":
        missed = f"A {_sought(report)} of less than {report.min_change:g}%"
        yield Paragraph(f"{missed} could have been missed; --min-change lowers that.")
    for left in report.unresolved:
        other_way = (left.ratio > 1) == report.fixes
        which = f", which is a {'slowdown' if report.fixes else 'speed-up'}" if other_way else ""
        yield Paragraph(f"Not accounted for: about {times(left.ratio)} in {left.benchmark}{which}.")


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
        if has_value(sample) and sample.point in positions:
            kind: DotKind = "confirm" if sample.role == "confirm" else "search"
            kind = "timeout" if over_limit(sample) else kind
            dots[sample.benchmark].append(Dot(positions[sample.point], sample.value, kind))
            units.setdefault(sample.benchmark, sample.unit)
    names = [name for name in dict.fromkeys(benchmarks) if name in dots]
    own = names if len(names) <= _MOST_PLOTS else names[: _MOST_PLOTS - 1]
    drawn = [Plot(name, units[name], ticks, tuple(dots[name])) for name in own]
    if rest := names[len(own) :]:
        together = tuple(dot for name in rest for dot in _relative(dots[name]))
        drawn.append(Plot(f"The other {len(rest)} benchmarks, each over its first median", "", ticks, together))
    return [Plots(tuple(drawn)), Paragraph(_LEGEND)] if drawn else []


def _samples(report: BaseReport, benchmarks: list[str]) -> Iterator[Part]:
    if drawn := plots(report.samples, report.history, benchmarks):
        yield Detail((Heading("Every sample"), *drawn))


def _skipped(report: Report) -> Iterator[Part]:
    by_reason: dict[str, list[str]] = {}
    for skip in report.skipped:
        by_reason.setdefault(last_line(skip.reason), []).append(skip.revision)
    if by_reason:
        yield Heading("Skipped")
    for reason, revisions in list(by_reason.items())[:_MOST_SKIPS]:
        yield Paragraph(f"{some(revisions)}: {reason}")
    if len(by_reason) > _MOST_SKIPS:
        yield Paragraph("The JSON report lists the rest.")


def _environments(report: BaseReport) -> Iterator[Part]:
    yield Heading("Environment")
    yield from (Paragraph(f"On {device}.") for device in filter(None, (report.machine, *report.devices)))
    listed: set[str] = set()
    for environment in report.environments:
        variables = [f"{name}={value}" for name, value in environment.variables.items()]
        new = [item for item in (*environment.pins, *variables) if item not in listed]
        is_bare = environment.revision == f"Python {environment.python}"
        label = f"At {environment.revision}: " if len(report.environments) > 1 and not is_bare else ""
        yield Paragraph(
            f"{label}Python {environment.python}{', the same but for' if listed and new else ', with' if new else ''}"
        )
        if new:
            yield Code(" ".join(new))
        listed.update(new)


def _closing(report: Report | ExplainReport, *, brief: bool = False) -> Iterator[Part]:
    """A brief closing names only the interpreters and devices, in place of listing every pin."""
    if report.notes:
        yield Heading("Notes")
        yield from _with_commands(report.notes)
    if report.environments and not brief:
        yield from _environments(report)
    yield Heading("To repeat")
    yield Code(report.command)
    pythons = dict.fromkeys(f"Python {environment.python}" for environment in report.environments)
    where = " and ".join([*pythons, *report.devices]) if brief else ""
    yield Paragraph(f"{count(report.runs, 'run')} in {duration(report.seconds)}{where and f', on {where}'}.")


def _with_commands(notes: Iterable[Note]) -> Iterator[Part]:
    """A command is set as code, since prose loses its spaces and line breaks."""
    for note in {str(note): note for note in notes}.values():
        yield Paragraph(note.sentence)
        if note.command:
            yield Code(note.command)


def _bug_title(report: Report) -> Iterator[Part]:
    """It names the largest change between the ends that a culprit has a part in, or else what a reproducer shows."""
    explanations = [culprit.explanation for culprit in report.culprits if "reproducer" in culprit.explanation]
    if most := max(explanations, key=lambda each: each["reproducer"]["ratio"], default=None):
        found, operations = most["reproducer"], most.get("operations")
        what = operation_name(operations[0]) if operations else "a program"
        does = f"{'compiles' if found['phase'] == 'compiling' else 'runs'} {what} {times(found['ratio'])} slower"
        yield Filed((Heading(f"jaxlib {found['slow']['jaxlib']} {does} than {found['fast']['jaxlib']}", 0),))
        return
    blamed = {change.benchmark for culprit in report.culprits for change in culprit.changes}
    sought, sign = ("faster", -1) if report.fixes else ("slower", 1)
    changes = [end.change for end in report.ends if end.change and end.verdict == sought and end.benchmark in blamed]
    if change := max(changes, key=lambda each: each.ratio**sign, default=None):
        words = sought if change.unit == "seconds" else "smaller" if report.fixes else "larger"
        ends = f"{report.package or 'dependencies'} {report.bad} than with {report.good}"
        yield Filed((Heading(f"{change.benchmark} is {times(change.ratio**sign)} {words} with {ends}", 0),))


def _reproducer(report: Report) -> Iterator[Part]:
    if report.reproducer:
        how = "This script shows both ends, with exact pins. Save it as reproducer.py, and run it with uv:"
        yield Filed((Heading("To reproduce"), Paragraph(how), Code("uv run reproducer.py")))
        yield Filed((Code(report.reproducer.removesuffix("\n"), "python"),), "reproducer.py")


def search_content(report: Report) -> Iterator[Part]:
    yield from _bug_title(report)
    yield _headline(report, f"found {count(len(report.culprits), 'speed-up' if report.fixes else 'culprit')}")
    for number, culprit in enumerate(report.culprits, 1):
        yield Heading(f"{number}. {title(culprit)}")
        yield from _culprit(culprit)
        yield from _xla_files(number, culprit)
        yield from patch_parts(number, culprit)
    if report.narrowed:
        yield Heading(f"Narrowed, but not confirmed: {title(report.narrowed)}")
        yield from _culprit(report.narrowed)
    leading = [change.benchmark for culprit in report.culprits for change in culprit.changes]
    yield from _samples(report, [*leading, *(end.benchmark for end in report.ends)])
    for number, culprit in enumerate(report.culprits, 1):
        name = culprit.commit[:9] if culprit.commit else title(culprit)
        for found in (culprit.explanation, *culprit.explanation.get("others", ())):
            if "benchmark" in found:
                which = "" if found is culprit.explanation else f", in {found['benchmark']}"
                yield Detail((Heading(f"Why: {number}. {name}{which}"), *details(found)))
    if report.ends:
        yield from _ends(report)
    yield from _skipped(report)
    yield from _reproducer(report)
    yield from _closing(report)
    if steps := list(next_steps(report)):
        yield Heading("What to do next")
        yield from _with_commands(steps)


def _rank(end: EndComparison) -> tuple[int, float]:
    return _WORST_FIRST.index(end.verdict), -end.change.ratio if end.change and end.verdict == "slower" else 0.0


def compare_content(report: Report) -> Iterator[Part]:
    """It is short enough for a pull request: the answer, and then the benchmarks with the worst first."""
    yield _headline(report, _tally(report) or "found")
    if report.ends:
        yield _ends_table(sorted(report.ends, key=_rank))
        yield from _timing(report)
    yield from _closing(report, brief=True)


def explain_content(report: ExplainReport) -> Iterator[Part]:
    ratio = report.changes[0].ratio if report.changes else 1.0
    answers = {
        "explained": f"where the cost of {report.reproducers[0]} lies",
        "slower": f"B costs {times(ratio)} as much as A",
        "faster": f"A costs {times(1 / ratio)} as much as B",
        "same": f"A and B differ by less than {report.min_change:g}%",
        "unclear": "no difference between A and B was confirmed or ruled out",
    }
    yield Heading(f"{report.package} {report.revision}: {answers[report.verdict]}", level=1)
    if len(report.reproducers) > 1:
        yield from (Paragraph(f"{label}: {name}") for label, name in zip("AB", report.reproducers, strict=True))
    if report.changes:
        yield Table(("benchmark", "A", "B", "B over A", CHANGE_HEADER[-1]), change_table(report.changes).rows)
    if report.verdict == "unclear":
        yield Paragraph("The timings are too noisy to decide. Try a quieter machine or a larger --min-change.")
    if report.measured:
        rows = ((figure["name"], shown(figure["after"], figure["unit"])) for figure in report.measured)
        yield Table(("benchmark", "in one process"), tuple(rows))
    yield from _why(report.explanation)
    yield from _samples(report, [change.benchmark for change in report.changes])
    if "benchmark" in report.explanation:
        yield Detail((Heading("In detail"), *details(report.explanation)))
    yield from _closing(report)
