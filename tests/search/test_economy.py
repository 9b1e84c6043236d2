"""Pairs, forks and what the search leaves unmeasured, on simulated samples."""

import itertools
import random
from dataclasses import replace

import pytest
from calibrate import simulate
from simulation import World, line, point_at, position

from bisect_perf.errors import OutOfTime
from bisect_perf.model import Change, Line, Point, Revision
from bisect_perf.model.samples import Measured, has_failed
from bisect_perf.search.ends import Ends
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import Findings, Span, Suspect
from bisect_perf.search.pairing import Pairing
from bisect_perf.search.requests import Settings, drive
from bisect_perf.search.steps import find_steps

PAIRED = Settings(0.05, together=2, most_together=4, methods={"time": "slices"})


def blamed(answer):
    return [position(step.points[-1]) for step in answer.steps]


def watched(world, settings, benchmarks=("time",), change=lambda sample: sample):
    """The answer, the requests for samples, and the events."""
    requests, events = [], []

    def measure(request):
        requests.append(request)
        return [change(sample) for sample in world.measure(request)]

    return world.search(settings, benchmarks, measure=measure, hear=events.append), requests, events


def wild(seed, steps):
    """A machine whose speed changes fivefold from block to block, and hardly within one."""
    rng = random.Random(seed)
    return World(16, steps, iter(lambda: rng.uniform(1, 5), 0), luck=iter(lambda: rng.uniform(1, 1.02), 0))


@pytest.mark.parametrize("seed", range(4))
def test_pairs_find_a_small_step_under_noise_that_they_share(seed):
    answer = wild(seed, {5: 1.07}).search(replace(PAIRED, seed=seed))
    assert blamed(answer) == [5]
    assert answer.steps[0].changes[0].ratio == pytest.approx(1.07, abs=0.015)
    assert [end.verdict for end in wild(seed, {}).search(PAIRED).ends] == ["same"]


@pytest.mark.parametrize("kind", ["paired: no step", "paired: 1.07×"])
def test_a_quick_calibration_on_recorded_pairs(kind):
    outcomes = [simulate("bisect-perf", kind, "recorded", 16, seed) for seed in range(20)]
    assert not any(outcome.wrong_blame for outcome in outcomes)
    assert sum(outcome.exact for outcome in outcomes) >= 18


def test_a_small_step_far_from_the_reference_is_found_on_the_same_scale():
    answer = wild(0, {3: 30, 12: 1.2}).search(PAIRED)
    assert (blamed(answer), answer.unresolved) == ([3, 12], {})
    assert answer.steps[1].changes[0].ratio == pytest.approx(1.2, abs=0.02)


def test_a_benchmark_that_cannot_be_paired_after_all_is_timed_in_turn():
    world = World(16, {5: 2}, itertools.repeat(1.0), luck=itertools.repeat(1.0))
    answer, requests, _ = watched(world, PAIRED, change=lambda sample: replace(sample, method="in turn", reference=0.0))
    assert blamed(answer) == [5]
    assert [request.blocks[0].has_reference for request in requests[:2]] == [True, False]


@pytest.mark.parametrize("most", [1, 2, 4])
@pytest.mark.parametrize("paired_samples", [4, 8, 12, 16])
def test_a_step_is_found_when_pairing_ends_midway_after_a_slow_first_block(most, paired_samples):
    world = World(16, {5: 2}, itertools.chain([4.0], itertools.repeat(1.0)), luck=itertools.repeat(1.0))
    count = itertools.count()
    answer, _, _ = watched(
        world,
        replace(PAIRED, together=min(most, 2), most_together=most),
        change=lambda s: s if next(count) < paired_samples else replace(s, method="in turn", reference=0.0),
    )
    assert (blamed(answer), answer.unresolved) == ([5], {})


def test_values_stay_on_one_scale_when_pairing_ends_midway():
    pairing = Pairing({"time": "slices"})
    first, later = (Measured(point_at(5), "time", 2 * pace, method="slices", reference=pace) for pace in (4, 1))
    pairing.fix_level(first, [])
    assert pairing.value(later) == 8
    pairing.review([alone := Measured(point_at(5), "time", 2)])
    assert pairing.value(later) == pairing.value(alone) == 2


def test_the_ends_get_no_proof_when_a_culprit_follows_and_an_all_clear_takes_no_fork():
    answer, requests, events = watched(World(16, {5: 3}, itertools.repeat(1.0), seconds=5), Settings())
    assert [end.verdict for end in answer.ends] == ["slower"]
    assert sum(request.purpose == "comparing GOOD and BAD" for request in requests) < 8  # A proof takes at least 8.
    assert all(request.blocks[0].may_fork for request in requests if request.purpose != "comparing GOOD and BAD")
    assert [(each.state, position(each.points[-1])) for each in events] == [("suspect", 5), ("confirmed", 5)]
    _, requests, _ = watched(World(16, {}, itertools.repeat(1.0)), Settings())
    assert not any(request.blocks[0].may_fork for request in requests)


UNLUCKY = Settings(
    hints=[Measured(point_at(at), "time", value, seconds=60) for at, value in ((0, 1), (16, 3), (16, 3))]
)
"""The trial runs of the last point were slow."""


def unlucky_at_bad():
    """So is its first value after them."""
    left = itertools.count(1, -1)
    return lambda s: replace(s, value=3 * s.value) if position(s.point) == 16 and next(left) > 0 else s


def test_ends_that_only_looked_different_still_earn_an_all_clear():
    world = World(16, {}, itertools.repeat(1.0), seconds=5)
    answer, requests, events = watched(world, UNLUCKY, change=unlucky_at_bad())
    assert [each.state for each in events] == ["suspect", "cleared"]
    assert (answer.steps, [end.verdict for end in answer.ends]) == ((), ["same"])
    assert not requests[-1].blocks[0].may_fork


def test_a_step_that_was_undone_is_no_culprit_though_the_ends_looked_different():
    world = World(16, {5: 3, 14: 1 / 3}, itertools.repeat(1.0), seconds=60)
    answer, _, events = watched(world, UNLUCKY, change=unlucky_at_bad())
    assert (answer.steps, [each.state for each in events]) == ((), ["suspect", "confirmed", "undone"])


def test_a_culprit_does_not_make_the_ends_slower_if_later_values_of_bad_disagree():
    world, change, whole = World(16, {}, itertools.repeat(1.0), seconds=60), unlucky_at_bad(), Span.of(line(16))
    evidence = Evidence(UNLUCKY, whole.pair)
    ends = Ends(evidence, findings := Findings(evidence, whole, 1), ("time",))
    drive(ends.open(), lambda request: [*map(change, world.measure(request))])
    findings.add(Suspect(whole.part(4, 5), "time", 1), [Change("time", 3, (2, 4), 1, 3, "seconds")])
    assert ends.results()["time"].verdict == "slower"
    drive(ends.prove(), world.measure)
    assert ends.results()["time"].verdict == "same"


@pytest.mark.parametrize(("seconds", "other"), [(0.1, ("same", "")), (5, ("unclear", "unproven"))])
def test_another_benchmark_is_proven_unchanged_only_where_that_is_cheap(seconds, other):
    world = World(16, {5: 3}, itertools.repeat(1.0), seconds=seconds)
    answer, requests, _ = watched(
        world, Settings(), ("time", "other"), lambda s: s if s.benchmark == "time" else replace(s, value=1)
    )
    assert [(end.verdict, end.doubt) for end in answer.ends] == [("slower", ""), other]
    assert not any(block.may_fork for each in requests for block in each.blocks if "other" in block.benchmarks)


def test_ends_that_only_look_slower_are_not_called_so_when_time_runs_out():
    world = World(16, {5: 3}, itertools.repeat(1.0), seconds=5)

    def measure(request):
        if request.purpose != "comparing GOOD and BAD":
            raise OutOfTime
        return world.measure(request)

    (end,) = drive(find_steps(line(16), ("time",), Settings()), measure).ends
    assert (end.verdict, end.change.ratio) == ("unclear", pytest.approx(3))


def test_a_remainder_that_only_looked_large_at_first_is_not_chased():
    world, slow = World(100, {20: 10, 60: 1.1}, itertools.repeat(1.0), seconds=10), itertools.count(3, -1)
    answer, requests, _ = watched(
        world,
        Settings(),
        change=lambda s: replace(s, value=2 * s.value) if s.point == point_at(100) and next(slow) > 0 else s,
    )
    assert blamed(answer) == [20]
    assert len(requests) <= 80


def test_what_the_culprits_leave_gets_bounded_effort_and_is_stated():
    creep = dict.fromkeys(range(30, 90), 1.3 ** (1 / 60))
    world = World(100, {20: 10, **creep}, itertools.repeat(1.0), seconds=10)
    answer, requests, _ = watched(world, Settings())
    assert (blamed(answer), answer.unresolved) == ([20], {"time": pytest.approx(1.3, abs=0.05)})
    confirmed = max(place for place, request in enumerate(requests) if request.purpose == "confirming 19..20")
    assert len(requests) <= 2 * confirmed + 30


@pytest.mark.parametrize("culprit", [30, 400, 700, 701])
def test_a_long_stretch_that_fails_alike_is_crossed_by_finding_its_edges(culprit):
    answer = World(1000, {culprit: 30}, itertools.repeat(1.0), broken=range(100, 700)).search(Settings())
    edges = (99, 700) if 100 <= culprit <= 700 else (culprit - 1, culprit)
    assert [tuple(map(position, step.pair)) for step in answer.steps] == [edges]
    assert len(answer.skipped) <= 16


@pytest.mark.parametrize(("broken", "is_screened"), [((), True), (range(15, 25), False)])
def test_small_edits_of_a_culprits_lines_are_screened_and_those_of_a_range_are_not(broken, is_screened):
    world = World(100, {20: 30}, itertools.repeat(1.0), broken=broken, edits={20: {77: 0.1}})
    _, requests, _ = watched(world, Settings())
    assert any(request.purpose == "checking 76..77" for request in requests) == is_screened


def test_commits_that_install_the_same_files_are_not_searched():
    """The machine is slower from some moment on, which looks like a step among the last commits."""
    world = World(100, {20: 10, 70: 1.5}, itertools.repeat(1.0))
    answer, requests, _ = watched(world, Settings(), change=lambda s: replace(s, code=str(min(position(s.point), 20))))
    assert blamed(answer) == [20]
    assert not any("bisecting 80" in request.purpose for request in requests)


@pytest.mark.parametrize(("work", "most", "least"), [("repeated calls", 12, 0), ("other", 99, 20)])
def test_the_run_time_of_one_program_needs_only_a_short_proof(work, most, least):
    world = World(16, {}, itertools.repeat(1.0))
    answer, _, _ = watched(world, Settings(), change=lambda s: replace(s, program="one", work=work))
    assert [end.verdict for end in answer.ends] == ["same"]
    assert least <= world.processes <= most


def test_a_slower_dispatch_of_one_program_is_still_found():
    world = World(16, {5: 1.5}, itertools.repeat(1.0))
    answer, _, _ = watched(world, Settings(), change=lambda s: replace(s, program="one", work="repeated calls"))
    assert blamed(answer) == [5]


def test_failures_are_alike_by_their_cause_whatever_their_messages_say():
    def skipped(cause):
        world = World(1000, {400: 30}, itertools.repeat(1.0), broken=range(100, 700))

        def reworded(sample):
            return replace(sample, error=f"{sample.point}: no", cause=cause(sample)) if has_failed(sample) else sample

        return len(watched(world, Settings(), change=reworded)[0].skipped)

    assert skipped(lambda sample: "KeyError") <= 16 < skipped(lambda sample: f"Error{sample.point}")


def releases(world, stop_at="nothing"):
    """The answer and the purposes of a search through releases, whose time ends at a request with some purpose."""
    points = [Point("3", revision=Revision("simulated", str(n), str(n))) for n in range(world.commits + 1)]
    purposes = []

    def measure(request):
        if request.purpose.startswith(stop_at):
            raise OutOfTime
        purposes.append(request.purpose.split()[0])
        return world.measure(request)

    return drive(find_steps(Line(tuple(points)), ("time",), Settings()), measure), purposes


@pytest.mark.parametrize(("ratio", "ranges"), [(1.3, [(0, 16)]), (3, [])])
def test_a_small_step_over_many_releases_is_confirmed_before_it_is_located(ratio, ranges):
    answer, _ = releases(World(16, {5: ratio}, itertools.repeat(1.0)), stop_at="bisecting")
    assert [tuple(map(position, step.pair)) for step in answer.steps] == ranges
    assert blamed(releases(World(16, {5: ratio}, itertools.repeat(1.0)))[0]) == [5]


def test_a_creep_over_many_releases_is_their_range():
    answer, _ = releases(World(16, dict.fromkeys(range(1, 17), 1.3 ** (1 / 16)), itertools.repeat(1.0)))
    assert [(*map(position, step.pair), step.largest.ratio) for step in answer.steps] == [(0, 16, pytest.approx(1.3))]


def test_where_the_ends_are_the_suspect_their_comparison_goes_on_to_a_culprits_proof(monkeypatch):
    def processes(proof):
        monkeypatch.setattr("bisect_perf.search.steps.proof_to_confirm", lambda failures: proof)
        answer, purposes = releases(world := World(1, {1: 3}, itertools.repeat(1.0)))
        assert (blamed(answer), set(purposes)) == ([1], {"comparing"})
        return world.processes

    assert processes(1000 * 2**8) >= processes(1000) + 8


@pytest.mark.parametrize(("other", "undone"), [(30, []), (2, [12])])
def test_a_speed_up_is_sought_only_in_the_benchmark_that_a_culprit_slows_most(other, undone):
    worlds = {"time": World(16, {5: 4, 12: 0.6}, itertools.repeat(1.0))}
    worlds["other"] = World(16, {5: other}, itertools.repeat(1.0))

    def measure(request):
        return [s for name, world in worlds.items() for s in world.measure(request) if s.benchmark == name]

    answer = drive(find_steps(line(16), ("time", "other"), Settings()), measure)
    assert (blamed(answer), answer.unresolved) == ([5], {})
    assert [position(step.points[-1]) for step in answer.undone] == undone
