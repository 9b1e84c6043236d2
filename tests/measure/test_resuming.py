"""Stored samples resume a search that was cut short, and answer no other question."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bisect_perf.measure import executor
from bisect_perf.system.budget import Budget
from bisect_perf.system.cache import Cache


@pytest.fixture
def gate(project, run, tmp_path, monkeypatch):
    """Compares two commits by a script that reads a file elsewhere. It gives the verdict and the runs that were new."""
    project.commit(factor=3)
    (tmp_path / "power").write_text("0")
    power = f"int(open({str(tmp_path / 'power')!r}).read())"
    Path("cost.py").write_text(f"import demo\nprint(f'took {{demo.COST ** {power}:.4f}} s')\n")

    def stored():
        with closing(sqlite3.connect(Cache().folder("samples") / "samples.sqlite")) as database:
            has_table = database.execute("PRAGMA user_version").fetchone()[0]
            return database.execute("SELECT count(*) FROM blocks").fetchone()[0] if has_table else 0

    def gate(stop_after=None):
        before = stored()
        with monkeypatch.context() as patch:
            budget = Budget(3600, clock=lambda: 3600 * (stop_after is not None and stored() >= stop_after))
            patch.setattr("bisect_perf.pipeline.setup.budget_of", lambda options, progress: budget)
            options = ("--script", "cost.py", "--metric", "printed", "--out", "out")
            report = run("compare", project.folder, "HEAD~", "HEAD", *options).report
        return report["verdict"], stored() - before

    return gate


def test_a_search_that_was_cut_short_goes_on_and_a_finished_one_is_measured_anew(gate):
    assert gate(stop_after=8) == ("inconclusive", 8)
    (verdict, rest), (again, whole) = gate(), gate()
    assert (verdict, again, rest) == ("no-change", "no-change", whole - 8)


@pytest.mark.parametrize("change", ["a file in the folder", "a variable", "the machine"])
def test_another_folder_environment_or_machine_is_another_question(gate, change, monkeypatch):
    gate(stop_after=8)
    {
        "a file in the folder": Path("notes.txt").touch,
        "a variable": lambda: monkeypatch.setenv("DEMO_BACKEND", "other"),
        "the machine": lambda: monkeypatch.setattr(executor, "this_machine", lambda device: "another"),
    }[change]()
    assert gate() == gate()


def test_stored_samples_that_a_fresh_run_contradicts_are_given_up(gate, tmp_path):
    gate(stop_after=20)
    (tmp_path / "power").write_text("1")
    assert gate()[0] == "found"
