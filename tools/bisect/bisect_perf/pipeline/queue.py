"""Choosing what to do next, and for how long."""

from collections import defaultdict
from collections.abc import Callable
from typing import Literal, get_args

from bisect_perf.errors import OutOfTime
from bisect_perf.system.budget import Budget

Pass = Literal[
    "prepare", "compare", "confirm", "locate", "explain", "look for more", "check", "attribute", "advise", "reduce"
]
"""In order of their worth to the user: whatever stops the work, the report is the best that the time could buy."""
_SHARE = 0.25  # Of the time that the search has taken, for all the capped passes of one name together.
_LEAST_SECONDS = 30.0  # For each of them, since a share of a quick search would be too little to finish anything.


class WorkQueue:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._waiting: list[tuple[Pass, Callable[[Budget], None], bool]] = []
        self._searching, self._spent = 0.0, defaultdict[Pass, float](float)
        self.cut_short: dict[Pass, OutOfTime | KeyboardInterrupt] = {}

    def add(self, name: Pass, work: Callable[[Budget], None], *, is_capped: bool = False) -> None:
        """Work that `is_capped` gets only a share of the time, and the rest may use all of the budget."""
        self._waiting.append((name, work, is_capped))

    def run(self) -> None:
        """Work that comes after the budget's end or an interrupt still runs, since it may have its result at hand."""
        while self._waiting:
            self._waiting.sort(key=lambda each: get_args(Pass).index(each[0]))
            name, work, is_capped = self._waiting.pop(0)
            share = max(_LEAST_SECONDS, _SHARE * self._searching - self._spent[name])
            started = self._budget.clock()
            try:
                work(self._budget.within(share) if is_capped else self._budget)
            except (OutOfTime, KeyboardInterrupt) as stop:
                self.cut_short[name] = stop
            seconds = self._budget.clock() - started
            self._spent[name] += seconds
            self._searching += 0.0 if is_capped else seconds
