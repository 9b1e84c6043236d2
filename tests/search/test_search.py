"""The search, on simulated and replayed samples."""

import itertools
import random
import statistics
from dataclasses import replace

import pytest
from calibrate import KINDS, simulate
from hypothesis import given, settings
from hypothesis import strategies as st
from simulation import NOISES, World, line, position, recorded

from bisect_perf.errors import OutOfTime
from bisect_perf.model import Line
from bisect_perf.model.samples import Traced
from bisect_perf.search.requests import Settings, drive
from bisect_perf.search.steps import find_steps

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def blamed(answer):
    return [(position(step.points[0]), position(step.points[-1])) for step in answer.steps]


@quick
@given(st.data(), st.integers(1, 300), st.booleans())
def test_without_noise_every_step_is_found(data, commits, fixes):
    steps = data.draw(st.dictionaries(st.integers(1, commits), st.floats(1.3, 40), max_size=4))
    world = World(commits, {at: 1 / ratio if fixes else ratio for at, ratio in steps.items()}, itertools.repeat(1.0))
    answer = world.search(Settings(fixes=fixes))
    assert blamed(answer) == [(at - 1, at) for at in sorted(steps)]
    assert not answer.unresolved


@pytest.mark.parametrize("seed", range(6))
def test_a_step_amid_a_creep_is_named_and_the_rest_are_ranges(seed):
    rng = random.Random(seed)
    creep = dict.fromkeys(rng.sample(range(1, 150), 20), 1.06)
    answer = World(200, {**creep, 170: 1.4}, (rng.lognormvariate(0, 0.02) for _ in itertools.count())).search(
        Settings()
    )
    assert [pair for pair, step in zip(blamed(answer), answer.steps, strict=True) if not step.gradual] == [(169, 170)]
    assert answer.steps[0].changes[0].ratio > 2


def test_a_precise_step_well_below_the_smallest_of_interest_is_no_change():
    answer = World(3, {2: 1.12}, itertools.repeat(1.0)).search(Settings())
    assert ([end.verdict for end in answer.ends], answer.steps) == (["same"], ())


def test_a_step_below_the_smallest_of_interest_is_no_culprit_beside_a_larger_one():
    answer = World(3, {1: 1.18, 3: 4.0}, itertools.repeat(1.0)).search(Settings())
    assert blamed(answer) == [(2, 3)]
    assert [position(step.points[-1]) for step in answer.minor] == [1]


def test_the_same_samples_lead_to_the_same_search():
    worlds = [World(100, {40: 1.5}, recorded(random.Random(1))) for _ in range(2)]
    assert worlds[0].search(Settings()) == worlds[1].search(Settings())


def test_probes_grow_with_the_logarithm_of_the_history():
    worlds = [World(commits, {commits // 3: 3.0}, itertools.repeat(1.0)) for commits in (100, 1000, 10_000)]
    assert [blamed(world.search(Settings())) for world in worlds] == [[(32, 33)], [(332, 333)], [(3332, 3333)]]
    assert all(later.processes - earlier.processes <= 8 for earlier, later in itertools.pairwise(worlds))


def nested(*strides):
    """A search over every `strides[0]`-th of 100 commits, and the way to refine a change by the next stride."""
    points = line(100).points

    def refine(before, after):
        low, high = position(before), position(after)
        stride = next((stride for stride in strides if stride < high - low), None)
        return Line(points[low : high + 1 : stride]) if stride else None

    return find_steps(Line(points[:: strides[0]]), ("time",), Settings()), refine


def test_steps_are_followed_through_ever_finer_lines():
    search, refine = nested(20, 5, 1)
    answer = drive(search, World(100, {42: 2.0, 44: 3.0, 58: 2.0}, itertools.repeat(1.0)).measure, refine)
    assert blamed(answer) == [(41, 42), (43, 44), (57, 58)]
    assert [tuple(map(position, pair)) for pair in answer.steps[0].enclosing] == [(40, 60), (40, 45)]


def test_the_coarser_change_is_blamed_if_no_finer_one_can_be_confirmed():
    world, points = World(100, {42: 2.0}, itertools.repeat(1.0)), line(100).points

    def measure(request):
        samples = world.measure(request)
        return [replace(s, value=1.0) if request.blocks[0].role == "confirm" and s.point.pins else s for s in samples]

    def refine(before, after):
        return None if before.pins else Line(tuple(point.repinned({"numpy": "2"}) for point in points[40:61]))

    assert blamed(drive(find_steps(Line(points[::20]), ("time",), Settings()), measure, refine)) == [(40, 60)]


def test_time_that_runs_out_in_a_confirmation_leaves_the_suspect_unconfirmed():
    world = World(100, {42: 2.0}, itertools.repeat(1.0))

    def measure(request):
        if request.blocks[0].role == "confirm":
            raise OutOfTime
        return world.measure(request)

    search, refine = nested(20, 1)
    answer = drive(search, measure, refine)
    assert (answer.out_of_time, answer.steps) == (True, ())
    assert tuple(map(position, answer.narrowed.pair)) == (41, 42)


class Compiled(World):
    """The commits in `rewrites` change the lowered program."""

    def __init__(self, steps, rewrites):
        super().__init__(100, steps, recorded(random.Random(2)))
        self.rewrites = rewrites

    def measure(self, request):
        if request.blocks[0].role == "trace":
            samples = [Traced(point, "time", "") for block in request.blocks for point in block.points]
        else:
            samples = super().measure(request)
        return [replace(s, program=f"p{sum(at <= position(s.point) for at in self.rewrites)}") for s in samples]


@pytest.mark.parametrize("together", [1, 2])
@pytest.mark.parametrize(
    "rewrites", [(20, 70), (20, 45, 70), (45,), (), range(100)], ids=["both", "more", "decoy", "none", "all"]
)
def test_fingerprints_never_decide_the_answer(rewrites, together):
    answer = Compiled({20: 30, 70: 1.9}, rewrites).search(Settings(together=together))
    assert blamed(answer) == [(19, 20), (69, 70)]


def test_fingerprints_save_timed_processes():
    worlds = [Compiled({70: 1.5}, rewrites) for rewrites in ((70,), ())]
    assert [blamed(world.search(Settings())) for world in worlds] == [[(69, 70)]] * 2
    assert worlds[0].processes <= worlds[1].processes - 7


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_a_quick_calibration(kind):
    outcomes = [simulate("bisect-perf", kind, "recorded", 100, seed) for seed in range(40)]
    assert not any(outcome.wrong_blame for outcome in outcomes)
    assert sum(outcome.exact for outcome in outcomes) >= 38
    processes = statistics.median(outcome.processes for outcome in outcomes)
    assert processes <= {"no step": 36, "1.2×": 95, "30×, then 1.9×": 110}.get(kind, 80)


@pytest.mark.parametrize("noise", NOISES)
def test_no_kind_of_noise_gets_an_innocent_blamed_though_a_plain_threshold_falls_for_each(noise):
    def accusations(method):
        return sum(simulate(method, "no step", noise, 100, seed).wrong_blame for seed in range(20))

    assert accusations("bisect-perf") == 0 < accusations("threshold")
