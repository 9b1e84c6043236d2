"""Choosing what to do next, and for how long."""

from collections import defaultdict
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

from bisect_perf.errors import OutOfTime
from bisect_perf.search.findings import Answer
from bisect_perf.search.requests import Replies, Search, Starting
from bisect_perf.system.budget import Budget

Pass = Literal[
    "prepare",
    "compare",
    "explain",
    "hold back",
    "advise",
    "confirm",
    "locate",
    "write a reproducer",
    "try flags",
    "look for more",
    "check",
    "attribute",
    "reduce",
]
"""In order of their worth to the user: whatever stops the work, the report is the best that the time could buy.

A culprit that is confirmed gets its why and its advice before the search goes on, even to the commit within it.
"""


class _Cap(NamedTuple):
    share: float
    """Of the time that the uncapped passes have taken, for all the passes of one name together."""
    least_in_all: float = 0.0
    least_for_each: float = 0.0
    """Both are seconds. A share of a quick search would be too little to finish anything."""


_CAPS: dict[Pass, _Cap] = {
    "explain": _Cap(0.25, least_for_each=30.0),
    "look for more": _Cap(1.0, least_in_all=60.0),
    "reduce": _Cap(0.4, least_in_all=30.0),
}


class WorkQueue:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._waiting: list[tuple[Pass, Callable[[Budget], None], _Cap | None]] = []
        self._uncapped, self._spent = 0.0, defaultdict[Pass, float](float)
        self.cut_short: dict[Pass, OutOfTime | KeyboardInterrupt] = {}

    def add(self, name: Pass, work: Callable[[Budget], None], *, lift_cap: bool = False) -> None:
        self._waiting.append((name, work, None if lift_cap else _CAPS.get(name)))

    def add_search(
        self, search: Search[Answer], replies: Replies, learn: Callable[[Answer, bool], None], name: Pass = "compare"
    ) -> None:
        """Run a search one pass at a time. `learn` is given each answer, and whether that is the last."""

        def go_on(budget: Budget) -> None:
            # The end of the whole budget reaches a search as `OutOfTime`, so that its answer says so.
            reached = replies._replace(has_time=lambda: budget is self._budget or budget.left > 0).advance(search)
            if not isinstance(reached, Starting):
                return learn(reached, True)
            self.add_search(search, replies, learn, reached.name)
            if reached.so_far:
                learn(reached.so_far, False)

        self.add(name, go_on)

    def _budget_for(self, name: Pass, cap: _Cap) -> Budget:
        in_all = max(cap.least_in_all, cap.share * self._uncapped)
        return self._budget.within(max(cap.least_for_each, in_all - self._spent[name]))

    def run(self) -> None:
        """Work that comes after the budget's end or an interrupt still runs, since it may have its result at hand."""
        while self._waiting:
            self._waiting.sort(key=lambda each: get_args(Pass).index(each[0]))
            name, work, cap = self._waiting.pop(0)
            started = self._budget.clock()
            try:
                work(self._budget_for(name, cap) if cap else self._budget)
            except (OutOfTime, KeyboardInterrupt) as stop:
                self.cut_short[name] = stop
            seconds = self._budget.clock() - started
            self._spent[name] += seconds
            self._uncapped += 0.0 if cap else seconds
