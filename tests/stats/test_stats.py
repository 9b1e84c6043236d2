"""The facts on which the error bounds rest."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simulation import recorded_columns

from bisect_perf.stats.e_values import EValues
from bisect_perf.stats.intermittent import against_a_tail
from bisect_perf.stats.levels import fit
from bisect_perf.stats.ratios import shift, shift_of_means
from bisect_perf.stats.thresholds import proof_to_confirm

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
SMALLEST = math.log(1.2)


@quick
@given(st.lists(st.floats(-3, 3), max_size=12), st.floats(-3, 3))
def test_a_bet_is_fair_whatever_came_before(history, value):
    """This is why the e-values hold under any noise: the two outcomes of a coin average to no gain."""
    after = []
    for side in (0, 1):
        e_values = EValues(SMALLEST)
        for turn, earlier in enumerate(history):
            e_values.settle(turn % 2, earlier)
        before = (e_values.slower, e_values.faster)
        e_values.settle(side, value)
        after.append((e_values.slower, e_values.faster))
    assert [(one + other) / 2 for one, other in zip(*after, strict=True)] == pytest.approx(before)


@quick
@given(st.lists(st.integers(-12, 12), max_size=12), st.integers(-12, 12))
def test_the_bet_against_a_step_is_fair_if_there_is_one_of_the_smallest_size(history, value):
    """The values are quarters, so that adding the step and taking it off again is exact."""
    after = []
    for side in (0, 1):
        e_values = EValues(0.25)
        for turn, earlier in enumerate(history):
            e_values.settle(turn % 2, earlier / 4)
        before = e_values.no_step
        e_values.settle(side, (value + side) / 4)
        after.append(e_values.no_step)
    assert sum(after) / 2 == pytest.approx(before)


def test_the_bet_on_the_tail_proves_a_slowdown_of_every_third_process():
    rng, e_values = random.Random(0), EValues(SMALLEST)
    for _ in range(150):
        side = rng.randrange(2)
        e_values.settle(side, rng.gauss(0, 0.02) + math.log(3) * (side and rng.randrange(3) == 0))
    assert e_values.slower > proof_to_confirm(0)


def test_ruling_out_a_tail_gains_nothing_on_average_if_a_quarter_of_the_processes_are_slow():
    outcomes = [(math.comb(6, k) * 0.25**k * 0.75 ** (6 - k), [0.0] * (6 - k) + [1.0] * k) for k in range(7)]
    assert 0.9 < sum(chance * against_a_tail([0.0] * 6, values, SMALLEST) for chance, values in outcomes) <= 1


def test_all_attempts_at_confirming_share_one_error_budget():
    assert 1 / proof_to_confirm(0) == 0.001
    assert sum(1 / proof_to_confirm(failures) for failures in range(10_000)) <= 0.002


COUNTS = (*range(1, 9), 10, 12, 20, 30, 60)


def coverage(interval, truth, trials=600):
    return sum(low <= truth <= high for _, low, high in (interval() for _ in range(trials))) / trials


def draws(seed):
    """Gives logs of the recorded noise. Two sides take theirs from one of its columns."""
    rng, columns = random.Random(seed), [[*map(math.log, column)] for column in recorded_columns().values()]

    def draw(*counts):
        column = rng.choice(columns)
        return [rng.choices(column, k=count) for count in counts]

    return draw


@pytest.mark.parametrize("m", COUNTS)
def test_the_interval_covers_the_true_ratio_at_every_count(m):
    draw = draws(m)
    for n in (n for n in COUNTS if n >= m):
        assert coverage(lambda n=n: shift(*draw(m, n)), 0) >= 0.92, n


@pytest.mark.parametrize(("m", "n", "left_out"), [(2, 2, None), (3, 4, None), (4, 4, 0), (5, 5, 2), (10, 10, 23)])
def test_the_interval_follows_the_table_of_mann_and_whitney(m, n, left_out):
    _, low, _ = shift([-n * i for i in range(m)], range(n))
    assert low == (-math.inf if left_out is None else left_out)


@pytest.mark.parametrize("count", COUNTS)
def test_the_interval_of_pairs_covers_at_every_count(count):
    draw = draws(count)

    def interval():
        levels = fit(2, [dict(enumerate(pair)) for pair in zip(*draw(count, count), strict=True)], [])
        middle, margin = levels.logs[1] - levels.logs[0], levels.margin(0, 1)
        return middle, middle - margin, middle + margin

    assert coverage(interval, 0) >= 0.93


@pytest.mark.parametrize("count", [*COUNTS, 120])
@pytest.mark.parametrize(("ratio", "one_in"), [(10, 4), (3, 2)])
def test_the_interval_of_means_covers_at_every_count(count, ratio, one_in):
    draw, rng = draws(count), random.Random(count)

    def interval():
        before, after = draw(count, count)
        return shift_of_means(before, [value + math.log(ratio) * (rng.randrange(one_in) == 0) for value in after])

    assert coverage(interval, math.log(1 + (ratio - 1) / one_in)) >= 0.93
