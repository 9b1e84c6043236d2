"""Searches through generated git histories."""

import hashlib
from pathlib import Path

import pytest

from projects import printing


@pytest.mark.every_process
@pytest.mark.parametrize(("before", "after"), [(0, 6), (6, 0), (3, 4)], ids=["first", "last", "middle"])
@pytest.mark.slow
def test_the_culprit_is_found_wherever_it_lies(project, search, before, after):
    project.commits(before)
    culprit = project.commit("Slow down (#12)", factor=3)
    project.commits(after)
    outcome = search()
    assert (outcome.status, outcome.report["verdict"], outcome.commits) == (0, "found", [culprit])
    (change,) = outcome.report["culprits"][0]["changes"]
    assert change["interval"][0] <= change["ratio"] == pytest.approx(3)
    assert f"{culprit[:9]} Slow down (#12)" in outcome.out


@pytest.mark.slow
def test_two_culprits_come_in_history_order(project, search):
    project.commits(2)
    small = project.commit(factor=1.9)
    project.commits(3)
    large = project.commit(factor=30)
    project.commits(1)
    outcome = search()
    assert outcome.commits == [small, large]
    assert outcome.report["unresolved"] == []


def test_no_change_says_what_could_have_been_missed(project, search):
    project.commits(2)
    project.commit(factor=1.05)
    outcome = search()
    assert (outcome.status, outcome.report["verdict"], outcome.commits) == (0, "no-change", [])
    assert "less than 20% was not looked for" in outcome.out


def test_a_smaller_step_is_found_on_request(project, search):
    culprit = project.commit(factor=1.1)
    project.commits(1)
    assert search("--min-change", "5").commits == [culprit]


def test_fixes_finds_speed_ups(project, search):
    project.commits(2)
    fix = project.commit(factor=0.25)
    project.commits(1)
    assert search().report["verdict"] == "no-change"
    outcome = search("--fixes")
    assert outcome.commits == [fix]
    assert outcome.report["culprits"][0]["changes"][0]["ratio"] == pytest.approx(0.25)


def test_a_step_that_is_partly_undone_is_said_to_be(project, search):
    project.commits(2)
    culprit = project.commit(factor=12)
    project.commits(3)
    repair = project.commit(factor=0.25)
    outcome = search()
    assert outcome.commits == [culprit]
    assert any("gives a part back" in warning and repair[:9] in warning for warning in outcome.report["warnings"])


@pytest.mark.slow
def test_a_reverted_commit_is_history_even_if_a_later_release_hides_the_revert(project, index, run):
    project.release("1.0", index)
    reverted = project.commit("Experiment", files={"demo/experiment.py": "FACTOR = 3\n"})
    project.release("1.1", index)
    revert = project.commit("Revert", files={"demo/experiment.py": None})
    culprit = project.commit(factor=3)
    project.release("1.2", index)
    outcome = run("demo", "1.0", "1.2", "--repo", project.folder, "--script", "cost.py", "--no-explain")
    assert (outcome.commits, outcome.releases, outcome.report["unresolved"]) == ([culprit], [("demo", "1.2")], [])
    assert any(reverted[:9] in warning and revert[:9] in warning for warning in outcome.report["warnings"])


@pytest.mark.slow
def test_a_commit_that_was_mended_in_other_lines_is_no_culprit(project, run):
    cost = "import demo.cache, demo.user\nFACTOR = 3 if demo.user.CALLS and not demo.cache.ON else 1\n"
    files = {"demo/cost.py": cost, "demo/cache.py": "ON = False\n", "demo/user.py": "CALLS = False\n"}
    good = project.commit(files=files)
    mended = project.commit(files={"demo/user.py": "CALLS = True\n"})
    project.commits(4)
    project.commit(files={"demo/cache.py": "ON = True\n"})
    culprit = project.commit(factor=3)
    outcome = run(project.folder, good, "HEAD", "--script", "cost.py", "--no-explain", "--no-reduce")
    assert (outcome.commits, outcome.report["unresolved"], outcome.report["skipped"]) == ([culprit], [], [])
    assert any(mended[:9] in warning and "undoing it" in warning for warning in outcome.report["warnings"])


def test_a_release_that_was_mended_in_other_lines_is_no_culprit_with_no_history(index, run):
    Path("cost.py").write_text(printing("demo"))
    for number, (calls, cached, other) in enumerate([(0, 0, 1), (1, 0, 1), (1, 0, 1), (1, 0, 1), (1, 1, 1), (1, 1, 3)]):
        source = f"__version__ = '1.{number}'\nCALLS = {calls}\nCACHED = {cached}\nOTHER = {other}\n"
        index.publish("demo", f"1.{number}", f"{source}COST = OTHER * (3 if CALLS and not CACHED else 1)\n")
    outcome = run("demo", "1.0", "1.5", "--script", "cost.py", "--no-explain", "--no-reduce")
    assert outcome.releases == [("demo", "1.5")]
    assert any("1.0 → 1.1" in warning and "undoing it" in warning for warning in outcome.report["warnings"])


@pytest.mark.parametrize(("factor", "named"), [(1, "1.1"), (1 / 3, None)], ids=["still slow", "repaired"])
def test_a_release_after_bad_is_named_only_if_it_has_the_slowdown(project, index, search, factor, named):
    project.release("1.0", index)
    bad = project.commit(factor=3)
    project.commit(factor=factor)
    project.release("1.1", index)
    outcome = search(bad=bad)
    assert (outcome.commits, outcome.releases) == ([bad], [("demo", named)])
    assert any("1.1 is the first release" in warning for warning in outcome.report["warnings"]) == (not named)


def branched(project, factor):
    project.git("remote", "add", "origin", "https://github.com/example/demo.git")
    project.git("switch", "--quiet", "-c", "feature")
    project.commits(1)
    inside = project.commit(factor=factor)
    project.commits(1)
    project.git("switch", "--quiet", "main")
    project.commits(1)
    return inside


def test_a_culprit_inside_a_merged_branch_is_named_with_its_pull_request(project, search):
    culprit = branched(project, factor=3)
    project.merge("feature", "Merge pull request #7 from example/feature")
    project.commits(1)
    outcome = search()
    assert outcome.commits == [culprit]
    assert outcome.report["culprits"][0]["pull_request"] == "https://github.com/example/demo/pull/7"


def test_a_merge_is_blamed_when_both_its_parents_are_fast(project, search):
    branched(project, factor=1)
    merge = project.merge("feature", files={"demo/resolved.py": "FACTOR = 3\n"})
    assert search().commits == [merge]


def on_branch(project, name, start="main", factor=1):
    project.git("switch", "--quiet", "-c", name, start)
    commit = project.commit(factor=factor)
    project.git("switch", "--quiet", "main")
    return commit


def test_an_octopus_merge_is_blamed_only_for_what_its_branch_leaves(project, search):
    on_branch(project, "one")
    inside = on_branch(project, "two", factor=2)
    project.commits(1)
    project.git("merge", "--quiet", "--no-ff", "--no-commit", "one", "two")
    merge = project.commit("Merge", factor=3)
    outcome = search()
    assert outcome.commits == [inside, merge]
    assert [culprit["changes"][0]["ratio"] for culprit in outcome.report["culprits"]] == pytest.approx([2, 3])


@pytest.mark.slow
def test_each_branch_of_an_octopus_merge_is_searched(project, search):
    culprits = [on_branch(project, name, factor=2) for name in ("one", "two")]
    project.commits(1)
    project.git("merge", "--quiet", "--no-ff", "one", "two", "-m", "Merge")
    assert search().commits == culprits


@pytest.mark.slow
@pytest.mark.every_process
def test_a_culprit_is_followed_into_a_nested_branch_that_forks_before_good_and_takes_main_back(project, search):
    culprit = on_branch(project, "inner", factor=3)
    on_branch(project, "outer")
    good = project.commit(factor=2)
    later = project.commit(factor=2)
    project.git("switch", "--quiet", "outer")
    project.merge("inner")
    project.merge("main")
    project.git("switch", "--quiet", "main")
    project.commits(1)
    project.merge("outer")
    outcome = search(good=good)
    assert (outcome.commits, outcome.report["unresolved"]) == ([later, culprit], [])


def test_commits_that_do_not_build_beside_the_culprit_leave_a_range(project, search):
    project.commits(2)
    broken = project.commit(files={"BROKEN": ""})
    culprit = project.commit(factor=3)
    mended = project.commit(files={"BROKEN": None})
    project.commits(2)
    outcome = search()
    (found,) = outcome.report["culprits"]
    assert (found["kind"], found["commit"], found["candidates"]) == ("range", None, [broken, culprit, mended])
    skipped = {skip["revision"]: skip["reason"] for skip in outcome.report["skipped"]}
    assert skipped.keys() == {broken, culprit}
    assert "this commit does not build" in skipped[broken]


def test_a_culprit_may_add_a_dependency(project, index, search):
    index.publish("helper", "1.0", "")
    project.commits(2)
    project.requires = ["helper"]
    culprit = project.commit(factor=3, files={"demo/new.py": "import helper\n"})
    project.commits(2)
    outcome = search()
    assert outcome.commits == [culprit]
    assert outcome.report["environments"][0]["pins"] == ["helper==1.0"]


@pytest.mark.slow
def test_a_revision_that_hangs_is_skipped(project, search):
    project.commits(3)
    hanging = project.commit(files={"demo/hang.py": "import time\ntime.sleep(600)\n"})
    project.commit(files={"demo/hang.py": None})
    project.commits(1)
    culprit = project.commit(factor=3)
    project.commits(1)
    outcome = search("--timeout", "4")
    assert outcome.commits == [culprit]
    assert [(skip["revision"], skip["reason"][:9]) for skip in outcome.report["skipped"]] == [(hanging, "timed out")]


def test_the_users_checkout_is_never_touched(project, search):
    culprit = project.commit(factor=3)
    project.commits(1)
    (project.folder / "demo" / "part1.py").write_text("FACTOR = 100  # not committed\n")
    (project.folder / "notes.txt").write_text("not tracked")

    def state():
        files = (path for path in project.folder.rglob("*") if path.is_file())
        return {path: (hashlib.sha256(path.read_bytes()).digest(), path.stat().st_mtime_ns) for path in files}

    before = state()
    assert search().commits == [culprit]
    assert state() == before
    assert list(Path.cwd().iterdir()) == [Path.cwd() / "cost.py"]


def test_the_index_is_never_asked_about_a_repository(project, index, search):
    project.commit(factor=3)
    assert search().report["verdict"] == "found"
    assert not [path for path, _ in index.requests if "demo" in path]


def test_a_package_in_a_subfolder(tmp_path, project, run):
    nested = type(project)(tmp_path / "monorepo", subfolder="libraries/demo")
    culprit = nested.commit(factor=3)
    nested.commits(1)
    assert run(nested.folder, nested.first, "HEAD", "--script", "cost.py", "--no-explain").commits == [culprit]


def test_a_shallow_clone_whose_branch_is_behind(tmp_path, project, run):
    project.commits(2)
    culprit = project.commit(factor=3)
    project.git("clone", "--quiet", "--depth=2", project.folder.as_uri(), clone := tmp_path / "shallow")
    project.git("-C", clone, "reset", "--quiet", "--hard", "HEAD~")
    assert run(clone, "HEAD", "origin/main", "--script", "cost.py", "--no-explain").commits == [culprit]
