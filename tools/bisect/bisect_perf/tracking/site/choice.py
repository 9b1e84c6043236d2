"""Which release to use, for some benchmarks."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from bisect_perf.model import Change
from bisect_perf.tracking.series import WORTH_A_TEST, Series
from bisect_perf.tracking.site.cards import change_of


class Choice(NamedTuple):
    key: str
    newest: str
    gain: float
    """The newest revision's cost over the chosen one's, as a geometric mean."""
    benchmarks: int
    costs: list[tuple[Change, str]]
    """Where another revision is clearly better than the chosen one: the change from it, and its key. Worst first."""


def choose(all_series: Sequence[Series]) -> Choice | None:
    """The newest revision that no other beats by a fifth on average. It must have at least half of the benchmarks.

    Only revisions that were timed together count, since noise would choose among the others.
    """
    if not (paired := [each for each in all_series if each.paired and each.is_telling and not each.is_earlier_form]):
        return None
    longest = max(paired, key=lambda each: len(each.values))
    newest, logs = longest.latest, {}
    for key in longest.values:
        own = [math.log(change_of(each, key, newest).ratio) for each in paired if each.is_comparable(key, newest)]
        if own and (2 * len(own) >= sum(newest in each.values for each in paired)):
            logs[key] = fmean(own)
    chosen = [key for key, log in logs.items() if max(logs.values()) - log < math.log(WORTH_A_TEST)][-1]
    shown = [each for each in paired if chosen in each.values]
    costs = [(change_of(each, each.best, chosen), each.best) for each in shown if each.is_comparable(each.best, chosen)]
    clear = [(change, key) for change, key in costs if change.ratio >= WORTH_A_TEST and change.interval[0] > 1]
    return Choice(chosen, newest, math.exp(logs[chosen]), len(shown), sorted(clear, key=lambda each: -each[0].ratio))
