"""Searches through the releases of a generated index, and on into their commits."""

import json
from datetime import date
from pathlib import Path

import pytest

import bisect_perf


@pytest.fixture
def released(project, index):
    """1.2 brings the slowdown, and 1.5 repairs it. Gives the culprit."""

    def publish(tag="v{}"):
        index.day = date.today().isoformat()
        for version in ("1.0", "1.1"):
            project.release(version, index, tag)
        project.commits(2)
        culprit = project.commit(factor=4)
        project.release("1.2rc1", index, tag)
        project.release("1.1.1", index, tag, yanked=True)
        for version in ("1.2", "1.3", "1.4"):
            project.release(version, index, tag)
        project.commit(factor=0.25)
        for version in ("1.5", "1.6"):
            project.release(version, index, tag)
        return culprit

    return publish


@pytest.fixture
def find(run):
    return lambda *options: run("demo", "1.0", "1.3", "--script", "cost.py", "--no-explain", *options)


@pytest.mark.parametrize("tag", ["demo-{}", None], ids=["by tag", "by content"])
@pytest.mark.slow
def test_releases_lead_to_their_commits(released, project, find, tag):
    culprit = released(tag)
    (found,) = find("--repo", project.folder, "--no-advice").report["culprits"]
    assert (found["kind"], found["commit"]) == ("commit", culprit)
    assert (found["last_good_release"], found["first_bad_release"]) == ("1.1", "1.2")


@pytest.mark.slow
def test_with_no_history_the_answer_is_the_release_and_its_files(released, find):
    released()
    outcome = find()
    (found,) = outcome.report["culprits"]
    assert (outcome.status, found["kind"], found["commit"], found["first_bad_release"]) == (0, "range", None, "1.2")
    assert "demo/part6.py" in found["files"]
    assert "demo/part1.py" not in found["files"]
    assert "--repo" in outcome.out
    assert "1.1.1 (yanked), 1.2rc1 (pre-release)" in outcome.out
    assert "1.5 is the first that is fast again" in outcome.out
    assert outcome.out.index("Upgrade to 'demo>=1.5'") < outcome.out.index("pin 'demo<1.2'")


def test_advice_says_when_the_newest_release_is_still_slow(project, index, find):
    for version, factor in (("1.0", 1), ("1.3", 4), ("1.4", 1)):
        project.commit(factor=factor)
        project.release(version, index)
    assert "The newest release, 1.4, is still slow" in find().out


@pytest.mark.slow
def test_json_on_standard_output_stands_alone_and_holds_the_contract(released, find):
    released()
    report = json.loads(find("--json", "-", "--releases-only", "--no-advice").out)
    assert report.keys() >= {"schema", "verdict", "culprits", "unresolved", "skipped", "warnings"}
    assert report["schema"] == 1
    assert report["culprits"][0].keys() >= {
        *("kind", "package", "last_good_release", "first_bad_release"),
        *("commit", "candidates", "pins", "changes", "explanation"),
    }


def test_the_python_api_gives_the_same_answer(released):
    released()
    options = bisect_perf.Options(script=Path("cost.py"), advice=False, explain=False)
    report = bisect_perf.find("demo", "1.0", "1.3", options)
    assert [culprit.first_bad_release for culprit in report.culprits] == ["1.2"]


@pytest.mark.slow
def test_a_move_of_the_lock_is_charged_to_no_revision(project, index, run):
    """No one version of `engine` serves both ends, and the slowdown comes with its upgrade."""
    index.publish("engine", "1.0", "FACTOR = 1\n", day="2024-01-01")
    index.publish("engine", "2.0", "FACTOR = 5\n", day="2024-03-01")
    project.commit(files={"demo/uses.py": "from engine import FACTOR\n"})
    for version, needed, day in (("1.0", "engine<2", "01"), ("1.1", "engine", "02"), ("1.2", "engine>=2", "04")):
        project.requires = [needed]
        project.release(version, index, day=f"2024-{day}-01")
    outcome = run("demo", "1.0", "1.2", "--script", "cost.py", "--repo", project.folder, "--no-explain")
    assert (outcome.releases, outcome.commits) == ([("engine", "2.0")], [None])


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["dmeo", "1.0", "1.3"], 2, "The index has no package dmeo"),
        (["e3nn-jx", "1.0", "1.3"], 2, "Did you mean e3nn-jax?"),
        (["demo", "1.0", "1.2.5"], 2, "The nearest are 1.1, 1.2, 1.3, 1.4."),
        (["demo", "1.3", "1.0"], 2, "GOOD (1.3) comes after BAD (1.0)"),
        (["demo", "1.0", "1.0"], 2, "the same revision"),
        (["demo", "1.0", "1.3", "--bench", "nothing"], 2, "--bench nothing matches none"),
        (["demo", "1.0", "1.3", "--bench", "("], 2, "not a regular expression"),
        (["demo", "1.0", "1.3", "--repo", "./nowhere"], 2, "not a git repository"),
        (["demo", "1.0", "1.3", "--budget", "soon"], 2, "not a duration"),
        (["demo", "1.0", "1.3", "--with", "a b"], 2, "not a requirement"),
        (["demo", "1.0", "1.3", "--stmt", "1"], 2, "Give one of them"),
    ],
)
def test_wrong_input_gets_a_clear_message(project, index, run, arguments, status, said):
    for version in ("1.0", "1.1", "1.2", "1.3", "1.4"):
        index.publish("demo", version, "COST = 1\n")
    outcome = run(*arguments, "--script", "cost.py")
    assert (outcome.status, outcome.out) == (status, "")
    assert said in outcome.err
    assert "Traceback" not in outcome.err


def test_a_benchmark_that_fails_at_an_end_shows_its_own_error(project, index, find):
    index.publish("demo", "1.0", "COST = 1\n")
    index.publish("demo", "1.3", "raise ValueError('the shapes do not match')\n")
    outcome = find()
    assert outcome.status == 3
    assert "fails at 1.3" in outcome.err
    assert "ValueError: the shapes do not match" in outcome.err
