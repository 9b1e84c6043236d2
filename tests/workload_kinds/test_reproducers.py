"""Scripts, statements, notebooks and asv folders, as people bring them."""

import json
from pathlib import Path

import pytest

SLEEPING = "import time\nCOST = {0}\ndef work():\n    time.sleep({0} * 0.02)\n"


@pytest.fixture
def find(index, run):
    """`demo` 2.0 costs 8 times what 1.0 does."""
    index.publish("demo", "1.0", SLEEPING.format(1))
    index.publish("demo", "2.0", SLEEPING.format(8))
    return lambda *options: run("demo", "1.0", "2.0", "--no-explain", *options)


@pytest.fixture
def script(find):
    def script(text, *options):
        Path("slow.py").write_text(text)
        return find("--script", "slow.py", *options)

    return script


def ratios(outcome):
    return {c["benchmark"]: c["ratio"] for culprit in outcome.report["culprits"] for c in culprit["changes"]}


def test_arguments_and_the_files_beside_a_script_come_along(script):
    Path("scale.txt").write_text("0.5")
    Path("helper.py").write_text("import sys\nSCALE = float(open('scale.txt').read()) * int(sys.argv[2])\n")
    outcome = script("import demo, helper\nprint('took', demo.COST * helper.SCALE, 's')\n", "--", "--steps", "6")
    assert outcome.report["culprits"][0]["changes"][0]["before"] == 3
    assert outcome.report["command"].endswith("-- --steps 6")


@pytest.mark.slow
def test_labelled_times_are_benchmarks_of_their_own(script):
    outcome = script("import demo\nprint('load: 3.0 ms')\nprint(f'solve: {demo.COST}.0 ms')\nprint('found 12 items')\n")
    assert ratios(outcome) == {"slow.py: printed solve": pytest.approx(8)}
    assert [end["verdict"] for end in outcome.report["ends"]] == ["same", "slower"]
    assert "those that slow.py itself prints" in outcome.out


def test_a_lower_rate_is_a_higher_cost(script):
    assert list(ratios(script("import demo\nprint(f'{80 / demo.COST:.1f} it/s')\n")).values()) == [pytest.approx(8)]


@pytest.mark.slow
def test_a_silent_script_is_timed_whole(script):
    outcome = script("import demo\ndemo.work()\n")
    assert ratios(outcome).keys() == {"slow.py: wall"}
    assert "timed from start to finish" in outcome.out


@pytest.mark.slow
def test_memory_is_the_peak_of_the_process(script):
    outcome = script("import demo\nheld = b'x' * (demo.COST * 2**23)\ndel held\n", "--metric", "memory")
    (change,) = outcome.report["culprits"][0]["changes"]
    assert change["unit"] == "bytes"
    assert change["after"] - change["before"] == pytest.approx(7 * 2**23, rel=0.1)


@pytest.mark.slow
def test_a_missing_import_is_never_guessed(script, index):
    index.publish("extra", "1.0", "")
    text = "import demo, extra\nprint('took', demo.COST, 's')\n"
    outcome = script(text)
    assert outcome.status == 2
    assert "--with extra" in outcome.err
    assert script(text, "--with", "extra").releases == [("demo", "2.0")]
    assert script(f'# /// script\n# dependencies = ["extra"]\n# ///\n{text}').releases == [("demo", "2.0")]


def test_a_script_that_runs_pip_installs_nothing(script, index):
    index.publish("extra", "1.0", "")
    outcome = script(
        "import importlib.util, os, subprocess, sys, demo\n"
        "os.system('pip install extra')\n"
        "subprocess.check_call([sys.executable, '-m', 'pip', 'install', 'extra'])\n"
        "assert not importlib.util.find_spec('extra')\n"
        "print('took', demo.COST, 's')\n"
    )
    assert outcome.releases == [("demo", "2.0")]
    assert "tries to install packages" in outcome.out


def test_nothing_of_the_callers_shadows_the_revision(script, tmp_path, monkeypatch):
    for folder in (Path.cwd(), tmp_path):
        (folder / "demo.py").write_text("COST = 1\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert script("import demo\nprint('took', demo.COST, 's')\n").releases == [("demo", "2.0")]


@pytest.mark.slow
def test_a_statements_first_execution_is_a_benchmark_of_its_own(find):
    setup = "import demo, functools; once = functools.lru_cache(None)(demo.work)"
    outcome = find("--setup", setup, "--stmt", "once()", "--bench", "first")
    assert ratios(outcome).keys() == {"stmt: first"}


@pytest.mark.slow
def test_a_notebook_is_timed_by_its_magics(find):
    cells = [{"cell_type": "code", "source": [text]} for text in ("import demo", "%time demo.work()")]
    Path("slow.ipynb").write_text(json.dumps({"cells": cells, "nbformat": 4}))
    (name,) = ratios(find("--script", "slow.ipynb"))
    assert "demo.work()" in name


SUITE = """
import demo

class Kinds:
    params = ["flat", "growing"]

    def setup_cache(self):
        return {"flat": 1, "growing": demo.COST}

    def track_cost(self, costs, kind):
        return costs[kind]

def time_work():
    demo.work()
time_work.repeat, time_work.number, time_work.warmup_time = 1, 1, 0

def timeraw_work():
    return "demo.work()", "import demo"
timeraw_work.repeat, timeraw_work.warmup_time = 1, 0

def peakmem_held():
    return b"x" * (demo.COST * 2**23)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "slower"),
    [
        ("track_", "kinds.Kinds.track_cost('growing')"),
        ("time_", "kinds.time_work"),
        ("timeraw_", "kinds.timeraw_work"),
        ("peakmem_", "kinds.peakmem_held"),
    ],
)
def test_any_asv_folder(find, pattern, slower):
    Path("my benchmarks").mkdir()
    Path("my benchmarks/__init__.py").touch()
    Path("my benchmarks/kinds.py").write_text(SUITE)
    assert ratios(find("--suite", "my benchmarks", "--bench", pattern)).keys() == {slower}
