"""Blaming a dependency: from a package's own range, from two locks, and from two dates."""

from pathlib import Path

import pytest

from bisect_perf.environments.pythons import Pythons
from projects import Project, printing


def publish(index, name, *costs, requires=lambda number: ()):
    """Release n.0 has the nth cost, and comes out in month n."""
    for number, cost in enumerate(costs, 1):
        index.publish(name, f"{number}.0", f"COST = {cost}\nN = {number}\n", requires(number), f"2024-0{number}-01")


@pytest.fixture
def deps(run):
    def deps(good, bad, script, *options):
        for name, text in (("good.txt", good), ("bad.txt", bad), ("cost.py", script)):
            Path(name).write_text(text if name == "cost.py" else text.replace(" ", "\n"))
        return run("deps", "good.txt", "bad.txt", "--script", "cost.py", "--no-explain", *options)

    return deps


def moved(culprit):
    return {pin["package"]: (pin["before"], pin["after"]) for pin in culprit["pins"]}


@pytest.mark.slow
def test_an_innocent_package_leads_to_its_dependency(index, run):
    publish(index, "engine", 1, 1, 4, 4)
    for version, day in (("1.0", "2024-01-15"), ("2.0", "2024-04-15")):
        index.publish("demo", version, f"from engine import COST  # {version}\n", ["engine"], day)
    Path("cost.py").write_text(printing("demo"))
    outcome = run("demo", "1.0", "2.0", "--script", "cost.py", "--no-explain")
    assert outcome.releases == [("engine", "3.0")]
    assert outcome.report["culprits"][0]["kind"] == "dependency"


@pytest.mark.slow
def test_dependencies_whose_day_needs_another_python_are_still_searched(index, run, monkeypatch):
    if not {"3.11", "3.12"} <= Pythons(None)._found.keys():
        pytest.skip("needs Python 3.11 and 3.12")
    monkeypatch.setattr(Pythons, "ranked", lambda self, day: ["3.12", "3.11"] if day > "2024-03" else ["3.11"])
    index.publish("engine", "1.0", "import sys\nif sys.version_info < (3, 12): COST = 1\n", day="2024-01-01")
    index.publish("engine", "2.0", "COST = 4\n", day="2024-04-01")
    for version, day in (("1.0", "2024-01-15"), ("2.0", "2024-04-15")):
        index.publish("demo", version, "import engine\nCOST = engine.COST", ["engine"], day)
    Path("cost.py").write_text(printing("demo"))
    (culprit,) = run("demo", "1.0", "2.0", "--script", "cost.py", "--no-explain", "--no-advice").report["culprits"]
    assert moved(culprit) == {"engine": ("1.0", "2.0")}


def test_dependencies_that_cannot_be_had_as_they_were_forbid_no_change(index, run):
    index.publish("engine", "1.0", "VALUE = 1", day="2024-01-01")
    index.publish("engine", "2.0", "COST = 1", day="2024-04-01")
    for version, day in (("1.0", "2024-01-15"), ("2.0", "2024-04-15")):
        index.publish("demo", version, "import engine\nCOST = engine.COST", ["engine"], day)
    Path("cost.py").write_text(printing("demo"))
    outcome = run("demo", "1.0", "2.0", "--script", "cost.py")
    assert outcome.report["verdict"] == "inconclusive"
    assert "do not run on the dependencies of 1.0's own day" in " ".join(outcome.report["warnings"])


@pytest.mark.slow
def test_two_locks_lead_to_the_package_its_release_and_its_commit(tmp_path, index, deps):
    publish(index, "one", 1, 1)
    publish(index, "two", 1, 1)
    engine = Project(tmp_path / "engine", "engine")
    engine.release("1.0", index)
    engine.release("1.1", index)
    culprit = engine.commit(factor=4)
    engine.release("1.2", index)
    engine.release("1.3", index)
    locks = ("engine==1.0 one==1.0 two==1.0", "engine==1.3 one==2.0 two==2.0")
    outcome = deps(*locks, printing("engine", "one", "two"), "--repo", engine.folder)
    assert (outcome.releases, outcome.commits) == ([("engine", "1.2")], [culprit])


def test_packages_that_must_move_together_are_one_culprit(index, deps):
    publish(index, "core", 1, 4)
    publish(index, "shell", 1, 1, requires=lambda number: [f"core=={number}.0"])
    publish(index, "other", 1, 1)
    script = "import core, shell\nassert core.N == shell.N\n" + printing("core", "shell", "other")
    outcome = deps("core==1.0 shell==1.0 other==1.0", "core==2.0 shell==2.0 other==2.0", script)
    (culprit,) = outcome.report["culprits"]
    assert moved(culprit) == {"core": ("1.0", "2.0"), "shell": ("1.0", "2.0")}
    assert outcome.report["skipped"] == []


@pytest.mark.slow
def test_a_slowdown_that_needs_two_upgrades_names_both(index, deps):
    for name in ("aa", "bb", "cc", "dd"):
        publish(index, name, 1, 1)
    script = "import aa, bb, cc, dd\nprint('took', 5.0 if aa.N == cc.N == 2 else 1.0, 's')\n"
    outcome = deps("aa==1.0 bb==1.0 cc==1.0 dd==1.0", "aa==2.0 bb==2.0 cc==2.0 dd==2.0", script)
    (culprit,) = outcome.report["culprits"]
    assert moved(culprit).keys() == {"aa", "cc"}


def test_two_dates(index, run):
    publish(index, "engine", 1, 1, 4, 4)
    Path("cost.py").write_text(printing("engine"))
    outcome = run("deps", "2024-01-20", "2024-04-20", "--script", "cost.py", "--with", "engine", "--no-explain")
    assert outcome.releases == [("engine", "3.0")]


def test_a_pin_that_the_index_lacks_is_named(index, deps):
    publish(index, "engine", 1)
    outcome = deps("engine==1.0", "engine==9.0", printing("engine"))
    assert outcome.status == 2
    assert "bad.txt pins engine==9.0" in outcome.err


@pytest.fixture
def jax_like(tmp_path, index):
    """A stand-in under the names of jax and jaxlib, which the profile pairs. Its jaxlib 0.3 is slow."""
    project = Project(tmp_path / "jax", "jax")

    def declare(version, oldest):
        text = f'_version = "{version}"\n_minimum_jaxlib_version = "{oldest}"\n'
        return project.commit(files={"jax/version.py": text, "jax/backend.py": "from jaxlib import FACTOR\n"})

    for version, factor in (("0.1", 1), ("0.3", 6)):
        index.publish("jaxlib", version, f"FACTOR = {factor}\n")
    declare("0.1", "0.1")
    project.release("0.1", index)
    project.commits(2)
    Path("cost.py").write_text(printing("jax"))
    return project, declare


@pytest.mark.parametrize("has_intermediate", [True, False], ids=["a yanked one between", "none between"])
def test_a_step_in_the_companion_blames_no_commit(jax_like, index, run, has_intermediate):
    project, declare = jax_like
    if has_intermediate:
        index.publish("jaxlib", "0.2", "FACTOR = 6\n", yanked=True)
        declare("0.2", "0.1")
        project.commits(1)
        declare("0.2", "0.2")
        declare("0.3", "0.2")
    declare("0.3", "0.3")
    project.release("0.3", index)
    outcome = run("jax", "0.1", "0.3", "--script", "cost.py", "--repo", project.folder, "--no-explain", "--no-advice")
    (culprit,) = outcome.report["culprits"]
    assert (culprit["commit"], culprit["first_bad_release"]) == (None, "0.3")
    assert moved(culprit)["jaxlib"] == ("0.1", "0.3")
    assert culprit["package"] == ("jaxlib" if has_intermediate else "jax")
