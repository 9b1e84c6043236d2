"""What is said of a patch, and what to do next."""

import shlex
from collections.abc import Iterator

from bisect_perf.report.document import Code, Filed, Paragraph, Part
from bisect_perf.report.model import Culprit, Reduction, Report
from bisect_perf.report.phrases import count, interval_text, times

_LINES_ON_A_TERMINAL, _LINES_IN_A_FILE = 20, 300  # A longer patch is only named.
_OUTPUTS = {
    "same": (
        "With it, the reproducer gets the same results from the package, prints the same, and leaves the same files "
        "in its working folder. Times, and single numbers that vary from run to run, were not compared."
    ),
    "as before": "With it, some of the reproducer's outputs differ: those are as they were before the culprit.",
    "different": "With it, the reproducer's outputs differ from those on either side of the culprit.",
    "unknown": "The reproducer's outputs could not be compared in full, so it may do less work.",
}


def patch_file(number: int) -> str:
    return f"culprit-{number}.patch"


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


def next_steps(report: Report) -> Iterator[str]:
    """The best come first: the advice to upgrade or to pin, then a flag, and then a patch."""
    yield from report.advice
    for flag in filter(None, (culprit.explanation.get("flag") for culprit in report.culprits)):
        name, _, value = flag["variable"].partition("=")
        yield (
            f"To make it {times(flag['gain'])} faster where it is, set a flag. If your code sets {name}, add it there: "
            f"export {name}={shlex.quote(value)}"
        )
    for number, culprit in enumerate(report.culprits, 1):
        if found := culprit.reduction:
            where = f"{culprit.package} {_target(found)}"
            yield f"To see the cause, or to start a repair, apply the patch to {where}: git apply {patch_file(number)}"
