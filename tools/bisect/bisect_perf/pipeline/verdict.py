"""The one place that decides between `found`, `no-change` and `inconclusive`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from bisect_perf.report.model import Verdict
from bisect_perf.report.phrases import quantity, times
from bisect_perf.search.compare import Comparison
from bisect_perf.system.text import last_line, some

OUT_OF_TIME = "The budget ran out. The same command with a larger --budget goes on from here."
INTERRUPTED = "It was interrupted. The same command goes on from here."
_WORTH_A_MENTION = 1.03  # Below this, a difference may come from the paths and the memory layout of innocent code.
_SEARCHABLE_SHARE = 0.75  # Of a measured size. A threshold at the size itself would be slow to decide, and may miss it.
_DOUBTS = {
    "noise": ("Too noisy or flaky to decide", "Try a quieter machine or a larger --min-change."),
    "timeouts": ("Some processes timed out, which rules nothing out", "Raise --timeout, or make the work smaller."),
    "failures": ("Some processes failed, which rules nothing out", "Make it work every time at both ends."),
    "digits": ("Too few digits are printed to decide", "Print more digits, or use --metric wall."),
    "whole run": (
        "The whole run got {}, though the part that is timed did not",
        "Time the work that changed too, or keep to the benchmarks with --bench.",
    ),
    "only printed": (
        "A printed time got {}, but the whole process does not show those seconds",
        "Check what the script times, or keep to it with --metric printed.",
    ),
    "unproven": (
        "Looked no {} between the ends, and was left at that to save time",
        "`bisect-perf compare` proves it.",
    ),
}


class Decision(NamedTuple):
    verdict: Verdict
    doubts: tuple[str, ...]
    """Each reason why a change could not be ruled out, with the next step."""


def _whole_run(seconds: tuple[float, float]) -> str:
    return f"a process took {quantity(seconds[0], 'seconds')}, and now takes {quantity(seconds[1], 'seconds')}"


def ruled_out(ends: Sequence[Comparison], fixes: bool) -> bool:
    """Was a change of the kind sought ruled out between the ends, for every benchmark?"""
    harmless = ("same", "slower" if fixes else "faster")
    return bool(ends) and all(end.verdict in harmless for end in ends)


def decide(
    found: bool,
    ends: Sequence[Comparison],
    fixes: bool,
    gaps: Sequence[str],
    out_of_time: bool,
    interrupted: bool = False,
) -> Decision:
    """`no-change` is earned: everything that was asked for was taken at both ends, and is bounded below the threshold.

    `gaps` has a sentence for each thing that was asked for and could not be compared.
    """
    doubts, sought = list(gaps), "faster" if fixes else "slower"
    if out_of_time or interrupted:
        doubts.append(INTERRUPTED if interrupted else OUT_OF_TIME)
    else:
        unclear = [end for end in ends if end.verdict == "unclear"]
        for doubt in dict.fromkeys(end.doubt for end in unclear):
            alike = [end for end in unclear if end.doubt == doubt]
            what, step = _DOUBTS[doubt or "noise"]
            example = next((f" ({last_line(end.error)})" for end in alike if end.error), "")
            example += next((f" ({_whole_run(end.whole)})" for end in alike if end.whole), "")
            doubts.append(f"{what.format(sought)}: {some([end.benchmark for end in alike], 5)}{example}. {step}")
    if not found and not doubts and not ruled_out(ends, fixes):
        changed = some([end.benchmark for end in ends if end.verdict == sought], 5)
        what = f"The ends differ in {changed}, but no step could be confirmed" if changed else "Nothing was compared"
        doubts.append(f"{what}. Try again with --fresh on a quieter machine.")
    settled = ruled_out(ends, fixes) and not doubts
    return Decision("found" if found else "no-change" if settled else "inconclusive", tuple(doubts))


def smaller_notes(ends: Sequence[Comparison], fixes: bool, min_change: float) -> list[str]:
    """Mention what is plainly there but below `min_change`, with the flag that would search for it."""
    by_flag: dict[int, list[str]] = {}
    for change in (end.change for end in ends if end.verdict == "same" and end.change):
        rise = change.inverted() if fixes else change
        if rise.interval[0] > _WORTH_A_MENTION:
            percent = min(math.floor(_SEARCHABLE_SHARE * 100 * (rise.ratio - 1)), math.ceil(min_change) - 1)
            by_flag.setdefault(percent, []).append(f"{times(change.ratio)} in {change.benchmark}")
    return [
        f"A smaller {'speed-up' if fixes else 'slowdown'} was seen between the ends: {some(seen, 5)}. "
        f"To search for it, use --min-change {percent}."
        for percent, seen in sorted(by_flag.items(), reverse=True)
        if percent > 0
    ]


def timed_anew(ends: Sequence[Comparison]) -> list[str]:
    """The benchmarks whose first timing lone runs contradicted."""
    return [end.benchmark for end in ends if end.retimed]


def lone_run_notes(ends: Sequence[Comparison]) -> list[str]:
    """What lone, whole runs showed, where the verdict does not say it."""
    notes = []
    if retimed := timed_anew(ends):
        notes.append(
            f"Processes that ran alone contradicted those that were timed together, so {some(retimed, 5)} was timed "
            "anew, one process at a time."
        )
    if wholes := [end.whole for end in ends if end.whole and end.verdict != "unclear"]:
        notes.append(f"The whole run changed outside the benchmarks that were chosen: {_whole_run(wholes[0])}.")
    return notes


def witness_notes(ends: Sequence[Comparison], witnesses: Sequence[str], fixes: bool) -> list[str]:
    """Say so if the answer rests on a measure that nobody asked for."""
    sought = "faster" if fixes else "slower"
    moved = [end.benchmark for end in ends if end.benchmark in witnesses and end.verdict == sought]
    why = "The script's own times do not cover where that happens. --metric printed or --bench keeps to them."
    return [f"The whole process got {sought} ({some(moved)}). {why}"] if moved else []
