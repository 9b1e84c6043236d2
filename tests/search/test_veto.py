"""Lone runs, whole runs, digits and inspections, on simulated samples."""

import itertools
import random
from dataclasses import replace

import pytest
from simulation import World, line, point_at, position, recorded

from bisect_perf.errors import OutOfTime
from bisect_perf.model.samples import Inspected, Measured, Printed, SwallowedError
from bisect_perf.pipeline.verdict import decide, notes_on_ends
from bisect_perf.report import notes
from bisect_perf.search.evidence import objection
from bisect_perf.search.gate import confirm_steps, gate
from bisect_perf.search.requests import Replies, Settings, drive
from bisect_perf.search.steps import find_steps

PAIRED = Settings(together=2, most_together=4, methods={"time": "slices"})
ENDS = (point_at(0), point_at(8))


def quiet(steps, commits=8):
    return World(commits, steps, itertools.repeat(1.0), luck=itertools.repeat(1.0))


def by_gate(measure, settings):
    return drive(gate(line(8), ["time"], settings), measure)


def by_search(measure, settings):
    answer = drive(find_steps(line(8), ("time",), settings), measure)
    assert bool(answer.steps) == (answer.ends[0].verdict == settings.sought)
    return answer


def by_sweep(measure, settings):
    return drive(confirm_steps(*ENDS, ["time"], settings, settings.fixes), measure)["time"]


def doubts(answer):
    return " ".join(map(str, decide(answer, False, ())[1]))


def noted(answer):
    return {type(note) for note in notes_on_ends(answer, Settings())}


def two_faced(in_company, alone):
    together, apart = quiet({5: in_company}), quiet({5: alone})
    return lambda request: (together if request.blocks[0].has_reference else apart).measure(request)


@pytest.mark.parametrize("ask", [by_gate, by_search])
@pytest.mark.parametrize(("in_company", "alone"), [(3, 1), (1.3, 1), (9, 1.5), (1.5, 9), (3, 3)])
def test_a_step_that_lone_runs_contradict_is_timed_in_turn(ask, in_company, alone):
    answer = ask(two_faced(in_company, alone), PAIRED)
    for end in (*answer.ends, by_sweep(two_faced(in_company, alone), PAIRED)):
        assert (end.verdict == "slower", end.change.ratio) == (alone > 1, pytest.approx(alone))
    assert bool(answer.retimed) == (notes.TimedAnew in noted(answer)) == (alone != in_company)


@pytest.mark.parametrize("ask", [by_gate, by_search])
@pytest.mark.parametrize(
    ("alone", "fixes", "verdict"), [(5, False, "slower"), (0.2, True, "faster"), (1, False, "same")]
)
def test_an_all_clear_in_company_does_not_hide_what_lone_runs_show(ask, alone, fixes, verdict):
    answer = ask(two_faced(1, alone), replace(PAIRED, fixes=fixes))
    assert (answer.ends[0].verdict, bool(answer.retimed)) == (verdict, alone != 1)


@pytest.mark.parametrize("ratio", [1, 1.07])
def test_lone_runs_on_a_noisy_machine_do_not_cry_wolf(ratio):
    for seed in range(25):
        world = World(8, {5: ratio}, recorded(random.Random(seed)), luck=itertools.repeat(1.0))
        assert not by_gate(world.measure, replace(PAIRED, min_change=0.05, seed=seed)).retimed


def test_a_slowdown_in_company_is_not_reported_if_time_runs_out_before_the_lone_runs():
    def measure(request):
        if request.blocks[0].role == "alone":
            raise OutOfTime
        return quiet({5: 3}).measure(request)

    assert by_gate(measure, PAIRED).ends[0].verdict == "unclear"


@pytest.mark.parametrize("ask", [by_gate, by_search])
@pytest.mark.parametrize(
    ("whole", "chosen", "verdict", "is_noted"),
    [((0.5, 2.0), False, "unclear", False), ((0.5, 2.0), True, "same", True), ((0.05, 0.12), False, "same", False)],
)
def test_an_all_clear_does_not_hide_a_slower_whole(ask, whole, chosen, verdict, is_noted):
    def measure(request):
        return [replace(s, whole=whole[position(s.point) >= 5]) for s in quiet({}).measure(request)]

    answer = ask(measure, Settings(inspects=True, chosen=chosen))
    assert (answer.ends[0].verdict, notes.ChangedOutsideChoice in noted(answer)) == (verdict, is_noted)
    assert ("--bench" in doubts(answer) and "500 ms" in doubts(answer)) == (verdict == "unclear")


def script(costs, life=2.0, digits=6):
    """Each of `costs` has a value before commit 5, and one from there on."""

    def sample(point, name):
        value = round(costs[name][position(point) >= 5], digits)
        printed = None if name == "process wall" else Printed("", rounding=0.5 * 10**-digits / value)
        return Measured(point, name, value, seconds=life, printed=printed)

    return lambda request: [sample(p, name) for b in request.blocks for p in b.points for name in b.benchmarks]


@pytest.mark.parametrize("ask", [by_gate, by_search])
@pytest.mark.parametrize(
    ("wall", "other", "life", "verdict"),
    [(2.0, 1.0, 2.0, "unclear"), (2.6, 1.0, 2.0, "slower"), (2.0, 0.4, 2.0, "slower"), (2.0, 1.0, 0.5, "slower")],
    ids=["not in the process", "in the process", "moved from another time", "declared"],
)
def test_a_printed_step_must_show_in_the_whole_process(ask, wall, other, life, verdict):
    measure = script({"time": (0.2, 0.8), "other": (1.0, other), "process wall": (2.0, wall)}, life)
    answer = ask(measure, Settings(whole_run=("process wall",), co_measured={"time": ["other"]}))
    assert (answer.ends[0].verdict, "--metric printed" in doubts(answer)) == (verdict, verdict == "unclear")


@pytest.mark.parametrize("ask", [by_gate, by_search])
@pytest.mark.parametrize(
    ("costs", "verdict"),
    [((0.0149, 0.0151), "unclear"), ((0.006, 0.014), "unclear"), ((0.01, 0.09), "slower"), ((0.5, 0.5), "same")],
)
def test_a_printed_number_is_worth_no_more_than_its_digits(ask, costs, verdict):
    answer = ask(script({"time": costs}, digits=2), Settings())
    (end,) = answer.ends
    assert (end.verdict, "more digits" in doubts(answer)) == (verdict, verdict == "unclear")
    assert end.change.interval[0] < costs[1] / costs[0] < (end.change.interval[1] or 99)


def test_a_last_digit_that_flickers_is_not_sampled_for_long():
    rng, asked = random.Random(0), []

    def measure(request):
        asked.append(request)
        return script({"time": (rng.uniform(0.01, 0.02),) * 2}, digits=2)(request)

    assert by_gate(measure, Settings()).ends[0].doubt == "digits"
    assert len(asked) < 40


def swallowing(world, failing):
    """The commits in `failing` catch an error and so are quick, which only an inspection sees."""

    def measure(request):
        if request.blocks[0].role != "inspect":
            return [replace(s, value=1.0) if position(s.point) in failing else s for s in world.measure(request)]
        return [
            Inspected(p, "time", swallowed=(SwallowedError("E"),) * (position(p) in failing))
            for block in request.blocks
            for p in block.points
        ]

    return measure


def test_the_commit_that_repairs_a_swallowed_failure_is_not_blamed():
    settings = Settings(inspects=True, slow_end=[Measured(point_at(100), "time", 3.0)])
    measure = swallowing(quiet({20: 3}, 100), range(40, 70))
    answer = drive(find_steps(line(100), ("time",), settings), measure)
    assert [tuple(map(position, step.pair)) for step in answer.steps] == [(19, 20)]
    assert point_at(69) in answer.skipped


def test_nor_is_it_where_the_timed_runs_show_the_failure_and_nothing_is_inspected():
    world, traceback = quiet({20: 3}, 100), (SwallowedError("ValueError, in a traceback that it printed"),)

    def measure(request):
        samples = world.measure(request)
        return [replace(s, value=1, swallowed=traceback) if 40 <= position(s.point) < 70 else s for s in samples]

    answer = drive(find_steps(line(100), ("time",), Settings(slow_end=[Measured(point_at(100), "time", 3.0)])), measure)
    assert [tuple(map(position, step.pair)) for step in answer.steps] == [(19, 20)]


def test_a_sweep_confirms_no_step_from_a_side_that_swallows_a_failure():
    end = by_sweep(swallowing(quiet({0: 3}), [0]), Settings(inspects=True))
    assert (end.verdict, end.doubt) == ("unclear", "failures")


@pytest.mark.parametrize("ends", [False, True])
def test_two_sides_that_end_differently_did_different_work(ends):
    slow = Measured(ENDS[1], "time", 1.0, swallowed=(SwallowedError("exit status 1", ends=ends),))
    assert bool(objection(Measured(ENDS[0], "time", 1.0), [slow])) == ends
    assert not objection(replace(slow, point=ENDS[0]), [slow])


def test_a_stopped_search_names_no_suspect_that_its_samples_do_not_favour():
    seeming, real, taken = quiet({42: 3}, 100), quiet({10: 3}, 100), itertools.count()

    def measure(request):
        if request.blocks[0].role != "confirm":
            return seeming.measure(request)
        if next(taken) == 12:
            raise OutOfTime
        return real.measure(request)

    low, high = map(position, drive(find_steps(line(100), ("time",), Settings()), measure).narrowed.pair)
    assert low < 10 <= high


def test_trial_runs_give_no_interval():
    hints = [Measured(end, "time", value) for end, value in zip(ENDS, (1, 7), strict=True) for _ in range(5)]

    def measure(request):
        raise OutOfTime

    answer = drive(find_steps(line(8), ("time",), Settings(hints=hints)), measure)
    assert (answer.ends[0].change.interval, answer.unresolved) == ((0.0, None), {})


def test_a_load_that_came_after_the_ends_were_compared_leaves_no_remainder():
    world = quiet({5: 3})

    def measure(request):
        is_early = request.purpose == "comparing GOOD and BAD"
        return [
            replace(s, value=s.value * (2 if is_early and s.point == ENDS[1] else 1)) for s in world.measure(request)
        ]

    assert drive(find_steps(line(8), ("time",), Settings()), measure).unresolved == {}


@pytest.mark.parametrize(("lasting", "rounds", "left"), [(1.3, 4, {"time": pytest.approx(1.3, abs=0.05)}), (1, 2, {})])
def test_a_remainder_is_stated_only_if_new_rounds_show_it_and_they_end_once_it_has_faded(lasting, rounds, left):
    search = find_steps(line(8), ("time",), Settings())
    before = Replies(quiet({2: 10, 7: 1.3}).measure, has_time=lambda: False)
    while before.advance(search).name != "check":
        pass
    world, purposes = quiet({2: 10, 7: lasting}), []
    answer = Replies(lambda request: purposes.append(request.purpose) or world.measure(request)).advance(search)
    assert (purposes, answer.unresolved) == (["checking whether the culprits explain all of it"] * rounds, left)


@pytest.mark.parametrize(
    ("programs", "alone", "runs"), [("ab", 3, [1]), ("aa", 3, range(2, 7)), ("ab", 1, range(2, 7))]
)
def test_between_two_programs_one_lone_run_that_agrees_is_enough(programs, alone, runs):
    taken, two_faces = [], two_faced(3, alone)

    def measure(request):
        taken.extend(block for block in request.blocks if block.role == "alone")
        return [replace(sample, program=programs[position(sample.point) >= 5]) for sample in two_faces(request)]

    assert by_gate(measure, PAIRED).ends[0].verdict == ("slower" if alone > 1 else "same")
    assert len(taken) in runs
