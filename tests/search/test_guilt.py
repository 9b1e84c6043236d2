"""A culprit is guilty at BAD, on simulated samples."""

import itertools
from dataclasses import replace

import pytest
from calibrate import simulate
from simulation import World, line, position, without

from bisect_perf.model import Line, Point, Revision
from bisect_perf.search.requests import Settings, drive
from bisect_perf.search.steps import find_steps


def quiet(steps, commits=100, **more):
    return World(commits, steps, itertools.repeat(1.0), **more)


def commits(steps):
    return [position(step.points[-1]) for step in steps]


@pytest.mark.parametrize("fixes", [False, True])
@pytest.mark.parametrize(
    ("steps", "guilty"),
    [
        ({20: 3, 81: 1 / 3, 82: 3}, [82]),
        ({20: 3, 60: 1 / 3, 70: 2, 90: 1.5}, [70, 90]),
        ({20: 3, 80: 3, 81: 1 / 3}, [80]),
    ],
    ids=["at once", "two behind it", "before the repair"],
)
def test_a_step_that_was_mended_in_other_lines_is_no_culprit(steps, guilty, fixes):
    repair = next(at for at, ratio in steps.items() if ratio < 1)
    world = quiet({at: 1 / ratio if fixes else ratio for at, ratio in steps.items()}, mends={20: [repair]})
    answer = world.search(Settings(fixes=fixes))
    assert (commits(answer.steps), answer.unresolved, answer.skipped) == (guilty, {}, {})
    assert commits(answer.mended) in ([20], [])


def test_the_rise_behind_a_repair_takes_a_bisection_and_no_scan():
    worlds = [quiet({20: 3, n - 2: 1 / 3, n - 1: 3}, n, mends={20: [n - 2]}) for n in (100, 3000)]
    for world in worlds:
        answer = world.search(Settings())
        assert (commits(answer.steps), commits(answer.mended)) == ([world.commits - 1], [20])
    assert worlds[1].processes <= worlds[0].processes + 25


def test_a_repair_and_a_new_step_in_one_release_are_told_apart():
    world, points = quiet({10: 3, 63: 1 / 3, 64: 3}, mends={10: [63]}), line(100).points

    def refine(before, after):
        return Line(points[position(before) : position(after) + 1]) if position(after) - position(before) > 1 else None

    answer = drive(find_steps(Line(points[::20]), ("time",), Settings()), world.measure, refine, without=without)
    assert (commits(answer.steps), commits(answer.mended)) == ([64], [10])


def test_an_undo_that_gives_nothing_at_the_culprit_either_clears_nobody():
    def idle(request):
        return replace(request.point, variables=(("undone", "0 0"),))

    answer = drive(find_steps(line(100), ("time",), Settings()), quiet({20: 3}).measure, without=idle)
    assert (commits(answer.steps), answer.mended) == ([20], ())


def test_an_unrelated_speed_up_does_not_clear_a_step_that_is_guilty_at_bad():
    answer = quiet({20: 3, 60: 1 / 3, 90: 2}).search(Settings())
    assert 20 in commits(answer.steps)


def test_where_the_undo_does_not_apply_every_edit_of_its_lines_is_looked_at():
    world = quiet({20: 3, 81: 1 / 3, 82: 3}, edits={20: {30: 0.4, 50: 0.3, 81: 0.1}})
    answer = world.search(Settings())
    assert (commits(answer.steps), [commits(both) for both in answer.reverted]) == ([82], [[20, 81]])
    assert not answer.skipped


@pytest.mark.parametrize("kind", ["3×, revert, 3×, no hint", "3×, repair among edits, 3×"])
def test_a_quick_calibration_of_mended_steps(kind):
    outcomes = [simulate("bisect-perf", kind, "bursts", 100, seed) for seed in range(8)]
    assert not any(outcome.wrong_blame for outcome in outcomes)
    assert sum(outcome.exact for outcome in outcomes) >= 7


@pytest.mark.parametrize(
    ("steps", "guilty"),
    [({100: 3}, [200]), ({100: 3, 450: 1 / 3, 700: 3}, [700]), ({100: 3, 430: 1 / 3, 570: 6}, [570])],
    ids=["it stays", "a release takes it back", "the next culprit's release takes it back"],
)
def test_a_step_between_releases_is_not_sought_in_each_later_commit(monkeypatch, steps, guilty):
    """Without the step's commits, all that is known of later revisions is that its undo does not apply to them."""

    def place(point):
        return int(point.revision.commit or point.revision.version)

    def refine(before, after):
        is_known = 200 <= place(before) < place(after) - 1
        return Line(line(1000).points[place(before) : place(after) + 1]) if is_known else None

    def undoing(request):
        is_release = request.step[1].revision.version
        return dict.fromkeys(range(len(request.points) - 1), 0.25) if is_release else {}

    monkeypatch.setattr("simulation.position", place)
    releases = Line(tuple(Point("3", revision=Revision("simulated", str(at))) for at in range(0, 1001, 200)))
    world = quiet(steps, 1000)
    answer = drive(find_steps(releases, ("time",), Settings()), world.measure, refine, undoing)
    assert [place(step.points[-1]) for step in answer.steps] == guilty
    assert world.processes < 200
