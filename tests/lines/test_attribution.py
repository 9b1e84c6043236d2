"""What a step is called, and which releases are said to have shipped it."""

from types import SimpleNamespace

import pytest

from bisect_perf.history.package import Package
from bisect_perf.lines.attribution import Attributor
from bisect_perf.model import Change, Point, Revision
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import open_toolchain
from bisect_perf.report.culprits import released, title
from bisect_perf.search.findings import Step

SLOWER = (Change("run", 4.0, (3.0, 5.0)),)


@pytest.fixture
def blame(project):
    """Attributes a step between two commits. `releases` are the two that the search had measured around it."""

    def blame(new, old=None, releases=(), changes=SLOWER, listed=True, pins=(), doubted_merge=False):
        tools = open_toolchain(Options())
        tools.packages.add(Package("demo", tools.cache, tools.index if listed else None, str(project.folder)))
        old = old or project.git("rev-parse", f"{new}^")
        points = (Point("3.11", (), Revision("demo", commit=old)), Point("3.11", pins, Revision("demo", commit=new)))
        pair = tuple(Point("3.11", revision=Revision("demo", version)) for version in releases)
        attributor = Attributor(tools.index, tools.packages, tools.wheels, SimpleNamespace(depth="releases"), "demo")
        return attributor.attribute(Step(points, (pair,) if pair else (), changes, doubted_merge))

    return blame


def around(culprit):
    return culprit.last_good_release, culprit.first_bad_release


def test_betas_are_the_releases_of_a_project_that_had_no_others(project, index, blame):
    for version in ("0.8b0", "0.9b0"):
        project.release(version, index)
    commit = project.commit()
    for version in ("0.10b0", "0.11b0", "1.0"):
        project.release(version, index)
    for culprit in (blame(commit, releases=("0.8b0", "1.0")), blame(commit), blame(commit, listed=False)):
        assert (released(culprit), culprit.notes) == ("First released in 0.10b0, after 0.9b0.", ())


def test_pre_releases_and_yanked_releases_that_shipped_it_first_are_named(project, index, blame):
    project.release("1.0", index)
    project.release("1.1a1", index)
    commit = project.commit()
    project.release("1.1rc1", index)
    assert blame(commit, listed=False).notes == ("By the tags, this commit has shipped only in 1.1rc1 (pre-release).",)
    project.release("1.1", index, yanked=True)
    project.git("tag", "v1.1.1")  # It was never published.
    project.release("1.1.2rc1", index, tag=None)
    project.release("1.2", index)
    for culprit in (blame(commit, releases=("1.0", "1.2")), blame(commit)):
        assert released(culprit) == "Released in 1.2, and not in 1.0."
        assert culprit.notes == (
            "It shipped earlier in 1.1rc1 (pre-release), 1.1 (yanked).",
            "No tag shows whether it is in 1.1.2rc1 (pre-release).",
        )


def test_releases_on_a_branch_and_backports(project, index, blame):
    commit = project.commit(files={"demo/slow.py": "FACTOR = 4\n"})
    project.release("2.0", index)
    project.git("switch", "--quiet", "--create", "maintenance", project.first)
    project.commit(files={"NEWS": "1.0"})
    project.git("tag", "v1.0")
    project.git("cherry-pick", commit)
    project.git("tag", "v1.1")
    for version in ("1.0", "1.1"):
        index.publish("demo", version, "")
    culprit = blame(commit)
    assert around(culprit) == ("1.0", "2.0")
    assert culprit.notes == ("The same patch shipped as another commit in 1.1.",)
    assert "First" not in released(culprit)
    assert around(blame(project.git("rev-parse", "v1.1"))) == ("1.0", "1.1")


def test_a_merge_is_named_alone_only_if_its_branch_was_cleared(project, index, blame):
    project.release("1.0", index)
    project.git("switch", "--quiet", "--create", "topic")
    on_branch = project.commit(files={"demo/topic.py": ""})
    project.git("switch", "--quiet", "-")
    project.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
    merge = project.git("rev-parse", "HEAD")
    cleared, doubted = blame(merge), blame(merge, doubted_merge=True)
    assert (cleared.kind, doubted.kind) == ("commit", "range")
    assert set(doubted.candidates) == {on_branch, merge}


def test_only_a_confirmed_and_lone_commit_is_called_one(project, index, blame):
    start = project.release("1.0", index)
    project.release("1.1", index)
    commit = project.commit()
    project.release("1.2", index)
    assert around(blame(commit, releases=("1.0", "1.2"))) == ("1.1", "1.2")
    wide, unconfirmed, moved = blame(commit, start), blame(commit, changes=()), blame(commit, pins=(("engine", "2"),))
    assert [(each.kind, each.commit) for each in (wide, unconfirmed, moved)] == [("range", None)] * 3
    assert (around(wide), unconfirmed.candidates) == (("1.0", "1.2"), (commit,))
    assert moved.notes == (
        "demo was measured only together with the change of engine, so the cause may lie in either.",
    )


def test_an_unconfirmed_range_of_pins_is_headed_by_none_of_them():
    points = tuple(Point("3.11", (("attrs", version), ("zarr", version))) for version in "12")
    culprit = Attributor(None, None, None, None, None).attribute(Step(points, ()))
    assert (title(culprit), culprit.first_bad_release) == ("attrs, zarr", None)
