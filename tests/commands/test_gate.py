"""`bisect-perf compare`: its statistics on simulated samples, then the command on generated repositories."""

import itertools
import json
from pathlib import Path

import pytest
from gate import simulate
from simulation import World, line

from bisect_perf.errors import OutOfTime
from bisect_perf.search.gate import gate
from bisect_perf.search.requests import Settings, drive
from bisect_perf.stats.thresholds import FALSE_ALARMS, proof_needed
from projects import Project, printing

SUITE = """
import demo

def track_changed():
    return demo.COST

def track_steady():
    return 1.0
"""


@pytest.fixture
def compare(run, project):
    return lambda base, head, *options: run("compare", project.folder, base, head, "--script", "cost.py", *options)


@pytest.fixture
def suite():
    Path("suite").mkdir()
    Path("suite/__init__.py").touch()
    Path("suite/costs.py").write_text(SUITE)
    return Path("suite/costs.py")


def state(folder):
    """A directory's own time of change shows a file that came and went."""
    return {path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@pytest.mark.parametrize("benchmarks", [1, 7, 100, 5000])
def test_the_benchmarks_share_one_budget_for_false_alarms(benchmarks):
    assert benchmarks / proof_needed(benchmarks) <= FALSE_ALARMS


def test_a_larger_suite_needs_more_proof():
    processes = []
    for steady in (0, 20):
        world = World(1, {1: 2.0}, itertools.repeat(1.0))
        names = ["changed", *map(str, range(steady))]
        answer = drive(gate(line(1), names, Settings()), world.measure)
        assert answer.ends[0].verdict == "slower"
        processes.append(world.rounds)
    assert processes[0] < processes[1]


def test_under_the_recorded_noise_one_regression_among_a_hundred_is_caught():
    assert sum(simulate("recorded", 1.5, 100, False, seed).verdicts == ("slower",) for seed in range(20)) >= 19


def test_a_whole_suite_blames_only_the_benchmark_that_changed():
    verdicts = simulate("recorded", 1.5, 8, True, seed=0).verdicts
    assert verdicts[0] == "slower"
    assert "slower" not in verdicts[1:]


@pytest.mark.parametrize(
    "runs", [pytest.param(5, marks=pytest.mark.slow), pytest.param(100, marks=pytest.mark.exhaustive)]
)
def test_a_hundred_unchanged_benchmarks_raise_a_false_alarm_in_at_most_one_run_of_a_hundred(runs):
    assert sum("slower" in simulate("recorded", 1.0, 100, True, seed).verdicts for seed in range(runs)) <= runs // 100


def test_what_is_confirmed_before_the_budget_ends_stands():
    plain, noisy = World(1, {1: 3.0}, itertools.repeat(1.0)), World(1, {}, itertools.cycle([1, 30, 0.1, 7, 0.4]))

    def measure(request):
        if noisy.rounds == 25:
            raise OutOfTime
        return [
            s
            for name, world in (("plain", plain), ("noisy", noisy))
            for s in world.measure(request)
            if s.benchmark == name
        ]

    answer = drive(gate(line(1), ["plain", "noisy"], Settings()), measure)
    assert answer.out_of_time
    assert [end.verdict for end in answer.ends] == ["slower", "unclear"]


@pytest.mark.slow
def test_a_regression_exits_1_with_a_table_markdown_and_json(project, run, suite):
    guilty = project.commit("Slow | down", factor=2)
    outcome = run("compare", project.folder, "HEAD~1", "HEAD", "--suite", "suite", "--out", "out")
    assert outcome.status == 1
    assert "slower in 1 of 2 benchmarks" in outcome.out
    rows = [row for row in Path("out/report.md").read_text().splitlines() if row.startswith("| costs.")]
    assert [(row.split()[1], row.split("|")[-2].strip()) for row in rows] == [
        ("costs.track_changed", "slower"),
        ("costs.track_steady", "no slowdown of 20%"),
    ]
    report = outcome.report
    assert (report["schema"], report["verdict"], report["unresolved"], report["skipped"]) == (1, "found", [], [])
    (culprit,) = report["culprits"]
    assert (culprit["kind"], culprit["commit"]) == ("commit", guilty)
    assert [(c["benchmark"], c["ratio"]) for c in culprit["changes"]] == [("costs.track_changed", pytest.approx(2))]


@pytest.mark.slow
def test_several_commits_are_a_range(project, compare):
    commits = [project.commit(factor=2), project.commit()]
    outcome = compare(project.first, "HEAD", "--json", "-")
    (culprit,) = json.loads(outcome.out)["culprits"]
    assert (outcome.status, culprit["kind"], culprit["commit"], culprit["candidates"]) == (1, "range", None, commits)


@pytest.mark.slow
def test_a_speed_up_passes(project, compare):
    project.commit(factor=0.5)
    outcome = compare("HEAD~1", "HEAD")
    assert (outcome.status, outcome.report["verdict"]) == (0, "no-change")
    outcome = compare("HEAD~1", "HEAD", "--fixes")
    assert (outcome.status, outcome.report["verdict"]) == (0, "found")
    assert outcome.report["culprits"][0]["changes"][0]["ratio"] == pytest.approx(0.5)


@pytest.mark.slow
def test_two_releases_in_either_order(project, index, run):
    project.release("1.0", index)
    project.commit(factor=0.25)
    project.release("2.0", index)
    outcome = run("compare", "demo", "2.0", "1.0", "--script", "cost.py")
    assert (outcome.status, outcome.releases) == (1, [("demo", "1.0")])


def test_a_head_that_does_not_build_is_no_regression(project, compare):
    project.commit(files={"BROKEN": ""})
    outcome = compare("HEAD~1", "HEAD")
    assert outcome.status == 3
    assert "this commit does not build" in outcome.err


@pytest.mark.slow
def test_a_benchmark_that_breaks_leaves_the_gate_inconclusive(project, run, suite):
    suite.write_text(SUITE + "\ndef track_broken():\n    assert demo.COST == 1\n    return 1.0\n")
    project.commit(factor=1.01)
    outcome = run("compare", project.folder, "HEAD~1", "HEAD", "--suite", "suite", "--bench", "broken|steady")
    assert (outcome.status, outcome.report["verdict"]) == (3, "inconclusive")
    assert "track_broken is left out" in outcome.out


def test_a_spent_budget_is_inconclusive(project, compare):
    project.commit(factor=2)
    outcome = compare("HEAD~1", "HEAD", "--budget", "0s")
    assert (outcome.status, outcome.report["verdict"]) == (3, "inconclusive")
    assert "--budget of 0 s ran out" in outcome.out


def test_the_working_tree_is_measured_as_it_is_and_left_alone(project, compare):
    project.commit(files={".gitignore": "ignored.py\n", "demo/edited.py": "", "demo/removed.py": "FACTOR = 0.5\n"})
    for name, factor in {"staged": 3, "new file": 1, "untracked": 5, "edited": 7, "ignored": 11}.items():
        (project.root / f"demo/{name}.py").write_text(f"FACTOR = {factor}\n")
    project.git("add", "demo/staged.py")
    (project.root / "demo/removed.py").unlink()
    before = state(project.folder)
    outcome = compare("HEAD", "WORKTREE")
    assert state(project.folder) == before
    (culprit,) = outcome.report["culprits"]
    assert (outcome.status, culprit["commit"], culprit["candidates"]) == (1, None, [])
    assert culprit["changes"][0]["ratio"] == pytest.approx(2 * 3 * 5 * 7)

    (project.root / "demo/edited.py").write_text(f"FACTOR = {1 / 30}\n")
    assert compare("HEAD", "WORKTREE").report["verdict"] == "no-change"


@pytest.mark.slow
def test_the_working_tree_of_a_shallow_clone_with_the_package_in_a_subfolder(tmp_path, index, run):
    origin = Project(tmp_path / "origin", subfolder="python")
    origin.commits(2)
    origin.git("clone", "--quiet", "--depth=1", origin.folder.as_uri(), tmp_path / "clone")
    origin.commit()
    origin.git("-C", tmp_path / "clone", "fetch", "--quiet", "--depth=1")
    (tmp_path / "clone/python/demo/new.py").write_text("FACTOR = 2\n")
    Path("cost.py").write_text(printing("demo"))
    outcome = run("compare", tmp_path / "clone/python", "origin/main", "WORKTREE", "--script", "cost.py")
    assert outcome.status == 1
    assert "WORKTREE lacks 1 commit of origin/main" in outcome.out


@pytest.mark.parametrize(
    ("base", "head", "message"),
    [
        ("HEAD", "main", "same revision"),
        ("WORKTREE", "WORKTREE", "same revision"),
        ("mian", "HEAD", "nearest are main"),
    ],
)
def test_wrong_revisions(compare, base, head, message):
    outcome = compare(base, head)
    assert outcome.status == 2
    assert message in outcome.err


def test_a_bare_repository_has_no_working_tree(tmp_path, project, run):
    project.git("clone", "--quiet", "--bare", ".", tmp_path / "bare")
    outcome = run("compare", tmp_path / "bare", "HEAD", "WORKTREE", "--script", "cost.py")
    assert outcome.status == 2
    assert "no working tree" in outcome.err


def test_a_lifted_cap_is_measured_as_users_will_install_it(project, index, run):
    for version, cost in (("1.0", 1), ("2.0", 9)):
        index.publish("dep", version, f"COST = {cost}")
    Path("cost.py").write_text(printing("demo", "dep"))
    project.requires = ["dep<2"]
    base = project.commit()
    project.requires = ["dep<3"]
    project.commit()
    outcome = run("compare", project.folder, base, "HEAD", "--script", "cost.py")
    assert (outcome.status, "dep" in outcome.out) == (1, True)


def test_a_branch_of_a_remote_that_no_longer_answers_is_not_passed(project, run, tmp_path, monkeypatch):
    (ssh := tmp_path / "ssh").write_text('for last; do :; done\nexec sh -c "git ${last#git-}"\n')
    monkeypatch.setenv("GIT_SSH_COMMAND", f"sh {ssh}")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    head = project.commit()
    words = ("compare", f"ssh://example.invalid{project.folder}", project.first)
    assert run(*words, "main", "--script", "cost.py").status == 0
    ssh.write_text("exit 255")
    outcome = run(*words, "main", "--script", "cost.py")
    assert (outcome.status, "does not answer" in outcome.out) == (3, True)
    assert run(*words, head, "--script", "cost.py").status == 0
