"""The order of trials, against oracles that know the answer."""

import random
import threading

import pytest

from bisect_perf.history.diffs.edits import hunks_between
from bisect_perf.measure.inspection.observation import Record
from bisect_perf.probe.inspection.outputs import describe
from bisect_perf.reduce.names import Names
from bisect_perf.reduce.narrowing import Narrowing
from bisect_perf.reduce.sameness import Sameness
from bisect_perf.search.requests import drive
from bisect_perf.search.subsets import needed


def answering(rule, asked):
    def fixes_it(chosen):
        yield from ()
        asked[frozenset(chosen)] = rule(set(chosen))
        return asked[frozenset(chosen)]

    return fixes_it


def test_just_the_needed_members_are_found_in_few_trials():
    for seed in range(200):
        chance, asked = random.Random(seed), {}
        guilty = set(chance.sample(range(64), chance.randint(1, 3)))
        assert set(drive(needed(range(64), answering(guilty.issubset, asked), [1] * 64), None)) == guilty
        assert len(asked) <= 8 * len(guilty)


def test_the_result_fixes_it_even_where_some_sets_cannot_run():
    for seed in range(200):
        chance = random.Random(seed)
        guilty, *tied = chance.sample(range(20), 3)

        def rule(chosen, guilty=guilty, tied=tied):
            return guilty in chosen and len(chosen.intersection(tied)) != 1

        assert rule(set(drive(needed(range(20), answering(rule, {}), [1] * 20), None)))


def narrowed(guilty, ran=range(40), hot=()):
    """The functions of the smallest fix, and of each set that was tried."""
    old, new = (
        {
            f"m{k}.py": tuple(x for n in range(k, 40, 4) for x in (f"def f{n}():\n", f"    return {v}\n"))
            for k in range(4)
        }
        for v in (0, 1)
    )
    hunks, asked = {int(hunk.function[1:]): hunk for hunk in hunks_between(old, new)}, {}
    fixes_it = answering({hunks[n] for n in guilty}.issubset, asked)
    every = list(hunks.values())
    drive(
        Narrowing(every, {hunks[n] for n in ran}, {hunks[n]: 0.4 for n in hot}, Names(every, new), fixes_it).run(), None
    )
    tried = {frozenset(int(edit.function[1:]) for edit in edits): fixed for edits, fixed in asked.items()}
    return min((each for each in tried if tried[each]), key=len), [*filter(None, tried)]


def test_any_one_or_two_of_forty_functions_are_found_exactly_whatever_the_profile_says():
    for seed in range(60):
        chance = random.Random(seed)
        guilty = set(chance.sample(range(40), 1 + seed % 2))
        assert narrowed(guilty, hot=chance.sample(range(40), 2))[0] == guilty


def test_a_hot_change_is_tried_first_and_those_that_never_ran_are_never_tried():
    assert narrowed({7}, hot=[7])[1] == [{7}]
    assert set().union(*narrowed({7}, ran=[3, 7, 8])[1]) == {3, 7, 8}


def test_what_ran_unseen_is_found_too():
    assert narrowed({7}, ran=[])[0] == {7}


OPAQUE = threading.Lock()


def record(result, functions="ab"):
    return Record(frozenset(("m.py", name) for name in functions), {"result": describe(result)} if result else {})


@pytest.mark.parametrize(
    ("fast", "slow", "again", "own", "verdicts"),
    [
        (1, 1, 1, record(1), ["same"] * 2),
        (1, 1, 1, record(2), [None] * 2),
        (1, 1, 1, record(None), [None] * 2),
        (1, 1, 1, record(1, "a"), [None] * 2),
        (1, 2, 2, record(1), ["as before"] * 2),
        (1, 2, 2, record(3), ["different", None]),
        (1, 2, 3, record(4), ["unknown", None]),
        ([1, [0.1]], [1, [0.2]], [1, [0.3]], record([1, [0.4]]), ["same"] * 2),
        ([1, [2, 3]], [1, [3, 4]], [1, [4, 5]], record([1, [5, 6]]), ["unknown", None]),
        (*[[1, OPAQUE]] * 3, record([1, OPAQUE]), ["unknown", None]),
        (*[[1.0] * 1000] * 3, record([1.0] * 999 + [2.0]), [None] * 2),
        ([1.0] * 1000, *[[1.00001] * 1000] * 2, record([1.0] * 999 + [2.0]), ["unknown", None]),
        (None, None, None, record(None), ["unknown", None]),
    ],
)
def test_a_patch_that_does_less_is_no_fix(fast, slow, again, own, verdicts):
    sameness = Sameness(record(fast), record(slow, "abc"), lambda: record(again, "abc"))
    assert [sameness.of(own, is_new_code) for is_new_code in (False, True)] == verdicts
