"""What moves along with a release or instead of one: pins, the interpreter, pre-releases, and ends that are gone."""

import shlex
from pathlib import Path

import pytest

from bisect_perf.environments import pythons
from projects import Project, printing

QUICK = ("--script", "cost.py", "--no-explain")


@pytest.fixture(autouse=True)
def script(index):
    Path("cost.py").write_text(printing("demo"))


@pytest.mark.slow
def test_an_exactly_pinned_core_is_followed_to_its_commit(run, index, tmp_path):
    core = Project(tmp_path / "core", "core")
    for version in ("1.0", "1.1", "1.2", "1.3"):
        core.commit(factor=3 if version == "1.2" else 1)
        core.release(version, index)
    for version, pin in (("1.0", "1.0"), ("2.0", "1.3")):
        index.publish("demo", version, "from core import COST", [f"core=={pin}"])
    for name, version in (("good.txt", "1.0\ncore==1.0"), ("bad.txt", "2.0\ncore==1.3")):
        Path(name).write_text(f"demo=={version}\n")

    outcome = run("demo", "1.0", "2.0", *QUICK)

    assert outcome.releases == [("core", "1.2")]
    assert outcome.report["culprits"][0]["brought_by"]["version"] == "2.0"
    assert "'core<1.2' 'demo==1.0'" in outcome.report["advice"][-1] and "either" not in outcome.out
    locked = run("deps", "good.txt", "bad.txt", "--repo", core.folder, "--no-advice", *QUICK)
    assert locked.commits == [core.git("rev-parse", "v1.2~")]


def test_a_release_is_blamed_itself_where_its_forced_pin_is_innocent(run, index):
    index.publish("dep", "1.0", "")
    index.publish("dep", "2.0", "def new(): pass")
    index.publish("demo", "1.0", "import dep\nCOST = 1", ["dep<2"])
    index.publish("demo", "2.0", "from dep import new\nCOST = 3", ["dep>=2"])
    (culprit,) = run("demo", "1.0", "2.0", "--no-advice", *QUICK).report["culprits"]
    assert (culprit["package"], culprit["pins"]) == ("demo", [])


@pytest.mark.parametrize(("guilty", "expected"), [("free", ("free", [])), ("tied", ("demo", ["tied"]))])
@pytest.mark.slow
def test_the_pins_that_can_cross_are_told_from_one_that_cannot(run, index, guilty, expected):
    for major in (1, 2):
        for name in ("tied", "free"):
            index.publish(name, f"{major}.0", f"api{major} = COST = {3 if (name, major) == (guilty, 2) else 1}")
        source = f"import free\nfrom tied import api{major}\nCOST = free.COST * api{major}"
        index.publish("demo", f"{major}.0", source, [f"tied=={major}.0", f"free=={major}.0"])
    (culprit,) = run("demo", "1.0", "2.0", "--no-advice", *QUICK).report["culprits"]
    assert (
        culprit["package"],
        [p["package"] for p in culprit["pins"] if p["package"] != culprit["package"]],
    ) == expected
    notes = " ".join(culprit["notes"])
    assert ("runs with the other's tied" in notes) == (guilty == "tied") and "may lie in" not in notes


@pytest.mark.slow
def test_the_explanation_names_a_new_dependency_that_takes_the_time(run, index):
    index.publish("helper", "1.0", "import time\ndef work():\n    time.sleep(0.3)\n")
    index.publish("demo", "1.0", "COST = 1")
    index.publish("demo", "2.0", "import helper\nhelper.work()\nCOST = 3", ["helper"])
    (culprit,) = run("demo", "1.0", "2.0", "--script", "cost.py", "--no-advice").report["culprits"]
    assert (culprit["package"], culprit["explanation"]["packages"][0]["name"]) == ("demo", "helper")


@pytest.mark.slow
def test_pre_narrows_a_step_to_a_nightly_and_advises_no_nightly(run, index):
    for version, cost in {"1.0": 1, "1.1.dev1": 1, "1.1.dev2": 1, "1.1.dev3": 3, "1.1rc1": 3, "1.1": 3}.items():
        index.publish("demo", version, f"COST = {cost}")
    assert run("demo", "1.0", "1.1", *QUICK).releases == [("demo", "1.1")]
    outcome = run("demo", "1.0", "1.1", "--pre", *QUICK)
    assert outcome.releases == [("demo", "1.1.dev3")]
    assert outcome.report["culprits"][0]["last_good_release"] == "1.1.dev2"
    assert "dev2" not in outcome.report["advice"][-1]


def test_pre_narrows_a_step_in_jaxlib_to_a_day(run, index):
    days = [f"0.2.dev2024010{day}" for day in range(1, 6)]
    for version in ("0.1", *days, "0.2"):
        index.publish("jaxlib", version, f"COST = {1 if version in ('0.1', *days[:3]) else 3}")
    for version in ("0.1", "0.2"):
        limits = f'_version = "{version}"\n_minimum_jaxlib_version = "0.1"\n'
        index.publish("jax", version, {"jax/__init__.py": "from jaxlib import COST", "jax/version.py": limits})
    Path("cost.py").write_text(printing("jax"))
    (culprit,) = run("jax", "0.1", "0.2", "--pre", "--releases-only", "--no-advice", *QUICK).report["culprits"]
    assert (culprit["package"], culprit["last_good_release"], culprit["first_bad_release"]) == ("jaxlib", *days[2:4])


@pytest.mark.parametrize(("ends", "offered"), [("1.0 1.6", "1.3 1.6"), ("1.3 1.5", "1.3 1.6"), ("1.3 1.7", "1.3 1.6")])
def test_an_end_that_is_gone_or_broken_gets_a_command_that_works(run, index, ends, offered):
    for minor in (0, 1, 2, 3, 4, 6, 7):
        index.publish("demo", f"1.{minor}", f"COST = {minor}" if minor in (3, 4, 6) else "raise RuntimeError('no')")
    outcome = run("demo", *ends.split(), "--no-advice", *QUICK)
    words = shlex.split(outcome.err.splitlines()[-1])
    assert outcome.status in (2, 3) and words[:4] == ["bisect-perf", "demo", *offered.split()], outcome.err


def test_a_yanked_end_is_searched_and_its_neighbour_is_offered(run, index):
    for minor, cost in enumerate((1, 3, 3)):
        index.publish("demo", f"1.{minor}", f"COST = {cost}", yanked=minor == 1)
    outcome = run("demo", "1.0", "1.1", "--no-advice", *QUICK)
    assert outcome.releases == [("demo", "1.1")]
    assert "bisect-perf demo 1.0 1.2" in " ".join(outcome.report["warnings"])


@pytest.fixture
def series():
    """Three neighbouring series of Python that are installed."""
    installed = [minor for minor in range(pythons.OLDEST, 20) if any(pythons._interpreters(f"3.{minor}"))]
    first = next((minor for minor in installed if {minor + 1, minor + 2} <= {*installed}), None)
    if first is None:
        pytest.skip("it needs three neighbouring Pythons")
    Path("cost.py").write_text(f"import sys\nprint('took', 1 + 2 * (sys.version_info.minor > {first}), 's')\n")
    return [f"3.{first + step}" for step in range(3)]


def test_python_itself(run, series):
    outcome = run("python", series[0], series[2], *QUICK)
    assert outcome.releases == [("python", series[1])], outcome.err
    assert f"use Python {series[0]}" in outcome.report["advice"][0]
    for arguments, message in (((series[1], series[0]), "comes after"), (("2.7", series[0]), "not a supported")):
        assert message in run("python", *arguments, *QUICK).err


def test_the_interpreter_is_a_suspect_where_two_environments_differ_in_it(run, index, series):
    for version, python in (("1.0", series[0]), ("2.0", series[2])):
        index.publish("demo", version, "")
        (info := Path(f"{version}/lib/python{python}/site-packages/demo-{version}.dist-info")).mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: demo\nVersion: {version}\n")
    assert run("deps", "1.0", "2.0", *QUICK).releases == [("python", series[1])]


def test_patch_releases_come_from_the_ends_own_source(monkeypatch):
    versions = {"pyenv": ("3.10.9", "3.11.0", "3.11.4", "3.11.7", "3.12.1"), "other": ("3.11.2",)}
    found = [
        (version, Path(f"/{source}/{version}/bin/python"))
        for source in reversed(versions)
        for version in versions[source]
    ]
    monkeypatch.setattr(
        pythons, "_interpreters", lambda name: (e for e in found if name in (e[0], pythons.series(e[0])))
    )
    interpreters = pythons.Pythons(lambda *arguments: "/uv")
    assert interpreters.alike("3.10", "3.11") == ("3.10.9", "3.11.0")
    assert interpreters.between("3.10.9", "3.12.1") == ["3.11.7"]
    assert interpreters.between("3.10.9", "3.11.7") == ["3.11.0", "3.11.4"]
    assert not interpreters.are_alike("3.11.2", "3.11.4")
