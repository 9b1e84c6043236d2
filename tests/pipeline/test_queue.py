"""The order of the passes and their shares of the time, on a clock that the passes move."""

import math

import pytest

from bisect_perf.errors import OutOfTime
from bisect_perf.pipeline.queue import WorkQueue
from bisect_perf.system.budget import Budget


class Work:
    def __init__(self, seconds=math.inf):
        self.now, self.started = 0.0, []
        self.queue = WorkQueue(Budget(seconds, lambda: self.now))

    def add(self, name, seconds=0, then=lambda: None):
        def work(budget):
            self.started.append((name, budget.left))
            self.now += min(seconds, max(budget.left, 0))
            budget.check()
            then()

        self.queue.add(name, work)


def test_what_a_pass_queues_comes_before_whatever_is_worth_less():
    work = Work()
    work.add("reduce")
    work.add("look for more")
    work.add("confirm", then=lambda: work.add("explain"))
    work.queue.run()
    assert [name for name, _ in work.started] == ["confirm", "explain", "look for more", "reduce"]


@pytest.mark.parametrize(("searched", "shares"), [(10, [30, 30]), (400, [100, 80])])
def test_capped_passes_of_one_name_share_a_quarter_of_the_searchs_time(searched, shares):
    work = Work()
    work.add("compare", searched)
    for _ in shares:
        work.add("explain", 20)
    work.queue.run()
    assert [left for _, left in work.started[1:]] == shares
    assert not work.queue.cut_short


@pytest.mark.parametrize(("searched", "shares"), [(10, [60, 10, 0]), (200, [200, 150, 100])])
def test_the_search_for_more_gets_as_long_as_the_search_took_and_a_minute_at_least(searched, shares):
    work = Work()
    work.add("locate", searched)
    for _ in shares:
        work.add("look for more", 50)
    work.queue.run()
    assert [left for _, left in work.started[1:]] == shares


def test_a_pass_that_uses_up_its_share_leaves_the_rest_of_the_budget_to_the_next():
    work = Work(100)
    work.add("explain", 500)
    work.add("advise", 10)
    work.queue.run()
    assert work.started == [("explain", 30), ("advise", 70)]
    assert [*work.queue.cut_short] == ["explain"]


def test_passes_still_start_after_the_budget_has_ended():
    work = Work(20)
    work.add("compare", 500)
    work.add("explain")
    work.queue.run()
    assert work.started == [("compare", 20), ("explain", 0)]
    assert isinstance(work.queue.cut_short["compare"], OutOfTime)
