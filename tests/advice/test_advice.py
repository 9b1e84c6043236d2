"""Whatever the releases and their costs, a pin installs something that was measured to be fast."""

import random
import re
from itertools import pairwise
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from bisect_perf.advice.releases import Adviser
from bisect_perf.environments.locks import Constraints
from bisect_perf.history.index import File, Release
from bisect_perf.model import Change, Point, Revision
from bisect_perf.model.samples import Measured
from bisect_perf.report.model import Culprit
from bisect_perf.search.findings import Step
from bisect_perf.search.requests import Settings, drive
from bisect_perf.system.budget import Budget

CHANGE = Change("run", 4.0, (3.0, 5.0))


def at(version, **pins):
    return Point("3.11", tuple(pins.items()), Revision("demo", str(version)))


def adviser(releases, costs, measured, fixes=False):
    """It measures the declared `costs`, and adds each version that it tries to `measured`."""

    def measure(request):
        points = [point for block in request.blocks for point in block.points]
        measured.update(Version(str(point)) for point in points)
        return [Measured(point, "run", costs[Version(str(point))]) for point in points]

    package = SimpleNamespace(name="demo", index=SimpleNamespace(releases=lambda name: releases))
    proposer = SimpleNamespace(package=package, lacks=lambda *_: False, point=lambda lock, r: lock.base.at(r))
    sampler = SimpleNamespace(serve=lambda search: drive(search, measure))
    parts = (Constraints(), {"demo": package}, lambda *_: proposer, None)
    return Adviser(sampler, Settings(fixes=fixes), Budget(), *parts)


def release(version, yanked=False):
    return Release(Version(version), (File("demo.whl", version, "", yanked=yanked),))


def found(*pairs, package="demo", change=CHANGE):
    """The culprits of the steps between some pairs of points."""
    kind = "range" if package == "demo" else "dependency"
    return {Step(p, (), (change,)): Culprit(kind=kind, package=package, first_bad_release=str(p[1])) for p in pairs}


def installed(pin, releases):
    """As pip chooses: a yanked release only if it is named exactly."""
    specifier = Requirement(pin).specifier
    return max(specifier.filter(r.version for r in releases if not r.yanked or "==" in pin))


@pytest.mark.parametrize("fixes", [False, True])
def test_every_pin_installs_a_release_that_was_measured_to_be_fast(fixes):
    for seed in range(300):
        chance = random.Random(seed)
        betas = chance.choice([0, 0, 4, 8])
        names = [f"1.{n}{'b1' if n < betas else chance.choice(['', '', '', 'rc1'])}" for n in range(8)]
        releases = [release(name, chance.random() < 0.15) for name in names]
        good, start, bad = sorted(chance.sample(range(8), 3))
        levels = (50, 1) if fixes else (1, 50)
        costs = {
            r.version: levels[n >= start] if n <= bad else chance.choice([1, 1, 1.7, 50])
            for n, r in enumerate(releases)
        }
        # A search takes its ends and the ordinary releases between them, of which some may not run.
        inner = [r.version for r in releases[good + 1 : bad] if r.ordinary and chance.random() < 0.8]
        line = [releases[good].version, *inner, releases[bad].version]
        pair = next((at(old), at(new)) for old, new in pairwise(line) if costs[old] != costs[new])
        change = Change("run", levels[1] / levels[0], (0.0, None))
        measured = set(line)
        advice = adviser(releases, costs, measured, fixes).advise(found(pair, change=change), at(line[-1]), "demo")

        text = " ".join(map(str, advice))
        pins = re.findall(r"'(.*?)'( avoids most)?", text)
        assert pins, seed
        for pin, partly in pins:
            assert installed(pin, releases) in measured, (seed, text)
            assert costs[installed(pin, releases)] <= (1.7 if partly else 1), (seed, text)
        for version in re.findall(r"(\S+) is the first release measured to have recovered", text):
            assert costs[Version(version)] == 1, (seed, text)
        for version in re.findall(r"(\S+) is the newest release", text):
            assert Version(version) == max(r.version for r in releases if r.ordinary), (seed, text)


def test_what_moved_with_a_release_is_pinned_with_it():
    advice = adviser([release("1"), release("2")], {}, set()).advise(
        found((at(1, engine="1"), at(2, engine="2"))), at(2), "demo"
    )
    assert str(advice[-1]) == "Go back to the fast version: pin 'demo<2' 'engine==1'."


def test_a_downgrade_is_undone():
    advice = adviser([release("1"), release("2")], {}, set()).advise(found((at(2), at(1))), at(1), "demo")
    assert [*map(str, advice)] == ["Go back to the fast version: pin 'demo==2'."]


@pytest.mark.parametrize(("fixes", "pin"), [(False, "engine==1"), (True, "engine==3")])
def test_a_dependency_with_two_steps_gets_one_pin(fixes, pin):
    pairs = list(pairwise(at(1, engine=version) for version in "123"))
    [advice] = adviser([], {}, set(), fixes).advise(found(*pairs, package="engine"), pairs[-1][1], "demo")
    assert re.findall("'(.*?)'", str(advice)) == [pin]


def test_python_is_no_package_to_pin():
    pair = (Point("3.11"), Point("3.12"))
    advice = adviser([], {}, set(), fixes=True).advise(found(pair, package="python"), pair[1], None)
    assert [*map(str, advice)] == ["To have this speed-up, use Python 3.12, which was measured to be fast."]
