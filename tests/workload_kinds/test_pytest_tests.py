"""`--pytest`. The generated index offers the pytest that runs these tests."""

from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from bisect_perf.model import Revision
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import open_measuring, open_toolchain
from bisect_perf.report.progress import Progress

# These tests declare their costs, by moving the clock that the probe reads.
CLOCK = """
import time
now = 0.0
def read():
    return now
time.perf_counter = read
def spend(seconds):
    global now
    now += seconds
"""
CONFTEST = """
import demo.clock, pytest
@pytest.fixture
def data():
    demo.clock.spend(1000)
    yield 2
    demo.clock.spend(1000)
"""
TESTS = """
import demo, pytest
from demo.clock import spend
warm = []
@pytest.mark.parametrize("size", [1, 3])
def test_plain(data, size):
    spend(size * data * demo.COST + 100 * (not warm))
    warm.append(1)
@pytest.mark.benchmark(min_rounds=3)
def test_handed(benchmark):
    spend(1000)
    assert benchmark(lambda seconds: spend(seconds) or 7, seconds=5) == 7
def test_pedantic(benchmark):
    benchmark.pedantic(spend, setup=lambda: spend(1000) or ((4,), {}), rounds=3)
"""


@pytest.fixture
def project(project, index):
    names = ["pytest", "pytest-benchmark", "pytest-xdist"]
    for name in names:
        found = distribution(name)
        needs = [each.name for each in map(Requirement, found.requires or ()) if not each.marker]
        names += [each for each in needs if each not in names]
        sources = {str(file): file.read_text("utf-8") for file in found.files if file.suffix == ".py"}
        if entry_points := found.read_text("entry_points.txt"):
            sources[f"{name.replace('-', '_')}-{found.version}.dist-info/entry_points.txt"] = entry_points
        index.publish(name, found.version, sources, needs)
    project.commit(files={"demo/clock.py": CLOCK})
    return project


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.slow
def test_a_test_is_timed_without_its_fixtures_and_always_after_the_same_others(project, index):
    project.release("1.0", index)
    options = "--strict-markers --cov demo -n auto -x --benchmark-disable"
    write({"tests/conftest.py": CONFTEST, "tests/test_a.py": TESTS, "pytest.ini": f"[pytest]\naddopts = {options}"})
    tools = open_toolchain(options := Options(pytest=("tests",), bench="."))
    with open_measuring(options, tools, "demo", Progress()) as measuring:
        validator = measuring.validator(tools, "demo", Progress())
        point = validator.proposer.point(validator.own(revision := Revision("demo", "1.0")), revision)
        values = {s.benchmark.partition("::")[2]: s.value for s in validator.trial_runs.at(point)}
        assert values == {"test_plain[1]": 102, "test_plain[3]": 6, "test_handed": 5, "test_pedantic": 4}
        assert measuring.sampler.once([point], ["tests/test_a.py::test_plain[3]"], "")[0].value == 6


@pytest.mark.slow
def test_a_project_that_leans_on_the_real_plugins_and_has_unit_tests_too(run, project, monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)  # pytest-benchmark would take our worker for its own.
    conftest = """
def pytest_benchmark_update_machine_info(config, machine_info): pass
def pytest_xdist_auto_num_workers(config): return 2
def pytest_collection_modifyitems(config): config.getoption("--benchmark-skip")
"""
    tests = """
import demo, pytest
from demo.clock import spend
@pytest.mark.xdist_group("a")
@pytest.mark.parametrize("size", [2])
def test_speed(benchmark, worker_id, size):
    benchmark(spend, demo.COST)
    assert (benchmark.stats["mean"], benchmark.params, worker_id) == (demo.COST, {"size": 2}, "master")
def test_unit(): pass
"""
    options = "--strict-markers -n auto --maxprocesses 4 --benchmark-skip -W error::pytest.PytestWarning"
    settings = f"[pytest]\naddopts = {options}\nrequired_plugins = pytest-xdist pytest-cov"
    write({"tests/conftest.py": conftest, "tests/test_a.py": tests, "pytest.ini": settings})
    base, head = project.commit(), project.commit(factor=2)
    outcome = run("compare", project.folder, base, head, "--pytest", "tests", "--no-explain")
    assert outcome.status == 1, outcome.err
    ends = [(end["benchmark"], end["verdict"]) for end in outcome.report["ends"]]
    assert ends == [("tests/test_a.py::test_speed[2]", "slower")]
    assert "not the plain tests beside them (1)" in outcome.out


@pytest.mark.slow
def test_the_gate_with_tests_inside_the_package(run, project, monkeypatch):
    tests = "from .. import COST\nfrom ..clock import spend\ndef test_work():\n    spend(COST)\n"
    project.commit(files={"demo/tests/__init__.py": "", "demo/tests/test_a.py": "def test_work():\n    assert 0\n"})
    monkeypatch.chdir(project.folder)
    write({"demo/tests/test_a.py": tests, "demo/slow.py": "FACTOR = 3\n"})
    outcome = run("compare", ".", "main", "WORKTREE", "--pytest", "demo/tests/test_a.py::test_work")
    assert outcome.status == 1, outcome.err
    assert outcome.report["culprits"][0]["changes"][0]["ratio"] == pytest.approx(3, rel=0.01)


@pytest.mark.slow
def test_a_test_that_fails_skips_or_crashes_at_one_end_is_reported_and_is_never_fast(run, project):
    tests = """
import os, demo, pytest
from demo.clock import spend
def test_crashes():
    demo.COST == 1 or os._exit(1)
    spend(1)
def test_fails():
    assert demo.COST == 1
    spend(1)
def test_skips():
    demo.COST == 1 or pytest.skip("too slow")
    spend(1)
def test_sound():
    spend(1)
"""
    write({"test_a.py": tests, "test_new.py": "import demo.new\ndef test_new(): pass\n"})
    base, head = project.commit(), project.commit(factor=2, files={"demo/new.py": ""})
    outcome = run("compare", project.folder, base, head, "--pytest", ".")
    assert (outcome.status, [end["benchmark"] for end in outcome.report["ends"]]) == (3, ["test_a.py::test_sound"])
    warnings = " ".join(outcome.report["warnings"])
    assert [name for name in ("test_crashes", "test_fails", "test_skips", "test_new") if name not in warnings] == []


@pytest.mark.slow
def test_a_search_and_its_explanation_and_a_sweep(run, project, index):
    write({"conftest.py": CONFTEST, "test_a.py": TESTS})
    for version, factor in (("1.0", 1), ("1.1", 4)):
        project.commit(factor=factor)
        project.release(version, index)
    asked = ("--pytest", "test_a.py::test_plain[3]")
    Path("test_a.py").write_text(TESTS.replace("100 *", "0 *"))
    outcome = run("demo", "1.0", "1.1", *asked)
    assert outcome.releases == [("demo", "1.1")]
    assert outcome.report["culprits"][0]["explanation"]["benchmark"] == "test_a.py::test_plain[3]"
    assert "4.00×" in run("sweep", "demo", "--rounds", 1, *asked).out


def test_a_target_with_no_tests_is_an_error(run, project):
    assert "There is no absent.py" in run(project.folder, "HEAD~", "HEAD", "--pytest", "absent.py").err
    write({"test_a.py": "def check(): pass\n"})
    assert "finds no test" in run(project.folder, "HEAD~", "HEAD", "--pytest", "test_a.py").err
