"""The one place that decides between `found`, `no-change` and `inconclusive`."""

from collections.abc import Sequence
from typing import NamedTuple

from bisect_perf.report.model import Verdict
from bisect_perf.search.compare import Comparison
from bisect_perf.system.text import some

OUT_OF_TIME = "The budget ran out. The same command with a larger --budget goes on from here."


class Decision(NamedTuple):
    verdict: Verdict
    doubts: tuple[str, ...]
    """Each reason why a change could not be ruled out, with the next step."""


def ruled_out(ends: Sequence[Comparison], fixes: bool) -> bool:
    """Was a change of the kind sought ruled out between the ends, for every benchmark?"""
    harmless = ("same", "slower" if fixes else "faster")
    return bool(ends) and all(end.verdict in harmless for end in ends)


def decide(
    found: bool, ends: Sequence[Comparison], fixes: bool, given_up: Sequence[str], out_of_time: bool
) -> Decision:
    """`given_up` has a sentence for each benchmark that was asked for and could not be measured."""
    doubts = list(given_up)
    if out_of_time:
        doubts.append(OUT_OF_TIME)
    elif unclear := [end.benchmark for end in ends if end.verdict == "unclear"]:
        doubts.append(
            f"Too noisy or flaky to decide: {some(unclear, 5)}. Try a quieter machine or a larger --min-change."
        )
    settled = ruled_out(ends, fixes) and not doubts
    return Decision("found" if found else "no-change" if settled else "inconclusive", tuple(doubts))
