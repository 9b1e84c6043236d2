"""Whenever a search is stopped, its report is the best that the time so far could buy."""

from pathlib import Path

import pytest

from bisect_perf.errors import OutOfTime
from bisect_perf.system.budget import Budget

BROKEN = 'raise TypeError(f"no index in {object()!r}\\nsecond line: {object()!r}")'


@pytest.fixture
def released(project, index):
    """1.1 is slow, by its second commit, and 1.3 has the repair."""
    project.release("1.0", index)
    project.commit()
    project.culprit = project.commit("Drop the cache", factor=4)
    project.release("1.1", index)
    project.release("1.2", index)
    project.commit(factor=0.25)
    project.release("1.3", index)
    return project


def find(run, project, *more):
    return run("demo", "1.0", "1.2", "--script", "cost.py", "--repo", project.folder, "--no-reduce", *more)


def end_the_budget_at(monkeypatch, target):
    """The budget ends for good when this function is first called."""

    def ending(*arguments):
        monkeypatch.setattr(Budget, "left", 0.0)
        raise OutOfTime

    monkeypatch.setattr(f"bisect_perf.{target}", ending)


def test_the_release_its_why_and_its_repair_come_before_the_commit(released, run):
    outcome = find(run, released)
    marks = ["confirmed: demo 1.0 → 1.1", "explaining 1.0..1.1", "later release 1.3", "trying demo ", "Drop the"]
    places = [outcome.err.rindex(mark) for mark in marks]
    assert places == sorted(places)
    assert outcome.commits == [released.culprit]
    assert outcome.err.count("trying the later release 1.3") == 1


def test_a_confirmed_release_stands_if_the_time_ends_among_its_commits(released, run, monkeypatch):
    end_the_budget_at(monkeypatch, "lines.refinement.CommitLines.between")
    report = find(run, released).report
    (culprit,) = report["culprits"]
    assert (report["verdict"], culprit["first_bad_release"], culprit["commit"]) == ("found", "1.1", None)
    assert culprit["explanation"]["summary"]
    assert "Upgrade to 'demo>=1.3', which is fast again." in report["advice"]


def test_the_pin_costs_no_time(released, run, monkeypatch):
    end_the_budget_at(monkeypatch, "explain.culprits.StepExplainer.explain")
    assert find(run, released).report["advice"] == ["Go back to the fast version: pin 'demo<1.1'."]


def test_a_release_whose_slowdown_is_gone_at_bad_is_not_blamed_when_the_time_ends(project, index, run, monkeypatch):
    index.publish("demo", "1.0", {"demo/__init__.py": "COST = 1\n", "demo/a.py": "", "demo/b.py": ""})
    slow = {"demo/__init__.py": "from . import a\nCOST = 1\nCOST *= getattr(a, 'X', 1)\n", "demo/b.py": ""}
    index.publish("demo", "1.1", {**slow, "demo/a.py": "X = 4\n"})
    index.publish("demo", "1.2", {**slow, "demo/a.py": "X = 4\n", "demo/b.py": "# the same\n"})
    mended = slow["demo/__init__.py"] + "\n\n\n\ndef other(): return 4\n\n\nCOST = other()\n"
    index.publish("demo", "1.3", {**slow, "demo/a.py": "X = 4\n", "demo/__init__.py": mended})
    end_the_budget_at(monkeypatch, "lines.refinement.CommitLines.between")
    outcome = run("demo", "1.0", "1.3", "--script", "cost.py", "--no-explain")
    assert "confirmed: demo 1.0 → 1.1" in outcome.err
    assert outcome.report["culprits"] == []


@pytest.mark.slow
def test_broken_commits_leave_the_range_between_their_edges_and_their_error(project, index, run):
    project.release("1.0", index)
    project.commits(3)
    broken = [project.commit(files={"demo/broken.py": BROKEN}), project.commit(factor=9), *project.commits(22)]
    mended = project.commit(files={"demo/broken.py": None})
    project.commits(3)
    project.release("1.1", index)
    report = run("demo", "1.0", "1.1", "--script", "cost.py", "--repo", project.folder, "--no-explain").report
    (culprit,) = report["culprits"]
    assert (culprit["first_bad_release"], set(culprit["candidates"])) == ("1.1", {*broken, mended})
    assert "TypeError: no index in <object object>" in " ".join(culprit["notes"])
    assert len(report["skipped"]) <= 10


def test_a_commit_that_is_in_no_release_is_advised_against(project, search):
    before, culprit = project.commit(), project.commit(factor=3)
    [advice] = search().report["advice"]
    assert f"Stay on demo {before[:9]}" in advice
    project.git(*advice.partition("git ")[2].split(), "--no-edit")
    assert project.git("diff", before, "HEAD") == "" != project.git("diff", before, culprit)


def test_latest_is_the_newest_release_that_an_installer_takes(released, index, run):
    index.publish("demo", "1.4rc1", "COST = 9")
    index.publish("demo", "1.5", "COST = 9", yanked=True)
    report = run("demo", "1.0", "latest", "--script", "cost.py").report
    assert (report["verdict"], report["bad"]) == ("no-change", "1.3")
    assert report["command"].startswith("bisect-perf demo 1.0 1.3 ")
    outcome = run("demo", "1.3", "latest", "--script", "cost.py")
    assert outcome.status == 2 and "1.3 is the newest release of demo already" in outcome.err


def test_imports_that_both_ends_lack_are_refused_after_one_try(project, index, run):
    index.publish("demo", "1.0", "COST = 1", day="2020-01-01")
    index.publish("demo", "2.0", "COST = 2", day="2024-01-01")
    Path("use.py").write_text(
        "import demo, one\ntry:\n    import optional\nexcept ImportError: pass\nfrom two.x import y"
    )
    outcome = run("demo", "1.0", "2.0", "--script", "use.py")
    assert outcome.status == 2 and "Add --with one --with two, or" in outcome.err
    assert outcome.err.count("resolving the dependencies") == 1


def test_an_added_package_outside_its_own_requirements_is_named(project, index, run):
    for version in ("1.0", "2.0"):
        index.publish("demo", version, f"COST = 1  # {version}")
    index.publish("plugin", "5.0", "", ["demo>=2"])
    report = run("demo", "1.0", "2.0", "--script", "cost.py", "--with", "plugin").report
    [warning] = [warning for warning in report["warnings"] if "plugin" in warning]
    assert warning.startswith("plugin 5.0 requires demo>=2, and runs on demo 1.0")


def test_a_range_of_releases_lists_them_and_has_the_size_of_the_ends(run, project, index):
    for minor in range(9):
        index.publish("demo", f"1.{minor}", f"COST = {1.02**minor}")
    outcome = run("demo", "1.0", "1.8", "--script", "cost.py", "--no-explain", "--no-reduce", "--min-change", "15")
    (culprit,), (end,) = outcome.report["culprits"], outcome.report["ends"]
    assert (culprit["last_good_release"], culprit["first_bad_release"]) == ("1.0", "1.8")
    assert "in between: 1.1, 1.2, 1.3" in outcome.out
    assert "Several changes share this" in outcome.out or "no single release was shown" in outcome.out
    assert [end["change"]] == culprit["changes"]
