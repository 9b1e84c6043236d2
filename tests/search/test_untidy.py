"""The search on untidy histories: timeouts, failures, intermittent steps, whole runs, reverts and merges."""

import itertools
import math
import random
from dataclasses import replace

import pytest
from calibrate import simulate
from simulation import World, line, position

from bisect_perf.model import Line
from bisect_perf.model.samples import Failed, OverLimit
from bisect_perf.search.compare import Comparing
from bisect_perf.search.gate import gate
from bisect_perf.search.requests import Settings, drive
from bisect_perf.search.steps import find_steps

ENDS = line(1).points
WITH_WHOLE_RUN = Settings(whole_run=("wall", "cpu"))


def quiet(commits, steps, **more):
    return World(commits, steps, itertools.repeat(1.0), **more)


def one_in(count, start=0):
    return itertools.cycle([turn == start for turn in range(count)]).__next__


def blamed(answer):
    return [position(step.points[-1]) for step in answer.steps if len(step.points) == 2 and not step.doubted_merge]


def stopped(sample):
    return OverLimit(sample.point, sample.benchmark, sample.value, seconds=sample.seconds)


def crashed(sample):
    return Failed(sample.point, sample.benchmark, "boom")


def gated(measure, settings=None):
    return drive(gate(line(1), ["time"], settings or Settings()), measure).ends


@pytest.mark.parametrize("fixes", [False, True])
def test_a_timeout_close_to_the_usual_time_rules_nothing_out(fixes):
    (end,) = gated(quiet(1, {1: math.inf}, timeout=1.05).measure, Settings(fixes=fixes))
    assert (end.verdict, end.doubt) == ("unclear", "timeouts")


def test_timeouts_on_both_sides_end_the_comparison_at_once():
    world = quiet(1, {1: math.inf}, timeout=0.5)
    (end,) = gated(world.measure)
    assert (end.verdict, end.doubt) == ("unclear", "timeouts")
    assert world.processes <= 6


def test_a_side_that_times_out_is_never_the_fast_one():
    world = quiet(1, {1: 3.0})
    (end,) = gated(lambda request: [stopped(s) if s.point == ENDS[0] else s for s in world.measure(request)])
    assert (end.verdict, end.doubt) == ("unclear", "timeouts")


def test_a_hang_that_is_mended_is_faster():
    assert gated(quiet(1, {0: 100.0, 1: 0.01}, timeout=2.4).measure)[0].verdict == "faster"


def test_a_hang_is_located_whatever_limit_each_process_had():
    world, limits = quiet(30, {7: 2.0, 20: math.inf}), itertools.count(5, 0.5)

    def measure(request):
        world.timeout = next(limits)
        return world.measure(request)

    answer = drive(find_steps(line(30), ("time",), Settings()), measure)
    assert (blamed(answer), answer.unresolved) == ([7, 20], {})
    assert answer.steps[1].changes[0].interval[1] is None


@pytest.mark.parametrize(("fault", "doubt"), [(crashed, "failures"), (stopped, "timeouts")])
@pytest.mark.parametrize("side", ENDS)
def test_the_survivors_of_a_side_do_not_make_it_the_same(side, fault, doubt):
    world, hit = quiet(1, {}), one_in(12, start=2)
    (end,) = gated(lambda r: [fault(s) if s.point == side and hit() else s for s in world.measure(r)])
    assert (end.verdict, end.doubt) == ("unclear", doubt)
    assert ("boom" in end.error) == (doubt == "failures")


@pytest.mark.parametrize(("ratio", "count"), [(10, 2), (2, 2), (3, 4)])
def test_the_gate_stops_a_slowdown_of_some_processes_and_gives_the_ratio_of_the_means(ratio, count):
    rng = random.Random(0)
    (end,) = gated(quiet(1, {1: ratio}, steps_apply=lambda: rng.randrange(count) == 0).measure)
    assert (end.verdict, end.intermittent) == ("slower", True)
    assert 1 < end.change.interval[0] < 1 + (ratio - 1) / count < end.change.interval[1]


@pytest.mark.parametrize(("seconds", "needed"), [(5.0, 18), (0.1, 22)])
def test_no_change_takes_enough_of_the_suspected_side_to_have_met_its_tail(seconds, needed):
    world, taken = quiet(1, {}, seconds=seconds), []
    (end,) = gated(lambda request: taken.extend(samples := world.measure(request)) or samples)
    assert (end.verdict, sum(sample.point == ENDS[1] for sample in taken)) == ("same", needed)


@pytest.mark.parametrize(("floor", "tail", "intermittent"), [(25, 3, False), (1.5, 10, True)])
def test_a_slow_tail_is_followed_only_if_it_costs_more_than_the_step_beneath_it(floor, tail, intermittent):
    world, hit = quiet(1, {1: floor}), one_in(2)
    (end,) = gated(
        lambda r: [replace(s, value=s.value * tail) if s.point == ENDS[1] and hit() else s for s in world.measure(r)]
    )
    assert (end.verdict, end.intermittent) == ("slower", intermittent)


def test_one_stall_does_not_stand_in_the_way_of_no_change():
    world, stalls = quiet(1, {}), one_in(1000, start=3)
    ends = gated(lambda r: [replace(s, value=50) if s.point == ENDS[1] and stalls() else s for s in world.measure(r)])
    assert ends[0].verdict == "same"


@pytest.mark.parametrize("kind", ["10× in 1 of 2", "3× in 1 of 3", "a hang in 1 of 2"])
def test_a_slowdown_of_some_processes_is_located_under_noise(kind):
    assert all(simulate("bisect-perf", kind, "recorded", 100, seed).exact for seed in range(2))


def test_a_step_is_located_where_half_of_the_processes_were_slow_all_along():
    for seed in range(3):
        rng = random.Random(seed)
        world = World(100, {60: 3}, (rng.choice([1, 10]) * rng.lognormvariate(0, 0.02) for _ in itertools.count()))
        assert blamed(world.search(Settings(seed=seed))) == [60]


def test_a_machine_that_slows_every_other_process_accuses_nobody():
    for seed in range(4):
        (end,) = gated(World(1, {}, itertools.cycle([1.0, 2.0])).measure, Settings(seed=seed))
        assert end.verdict != "slower"


def test_heavy_noise_does_not_clear_a_step():
    for seed in range(20):
        rng = random.Random(seed)
        world = World(1, {1: 1.5}, (rng.lognormvariate(0, 0.4) for _ in itertools.count()))
        assert gated(world.measure, Settings(seed=seed))[0].verdict != "same"


def test_a_certain_difference_far_below_the_threshold_is_no_slowdown():
    assert gated(quiet(1, {1: 1.04}).measure)[0].verdict == "same"


@pytest.mark.parametrize("other", [{}, {9: 2.0}])
def test_a_suspect_that_fresh_samples_clear_is_not_blamed_and_the_next_needs_more_proof(monkeypatch, other):
    seeming, real, beside, proofs = quiet(30, {9: 3.0}), quiet(30, {}), quiet(30, other), []

    def measure(request):
        worlds = {"time": real if request.blocks[0].role == "confirm" else seeming, "other": beside}
        return [s for name, world in worlds.items() for s in world.measure(request) if s.benchmark == name]

    def watched(*arguments, **named):
        proofs.extend([(named["main"], named["proof"])])
        return Comparing(*arguments, **named)

    monkeypatch.setattr("bisect_perf.search.steps.Comparing", watched)
    answer = drive(find_steps(line(30), ("time", "other"), Settings()), measure)
    assert [step.benchmarks for step in answer.steps] == [{"other"}] * len(other)
    assert (proofs[0], proofs[1][1]) == (("time", 1000), 3000)


def test_a_noisy_step_of_just_the_smallest_size_is_not_called_the_same():
    def verdict(seed):
        rng = random.Random(seed)
        world = World(1, {1: 1.2}, iter(lambda: rng.lognormvariate(0, 0.15), 0))
        return drive(gate(line(1), ["time"], Settings(seed=seed)), world.measure).ends[0].verdict

    assert "same" not in map(verdict, range(20))


def with_whole_run(time, wall, noise=None, commits=30):
    """A machine on which every process yields the time that was asked for, and two times of the whole run."""
    worlds = {"time": quiet(commits, time)}
    worlds |= {name: World(commits, wall, noise or itertools.repeat(1.0)) for name in WITH_WHOLE_RUN.whole_run}
    requests = []

    def measure(request):
        requests.append(request)
        return [s for name, world in worlds.items() for s in world.measure(request) if s.benchmark == name]

    return measure, requests


def whole_run_search(time, wall, settings=WITH_WHOLE_RUN):
    measure, requests = with_whole_run(time, wall)
    return drive(find_steps(line(30), ("time",), settings), measure), requests


@pytest.mark.parametrize("steps", [{}, {9: 3.0}])
def test_whole_run_times_that_tell_nothing_new_cost_nothing_and_go_unmentioned(steps):
    answer, requests = whole_run_search(steps, steps)
    alone, fewer = whole_run_search(steps, steps, Settings())
    assert (answer, len(requests)) == (alone, len(fewer))
    assert all({"wall", "cpu"} <= set(block.benchmarks) for request in requests for block in request.blocks)


@pytest.mark.parametrize("ratio", [4.0, 0.25])
def test_when_only_the_whole_run_times_change_one_of_them_is_searched(ratio):
    answer, _ = whole_run_search({}, {9: ratio}, replace(WITH_WHOLE_RUN, fixes=ratio < 1))
    assert [(end.benchmark, end.verdict == "same") for end in answer.ends][:2] == [("time", True), ("wall", False)]
    assert (blamed(answer), answer.steps[0].benchmarks) == ([9], {"wall"})


@pytest.mark.parametrize(("left", "found"), [(1.3, [{"time"}]), (2.0, [{"time"}, {"wall"}])])
def test_beside_a_step_the_whole_run_is_followed_only_for_much(left, found):
    answer, _ = whole_run_search({9: 3.0}, {9: 2.0, 21: left})
    assert [step.benchmarks for step in answer.steps] == found
    assert ([end.benchmark for end in answer.ends], answer.unresolved) == (["time"], {})


def test_noisy_whole_run_times_leave_a_quiet_gate_open():
    for seed in range(8):
        rng = random.Random(seed)
        measure, _ = with_whole_run({}, {}, (rng.lognormvariate(0, 0.4) for _ in itertools.count()), commits=1)
        assert [end.verdict for end in gated(measure, replace(WITH_WHOLE_RUN, seed=seed))] == ["same"]


def test_whole_run_times_count_in_the_gates_budget_for_false_alarms():
    worlds = [quiet(1, {1: 3.0}) for _ in range(2)]
    for world, count in zip(worlds, (0, 20), strict=True):
        gated(world.measure, Settings(whole_run=tuple(map(str, range(count)))))
    assert worlds[0].rounds < worlds[1].rounds


@pytest.mark.parametrize("fixes", [False, True])
@pytest.mark.parametrize(
    ("steps", "reverts", "guilty"),
    [
        ({20: 3, 81: 1 / 3, 82: 3}, {20: 81}, [82]),
        ({20: 3, 81: 1 / 3, 82: 3}, {20: 81, 81: 82}, [82]),
        ({20: 3, 81: 1 / 3, 82: 2}, {20: 81}, [82]),
        ({20: 3, 81: 3, 82: 1 / 3}, {20: 82}, [81]),
        ({60: 3, 70: 3, 82: 1 / 3}, {70: 82}, [60]),
        ({20: 4, 60: 1 / 2, 70: 1 / 2, 90: 3}, {20: 60}, [90]),
        ({20: 12, 60: 1 / 4}, {20: 60}, [20]),
    ],
    ids=["by git", "twice", "by the sum", "the first", "the second", "in two parts", "partly"],
)
def test_a_step_that_is_taken_back_is_history(steps, reverts, guilty, fixes):
    world = quiet(100, {at: 1 / ratio if fixes else ratio for at, ratio in steps.items()}, reverts=reverts)
    answer = world.search(Settings(fixes=fixes))
    assert (blamed(answer), answer.unresolved) == (guilty, {})
    named = math.prod(step.changes[0].ratio for step in (*answer.steps, *answer.undone))
    assert named == pytest.approx(math.prod(world.steps.values()))


def test_a_revert_is_found_inside_a_later_release_that_is_no_faster():
    world, points = quiet(100, {10: 3, 63: 1 / 3, 64: 3}, reverts={10: 63}), line(100).points

    def refine(before, after):
        return Line(points[position(before) : position(after) + 1]) if position(after) - position(before) > 1 else None

    answer = drive(find_steps(Line(points[::20]), ("time",), Settings()), world.measure, refine, world.undoing)
    assert blamed(answer) == [64]
    assert [[position(step.points[-1]) for step in both] for both in answer.reverted] == [[10, 63]]
    assert tuple(map(position, answer.steps[0].enclosing[0])) == (60, 80)


def test_an_edit_that_only_looks_like_a_revert_clears_nobody():
    assert blamed(quiet(100, {20: 3}, reverts={20: 50}).search(Settings())) == [20]


def test_a_reversal_beyond_the_step_that_it_cancels_is_left_as_a_ratio():
    answer = quiet(100, {20: 6, 60: 1 / 12, 90: 5}, reverts={20: 60}).search(Settings())
    assert (blamed(answer), answer.unresolved) == ([90], {"time": pytest.approx(0.5, rel=0.06)})


@pytest.mark.parametrize(
    "steps", [{33: 2}, {20: 2}, {33: 2, 20: 3}, {17: 2, 33: 2}], ids=["branch", "merge", "both", "branch and main"]
)
def test_a_merge_is_blamed_for_just_what_the_combination_costs(steps):
    answer = quiet(30, steps, branches={20: (14, range(31, 37))}).search(Settings())
    assert blamed(answer) == list(steps)
    assert [step.changes[0].ratio for step in answer.steps] == pytest.approx(list(steps.values()))


def test_a_merge_is_not_blamed_for_a_step_where_its_branch_does_not_build():
    world = quiet(30, {17: 2, 31: 2}, branches={20: (14, range(31, 37))}, broken=[14])
    steps = world.search(Settings()).steps
    assert [world.blamed(step) for step in steps] == [{17}, {20, *range(31, 37)}]


def test_a_merge_is_not_blamed_for_a_step_that_the_main_line_had_before_the_first_point():
    world = quiet(30, {16: 2, 33: 2, 25: 2}, branches={20: (14, range(31, 37))})
    search = find_steps(Line(line(30).points[18:]), ("time",), Settings())
    assert blamed(drive(search, world.measure, world.refine)) == [33, 25]


@pytest.mark.parametrize(
    ("steps", "broken", "gradual"), [({12: 3}, range(10, 15), False), (dict.fromkeys(range(1, 31), 1.03), (), True)]
)
def test_a_range_is_gradual_only_if_it_holds_several_rises(steps, broken, gradual):
    answer = quiet(30, steps, broken=broken).search(Settings())
    assert [(len(step.points) > 2, step.gradual) for step in answer.steps] == [(True, gradual)]


def test_a_creep_elsewhere_does_not_make_an_unbuildable_range_gradual():
    steps = {**dict.fromkeys(range(1, 41), 1.04), 52: 1.5}
    answer = quiet(60, steps, broken=range(50, 55)).search(Settings())
    assert [(*map(position, step.pair), step.gradual) for step in answer.steps][-1] == (49, 55, False)
    assert answer.steps[0].gradual
