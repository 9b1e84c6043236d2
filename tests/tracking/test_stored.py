"""The promises to users of e091961: the history that it recorded opens whole, is published, and goes on."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from bisect_perf import read_history
from bisect_perf.tracking.edits import make_room
from bisect_perf.tracking.results import recorded_benchmarks

STORED = Path(__file__).parents[1] / "data/e091961"
SWEPT, TABLE = json.loads((STORED / "sweep.json").read_text()), (STORED / "history.csv").read_text()
SWEEP = "sweep demo 1.0..1.3 --script cost.py --python 3.11 --max-memory 1 --machine recorded --root ../root --json -"


@pytest.fixture
def root(tmp_path, monkeypatch):
    with tarfile.open(STORED / "stored.tar.gz") as archive:
        archive.extractall(tmp_path, [each for each in archive if not each.name.startswith("cache")], filter="data")
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    settings = {"PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "wheels"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    return tmp_path / "root"


def assert_whole(outcome, root):
    assert outcome.status == 0, outcome.err
    swept = json.loads(outcome.out)
    assert swept["measured"] == []
    for new, old in zip([*swept["steps"], *swept["pairs"]], [*SWEPT["steps"], *SWEPT["pairs"]], strict=True):
        # A ratio now rests on the rounds and the test together, where it rested on one of them.
        assert new == old | {"ratio": pytest.approx(old["ratio"], rel=0.01), "interval": new["interval"]}
        assert new["interval"][0] <= old["ratio"] <= new["interval"][1]
    assert swept["findings"] == [SWEPT["findings"][0] | {"accepted": "It is worth it."}]
    assert read_history("demo", root).to_csv(index=False) == TABLE


def test_it_opens_whole_and_is_published(root, run):
    assert_whole(run(*SWEEP.split(), "--rounds", 0), root)
    assert run("site", "--root", root).status == 0
    assert "Accepted: It is worth it." in (root / "site/index.html").read_text()
    assert (root / "site/demo/history.csv").read_text() == TABLE


@pytest.mark.own_cache
def test_a_new_sweep_of_the_same_script_goes_on_with_it(root, run):
    locks = (root / "envs/demo/locks.json").read_text()
    outcome = run(*SWEEP.split(), "--rounds", 2)
    assert_whole(outcome, root)
    assert "changed since" not in outcome.err and (root / "envs/demo/locks.json").read_text() == locks


def test_its_version_is_replaced_in_place(root, run):
    old = recorded_benchmarks(folder := root / "results/demo")
    new = {name: details | {"version": "new"} for name, details in old.items()}

    assert make_room(folder, new.values(), old["cost.track_printed_time"]["version"]) == []

    assert recorded_benchmarks(folder) == new
    assert_whole(run(*SWEEP.split(), "--rounds", 0), root)


def test_stock_asv_reads_it_as_an_earlier_form(root, monkeypatch):
    old = recorded_benchmarks(folder := root / "results/demo")
    make_room(folder, [details | {"version": "edited"} for details in old.values()])
    monkeypatch.setenv("HOME", str(root))
    shown = subprocess.check_output([sys.executable, "-m", "asv", "show", "1.2"], cwd=root, text=True)
    assert "cost.track_printed_time_earlier_form_" in shown and "4.05" in shown
