"""The one place that decides between `found`, `no-change` and `inconclusive`, and what is noted of the ends."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from bisect_perf.model import Change
from bisect_perf.report import notes
from bisect_perf.report.model import Verdict
from bisect_perf.report.notes import Doubt, Note
from bisect_perf.search.compare import Comparison
from bisect_perf.search.findings import Answer
from bisect_perf.search.requests import Settings
from bisect_perf.system.text import last_line

_WORTH_A_MENTION = 1.03  # Below this, a difference may come from the paths and the memory layout of innocent code.
_SEARCHABLE_SHARE = 0.75  # Of a measured size. A threshold at the size itself would be slow to decide, and may miss it.


def ruled_out(ends: Sequence[Comparison], fixes: bool) -> bool:
    """Was a change of the kind sought ruled out between the ends, for every benchmark?"""
    harmless = ("same", "slower" if fixes else "faster")
    return bool(ends) and all(end.verdict in harmless for end in ends)


def _unclear(ends: Sequence[Comparison], way: str) -> Iterator[Doubt]:
    unclear = [end for end in ends if end.verdict == "unclear"]
    for cause in dict.fromkeys(end.doubt for end in unclear):
        alike = [end for end in unclear if end.doubt == cause]
        error = next((last_line(end.error) for end in alike if end.error), "")
        whole = next((end.whole for end in alike if end.whole), None)
        yield notes.Unclear(cause or "noise", [end.benchmark for end in alike], way, error, whole)


def decide(
    answer: Answer, fixes: bool, doubts: Sequence[Doubt], budget: float | None = None
) -> tuple[Verdict, list[Doubt]]:
    """`no-change` is earned: everything that was asked for was taken at both ends, and is bounded below the threshold.

    It returns the verdict, and every reason why a change could not be ruled out: these `doubts`, and the answer's own.
    """
    doubts, way = list(doubts), "faster" if fixes else "slower"
    if answer.out_of_time or answer.interrupted:
        doubts.append(notes.WasInterrupted() if answer.interrupted else notes.BudgetRanOut(budget))
    else:
        doubts += _unclear(answer.ends, way)
    if answer.steps:
        return "found", doubts
    if not doubts and not ruled_out(answer.ends, fixes):
        changed = [end.benchmark for end in answer.ends if end.verdict == way]
        doubts.append(notes.NoStepConfirmed(changed) if changed else notes.NothingCompared())
    return "inconclusive" if doubts else "no-change", doubts


def notes_on_ends(answer: Answer, settings: Settings) -> Iterator[Note]:
    """What the comparison of the ends showed besides its verdicts."""
    ends = answer.ends
    if moved := [
        end.benchmark for end in ends if end.benchmark in settings.whole_run and end.verdict == settings.sought
    ]:
        yield notes.ChangedOutsidePrinted(settings.sought, moved)
    if retimed := [end.benchmark for end in ends if end.benchmark in answer.retimed]:
        yield notes.TimedAnew(retimed)
    if wholes := [end.whole for end in ends if end.whole and end.verdict != "unclear"]:
        yield notes.ChangedOutsideChoice(wholes[0])
    by_flag: dict[int, list[Change]] = defaultdict(list)  # What is plainly there, by the --min-change that finds it.
    for change in (end.change for end in ends if end.verdict == "same" and end.change):
        rise = change.inverted() if settings.fixes else change
        if rise.interval[0] > _WORTH_A_MENTION:
            present = math.ceil(round(100 * settings.min_change, 6))
            by_flag[min(math.floor(_SEARCHABLE_SHARE * 100 * (rise.ratio - 1)), present - 1)].append(change)
    for percent in sorted(filter(lambda percent: percent > 0, by_flag), reverse=True):
        yield notes.SmallerChange(by_flag[percent], settings.fixes, percent)
