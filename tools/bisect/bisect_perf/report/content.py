"""What each command's report says, and in what order: the answer, what to do about it, and then the evidence."""

import math
import shlex
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from bisect_perf.model import PYTHON, Change
from bisect_perf.model.samples import Sample, has_value, over_limit
from bisect_perf.report import advice
from bisect_perf.report.culprits import released, title
from bisect_perf.report.document import (
    Bullets,
    Code,
    Contents,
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
from bisect_perf.report.notes import Doubt, Note
from bisect_perf.report.phrases import (
    CHANGE_HEADER,
    change_cells,
    change_table,
    count,
    duration,
    interval_text,
    size,
    times,
)
from bisect_perf.report.titles import titled
from bisect_perf.system.text import last_line, some

_MOST_SKIPS = 8  # More reasons for skipping would bury the answer, and the JSON has them all.
_WORST_FIRST = ("slower", "unclear", "faster", "same")
_MOST_PLOTS = 6  # Each plot adds to the page's size, and to the wait for it.
_LEGEND = (
    "A dot is one run, and the line joins the medians. Filled dots are the runs that confirmed a difference, and a "
    "triangle timed out. Releases are in bold, and a numbered band is a culprit."
)
_ALIKE = math.log(1.25)  # Two estimates of one change may differ by this much.
_UNCLEAR = {
    "noise": "too noisy",
    "timeouts": "runs timed out",
    "failures": "runs failed",
    "digits": "too few digits printed",
    "whole run": "only the whole run changed",
    "only printed": "the whole run did not change",
    "unproven": "few runs were made",
    "budget": "--budget ran out",
    "interrupt": "interrupted",
}
_LINES_ON_A_TERMINAL, _LINES_IN_A_FILE = 20, 300  # A longer patch is only named.
XLA_FILES = ("reproducer.py", "before.hlo", "after.hlo")
_LONGEST_SCRIPT = 50_000  # GitHub takes 65,536 characters in an issue.
_OUTPUTS = {
    "same": "With it, the benchmark gives the same results, output and files, except for times and random values.",
    "as before": "With it, some values that the benchmark computes go back to what they were before this commit.",
    "different": "With it, the benchmark computes other values than it did both before and after this commit.",
    "unknown": "What the benchmark computes could not be compared in full, so with the patch it may do less work.",
}


def _sought(report: Report) -> str:
    return "speed-up" if report.fixes else "slowdown"


def _tally(report: Report) -> str | None:
    """In how many benchmarks the ends differ in the way that is sought, if they do in any."""
    sought = "faster" if report.fixes else "slower"
    changed = sum(end.verdict == sought for end in report.ends)
    return f"{sought} in {changed} of {count(len(report.ends), 'benchmark')}" if changed else None


def _blamed(report: Report, benchmark: str) -> list[Change]:
    return [change for culprit in report.culprits for change in culprit.changes if change.benchmark == benchmark]


def _is_told(end: EndComparison, report: Report) -> bool:
    """Whether the culprits' changes say it all. A second or a rougher estimate would only contradict them."""
    if not (own := _blamed(report, end.benchmark)) or not end.change or end.change.interval == (0.0, None):
        return bool(own)
    return len(own) == 1 and abs(math.log(end.change.ratio / own[0].ratio)) < _ALIKE


def _largest(report: Report) -> Change | None:
    """The largest change from GOOD to BAD that a culprit has a part in."""
    whole = {
        change.benchmark: replace(change, ratio=math.prod(each.ratio for each in _blamed(report, change.benchmark)))
        for culprit in report.culprits
        for change in culprit.changes
    }
    sought = "faster" if report.fixes else "slower"
    for end in report.ends:
        if end.benchmark in whole and end.change and end.verdict == sought and not _is_told(end, report):
            whole[end.benchmark] = end.change
    return max(whole.values(), key=lambda change: change.factor, default=None)


def _found(report: Report) -> str:
    culprits, change = report.culprits, _largest(report)
    noun = "commit" if all(culprit.commit for culprit in culprits) else "change"
    cause = f"{count(len(culprits), noun)} caused it" if culprits[1:] or noun == "commit" else ""
    cause = cause or f"The cause is {title(culprits[0])}"
    if not change:
        return f"{cause}."
    parts = [times(each.factor) for each in _blamed(report, change.benchmark)]
    return f"{size(change)} in {change.benchmark}. {cause}{f' ({some(parts)})' if parts[1:] else ''}."


def _headline(report: Report, if_found: str) -> Heading:
    """It claims no more than the tables show, and hides no change that they show."""
    settled = sum(end.verdict in ("same", "slower" if report.fixes else "faster") for end in report.ends)
    scope = f" in {settled} of {count(len(report.ends), 'benchmark')}" if settled < len(report.ends) else ""
    scope += ", or of a benchmark's own threshold" * any(end.min_change for end in report.ends)
    sign, least = -1 if report.fixes else 1, 1 + report.min_change / 100
    changes = [end.change for end in report.ends if end.change and end.change.ratio**sign >= least]
    most = max(changes, key=lambda change: change.factor, default=None)
    looks = f". It looks {size(most)} in {most.benchmark}, but that is not confirmed." if most else ""
    tally = _tally(report)
    answers = {
        "found": if_found,
        "no-change": f"no {_sought(report)} of {report.min_change:g}% or more{scope}",
        "inconclusive": f"inconclusive, {tally} but with no confirmed cause" if tally else f"inconclusive{looks}",
    }
    return Heading(f"{report.package or 'Dependencies'} {report.good} → {report.bad}: {answers[report.verdict]}", 1)


def _why(explanation: Explanation) -> Iterator[Part]:
    if lines := explanation.get("summary"):
        yield Paragraph(f"Why: {lines[0]}")
        yield from [Bullets(tuple(lines[1:]))] if lines[1:] else []
    yield from map(Paragraph, explanation.get("notes", ()))
    for other in explanation.get("others", ()):
        yield Paragraph(f"{other['benchmark']} changed for another reason.")
        yield from _why(other)


def _differences(culprit: Culprit) -> Iterator[Paragraph]:
    if any(pin.package != PYTHON for pin in culprit.pins):
        yield Paragraph(f"The versions that differ: {some([str(pin) for pin in culprit.pins])}.")
    if culprit.candidates:
        yield Paragraph(f"Commits that may be the cause: {some([commit[:9] for commit in culprit.candidates])}.")
    if culprit.files:
        yield Paragraph(f"Files that differ between the wheels: {some(culprit.files, 20)}.")


def _culprit(culprit: Culprit, report: Report) -> Iterator[Part]:
    link = "Pull request:" if culprit.pull_request else "Commit:" if culprit.commit else "Commits:"
    url = culprit.pull_request or culprit.url
    if words := " ".join(filter(None, [released(culprit), url and link])):
        yield Paragraph(words, url)
    if culprit.changes:
        yield change_table(sorted(culprit.changes, key=lambda change: -change.factor), report.rates)
    yield from _why(culprit.explanation)
    yield from map(Paragraph, culprit.notes)
    if differences := tuple(_differences(culprit)):
        yield Filed(differences, "What differs")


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
        f"{folder}/reproducer.py shows it with only jax and NumPy, for a bug report. It holds just the {what}, "
        f"as StableHLO with made-up inputs. By itself that "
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
    which = f"{found.changes} of the commit's {found.of} hunks" if found.changes < found.of else "a part of each hunk"
    which = which if found.of > 1 else "the commit's one hunk"
    effect = Change(found.benchmark, found.ratio, found.interval, unit=culprit.changes[0].unit).inverted()
    yield Paragraph(
        f"{patch_file(number)} has {count(found.lines, 'line')}, and undoes {which}. Applied to {_target(found)}, "
        f"it measures {size(effect.inverted())} ({interval_text(effect.interval)}) in {found.benchmark}."
    )
    unfinished = "" if found.complete else " The search for a smaller patch was cut short; --reduce lets it go on."
    yield Paragraph(f"{_OUTPUTS[found.outputs]} The project's own tests were not run.{unfinished}")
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
            yield advice.ApplyPatch(number, culprit.package, _target(found), command=f"git apply {patch_file(number)}")


def _ends_table(report: Report, ends: Iterable[EndComparison]) -> Table:
    def row(end: EndComparison) -> tuple[str, ...]:
        verdicts = {
            "same": f"no {_sought(report)} of {end.min_change or report.min_change:g}%",
            "unclear": f"unclear: {_UNCLEAR[end.cause or 'noise']}",
            "slower": "slower, accepted" if end.accepted else "slower",
        }
        return (
            end.benchmark,
            *change_cells(end.change, end.benchmark in report.rates),
            verdicts.get(end.verdict, end.verdict),
        )

    return Table((*CHANGE_HEADER, "verdict"), tuple(map(row, ends)))


def _ends(report: Report) -> Iterator[Part]:
    if ends := [end for end in report.ends if not _is_told(end, report)]:
        which = "All benchmarks" if len(ends) == len(report.ends) else "Other measurements"
        yield Heading(f"{which}, all the way from {report.good} to {report.bad}")
        yield _ends_table(report, ends)
    if report.verdict == "no-change":
        smaller = f"A {_sought(report)} of less than {report.min_change:g}%"
        yield Paragraph(f"{smaller} was not looked for. A lower --min-change looks for one.")
    for left in report.unresolved:
        change = Change(left.benchmark, left.ratio, (0.0, None), unit=_unit(report, left.benchmark))
        yield Paragraph(f"No cause was found for a further change: about {size(change)} in {left.benchmark}.")


def _unit(report: Report, benchmark: str) -> str:
    return next((end.change.unit for end in report.ends if end.change and end.benchmark == benchmark), "seconds")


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
        yield Detail((Heading("Every run"), *drawn))


def _skipped(report: Report) -> Iterator[Part]:
    by_reason: dict[str, list[str]] = {}
    for skip in report.skipped:
        by_reason.setdefault(last_line(skip.reason), []).append(skip.revision)
    if by_reason:
        yield Heading("Revisions that could not be measured")
    for reason, revisions in list(by_reason.items())[:_MOST_SKIPS]:
        yield Paragraph(f"{some(revisions)}: {reason}")
    if len(by_reason) > _MOST_SKIPS:
        yield Paragraph("The JSON report lists the rest.")


def _environments(report: BaseReport, names: Sequence[str]) -> Iterator[Paragraph | Code]:
    yield from [Paragraph(f"On {report.machine}.")] if report.machine else []
    listed: set[str] = set()
    for environment, name in zip(report.environments, names, strict=False):
        variables = [f"{name}={value}" for name, value in environment.variables.items()]
        new = [item for item in (*environment.pins, *variables) if item not in listed]
        label = f"At {name}: " if len(report.environments) > 1 else ""
        yield Paragraph(
            f"{label}Python {environment.python}{', the same but for' if listed and new else ', with' if new else ''}"
        )
        if new:
            yield Code(" ".join(new))
        listed.update(new)


def _benchmarks(report: Report) -> Iterator[Paragraph | Code]:
    for end in report.ends:
        how = f" was timed {TIMINGS[report.timing[end.benchmark]]}" if end.benchmark in report.timing else ""
        yield Paragraph(f"{end.benchmark}{how or ' has too few runs'}. Its id, for --bench, is:")
        yield Code(end.benchmark)


def _closing(report: Report | ExplainReport, told: Collection[Note] = ()) -> Iterator[Part]:
    yield from (Paragraph(f"It ran on {device}.") for device in report.devices)
    if noted := [note for note in report.notes if note not in told]:
        yield Heading("Notes")
        yield from _with_commands(noted)
    yield Filed(
        (Heading("How it was measured"), Paragraph(f"{count(report.runs, 'run')} in {duration(report.seconds)}, by:"))
    )
    yield Filed((Code(report.command),))
    names = (report.good, report.bad) if isinstance(report, Report) else (report.revision,)
    if report.environments:
        yield Filed(tuple(_environments(report, names)), "The machine and the packages")
    if isinstance(report, Report) and report.ends:
        yield Filed(tuple(_benchmarks(report)), "The benchmarks and their ids")


def _with_commands(notes: Iterable[Note], alternatives: Collection[Note] = ()) -> Iterator[Part]:
    """A command is set as code, since prose loses its spaces and line breaks."""
    for note in {str(note): note for note in notes}.values():
        words = note.sentence
        yield Paragraph(f"Or {words[0].lower()}{words[1:]}" if note in alternatives else words)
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
    if change := _largest(report):
        culprits = report.culprits
        guilty = [*dict.fromkeys(each.package for each in culprits)]
        span = f" {report.good} → {report.bad}" if guilty == [report.package] else ""
        causes = title(culprits[0]) if len(culprits) == 1 else some(guilty, 3) + span
        yield Filed((Heading(f"{causes}: {size(change)} in {change.benchmark}", 0),))


def _reproducer(report: Report) -> Iterator[Part]:
    if script := next(iter(report.scripts.values()), None):
        how = "This script installs the fast and the slow versions, and times both. Save it as reproducer.py, and run:"
        yield Filed((Heading("To reproduce"), Paragraph(how), Code("uv run reproducer.py")))
        yield Filed((Code(script.removesuffix("\n"), "python"),), "reproducer.py")


def _what_to_do(report: Report) -> tuple[list[Part], list[Note]]:
    """The advice, with the notes among it. Without an answer, the reasons for that say what to do."""
    doubts: list[Note] = [note for note in report.notes if isinstance(note, Doubt) and report.verdict == "inconclusive"]
    steps = [*doubts, *next_steps(report)]
    ways = [each for each in steps if isinstance(each, advice.WAYS_OUT)]
    further = ways[1:] if len({culprit.package for culprit in report.culprits}) == 1 else []
    return [Heading("What to do"), *_with_commands(steps, further)] if steps else [], doubts


def _search(report: Report) -> Iterator[Part]:
    yield from _bug_title(report)
    yield _headline(report, _found(report) if report.culprits else "")
    what_to_do, told = _what_to_do(report)
    yield from what_to_do
    yield Contents()
    headlined = _largest(report)
    for number, culprit in enumerate(report.culprits, 1):
        own = [each for each in culprit.changes if headlined and each.benchmark == headlined.benchmark]
        largest = max(own or culprit.changes, key=lambda change: change.factor, default=None)
        yield Heading(f"{number}. {f'{size(largest)}: ' if largest else ''}{title(culprit)}")
        yield from _culprit(culprit, report)
        yield from _xla_files(number, culprit)
        yield from patch_parts(number, culprit)
    if report.narrowed:
        yield Heading(f"Suspected so far, but not confirmed: {title(report.narrowed)}")
        yield from _culprit(report.narrowed, report)
    yield from _ends(report)
    yield from _skipped(report)
    yield from _reproducer(report)
    leading = [change.benchmark for culprit in report.culprits for change in culprit.changes]
    yield from _samples(report, [*leading, *(end.benchmark for end in report.ends)])
    for number, culprit in enumerate(report.culprits, 1):
        name = culprit.commit[:9] if culprit.commit else title(culprit)
        for found in (culprit.explanation, *culprit.explanation.get("others", ())):
            if "benchmark" in found:
                which = "" if found is culprit.explanation else f", in {found['benchmark']}"
                yield Detail((Heading(f"In detail: {number}. {name}{which}"), *details(found)))
    yield from _closing(report, told)


def search_content(report: Report) -> Iterator[Part]:
    return titled(_search(report), report.titles)


def _rank(end: EndComparison) -> tuple[int, float]:
    return _WORST_FIRST.index(end.verdict), -end.change.ratio if end.change and end.verdict == "slower" else 0.0


def _comparison(report: Report) -> Iterator[Part]:
    yield _headline(report, (_tally(report) or "found") + ", and accepted" * (report.is_accepted and not report.fixes))
    if report.ends:
        yield _ends_table(report, sorted(report.ends, key=_rank))
    yield from (Paragraph(f"Accepted in {end.benchmark}: {end.accepted}") for end in report.ends if end.accepted)
    for culprit in report.culprits:
        yield from _why(culprit.explanation)
    if report.recommended:
        yield Heading("What to do")
        yield from _with_commands(report.recommended)
    for found in (culprit.explanation for culprit in report.culprits if "benchmark" in culprit.explanation):
        yield Detail((Heading("In detail"), *details(found)))
    yield from _closing(report)


def compare_content(report: Report) -> Iterator[Part]:
    """It is short enough for a pull request: the answer, and then the benchmarks with the worst first."""
    return titled(_comparison(report), report.titles)


def explain_content(report: ExplainReport) -> Iterator[Part]:
    return titled(_explained(report), report.titles)


def _explained(report: ExplainReport) -> Iterator[Part]:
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
        yield Table(("benchmark", "A", "B", "B is", CHANGE_HEADER[-1]), change_table(report.changes).rows)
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
