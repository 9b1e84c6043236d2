"""asv's own runner, over real processes. Each benchmark's value is the id of the process that took it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from asv import runner, util
from asv.benchmarks import Benchmarks
from asv.config import Config

from bisect_perf.asv_plugin import sharing
from bisect_perf.workloads import catalogue
from tracked import REPOSITORY

SUITE = """
import os
import time

from ._suite import Measure, Suite
from ._timing import Reading

taken = []


def measure(name, **options):
    def take(suite, size):
        print("output of", name)
        exec(os.environ.get("BEFORE_" + name, ""))
        taken.append(name)
        return Reading(os.getpid())

    return Measure(name, take, check=lambda: exec(os.environ.get("CHECK_" + name, "")), **options)


class Cost(Suite):
    params = quick = (1, 2)

    @classmethod
    def measures(cls):
        return [measure("lower"), measure("compile"), measure("run"), measure("memory", isolated=True)]
"""


class Python:
    """The little of an environment that asv's runner uses."""

    name, _default_benchmark_timeout = "python", 60

    def __init__(self, variables):
        self.env_vars, self.processes = variables, 0

    def run(self, args, **options):
        self.processes += 1
        return util.check_output([sys.executable, *args], **options)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A user's copy of the shipped folder, which holds the harness and `SUITE`."""
    (shipped := tmp_path / "shipped/benchmarks").mkdir(parents=True)
    for name in ("__init__", "_suite", "_timing", "_version"):
        shutil.copy(REPOSITORY / "benchmarks" / f"{name}.py", shipped)
    (shipped / "demo_cost.py").write_text(SUITE)
    monkeypatch.setattr(catalogue, "FOLDER", shipped)
    monkeypatch.setattr(catalogue, "suites_digest", lambda: tmp_path.name)
    monkeypatch.setenv("BISECT_PERF_CACHE", str(tmp_path / "cache"))
    return Path(shutil.copytree(shipped, tmp_path / "benchmarks"))


def select(folder, pattern=r"(lower|compile|run)\(2"):
    conf, listing = Config(), folder.parent / "listing.json"
    conf.project, conf.benchmark_dir = "demo", str(folder)
    subprocess.run([sys.executable, runner.BENCHMARK_RUN_SCRIPT, "discover", folder, listing], check=True)
    return Benchmarks(conf, json.loads(listing.read_text()), pattern)


def run(benchmarks, rounds=1, profile=False, **variables):
    """The results, each measure's samples, and the number of processes."""
    python = Python(variables)
    results = sharing.run_benchmarks(
        benchmarks, python, extra_params={"rounds": rounds}, record_samples=True, profile=profile
    )
    samples = {n.partition("track_")[2]: results.get_result_samples(n, b["params"])[1] for n, b in benchmarks.items()}
    return results, samples, python.processes


def of(measure):
    return f"demo_cost.Cost.track_{measure}"


def test_each_round_has_one_new_process_in_the_suites_order_and_memory_has_its_own(folder):
    results, samples, processes = run(select(folder, r"\(2"), 2, BEFORE_run="assert taken == ['lower', 'compile']")

    assert samples["lower"] == samples["compile"] == samples["run"]
    assert len({*samples["run"], *samples["memory"]}) == processes == 4
    assert results.stderr[of("compile")] == "For parameters: 2\noutput of compile"


def test_a_failure_and_a_skip_are_their_own_benchmarks_alone(folder):
    results, samples, _ = run(select(folder), 2, BEFORE_compile="1 / 0", CHECK_lower="raise NotImplementedError")

    assert results.errcode == {of("lower"): 0, of("compile"): 1, of("run"): 0}
    assert [name for name, text in results.stderr.items() if "ZeroDivisionError" in text] == [of("compile")]
    assert (samples["lower"], samples["compile"], len(set(samples["run"]))) == (None, None, 2)


def test_a_death_that_sharing_caused_is_a_warning(folder, monkeypatch):
    monkeypatch.setattr(sharing.log, "warning", (warnings := []).append)
    results, samples, processes = run(select(folder), BEFORE_compile="taken and os._exit(9)")

    assert set(results.errcode.values()) == {0} and processes == 2
    assert samples["lower"] != samples["compile"] == samples["run"]
    assert "track_compile-1 failed in a shared process (exit status 9)" in warnings[0]


@pytest.mark.slow
def test_each_benchmark_has_the_whole_timeout_and_is_waited_for_once(folder):
    benchmarks = select(folder)
    for details in benchmarks.values():
        details["timeout"] = 4
    naps = {"BEFORE_lower": "time.sleep(2.5)", "BEFORE_compile": "time.sleep(2.5)", "BEFORE_run": "time.sleep(600)"}
    results, _, processes = run(benchmarks, **naps)

    assert results.errcode == {of("lower"): 0, of("compile"): 0, of("run"): util.TIMEOUT_RETCODE} and processes == 1


def test_a_profile_has_a_process_of_its_own(folder):
    results, _, processes = run(select(folder, r"(lower|run)\(2"), profile=True)
    assert processes == 2 and results.has_profile(of("run"))


def test_only_shipped_code_with_equal_rounds_is_shared(folder):
    (folder / "demo_mine.py").write_text(SUITE)
    benchmarks = select(folder)
    assert sharing.groups_of(benchmarks) == [[f"{of(measure)}-1" for measure in ("lower", "compile", "run")]]
    benchmarks[of("run")]["rounds"] = 3
    assert sorted(map(len, sharing.groups_of(benchmarks))) == [1, 2]
    (folder / "__init__.py").write_text("edited = True")
    assert sharing.groups_of(benchmarks) == []
