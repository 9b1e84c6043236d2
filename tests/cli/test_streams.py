"""The program in a process of its own, whose output is closed early or cannot hold every character."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = [sys.executable, "-m", "bisect_perf"]
# This is the program with a search that answers at once. BAD is the verdict that it gives.
_ANSWER = r"""
import bisect_perf
from bisect_perf import cli
from bisect_perf.model import Change
from bisect_perf.report.advice import Explain
from bisect_perf.report.model import Culprit, Report

def search(package, good, bad, options, progress):
    progress.stage("reading \u901f")
    changes = (Change("run", 4.0, (3.0, 5.0), 2e-6, 8e-6),)
    culprit = Culprit(kind="commit", package=package, commit="ab" * 20, subject="Caf\xe9 \u901f", changes=changes)
    culprits, advice = (culprit,) * (bad == "found"), (Explain(command=f"bisect-perf --script {options.script}"),)
    return Report(verdict=bad, package=package, good=good, bad=bad, culprits=culprits, recommended=advice)

bisect_perf.find = bisect_perf.compare = search
cli.main()
"""
ANSWERING = [sys.executable, "-c", _ANSWER]
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
LATIN_1 = {"PYTHONIOENCODING": "latin-1"}


@pytest.fixture
def unread():
    """A pipe whose reader has left."""
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize(("verdict", "status"), [("no-change", 0), ("inconclusive", 3)])
def test_the_verdict_and_the_files_outlive_their_reader(unread, verdict, status):
    assert (
        subprocess.run(
            [*ANSWERING, "compare", "demo", "1", verdict, "--out", "out"], stdout=unread, stderr=unread
        ).returncode
        == status
    )
    assert sorted(os.listdir("out")) == ["report.html", "report.json", "report.md"]


@pytest.mark.parametrize(("arguments", "status"), [(["--help"], 0), (["find"], 2)])
def test_other_statuses_do_too(unread, arguments, status):
    assert subprocess.run([*PROGRAM, *arguments], stdout=unread, stderr=unread).returncode == status
    assert subprocess.run(["sh", "-c", '"$@" >&- 2>&-', "sh", *PROGRAM, *arguments]).returncode == status


def shown(variables, *options):
    command = [*ANSWERING, "demo", "1", "found", "--out", "é", *options]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)


@pytest.mark.parametrize(
    ("variables", "encoding", "words"),
    [(LATIN_1, "latin-1", ["Café \\u901f", "4.00×", "2 µs"]), (ASCII, "ascii", ["Caf\\xe9 \\u901f", "4.00x", "2 us"])],
)
def test_a_report_is_readable_in_a_narrow_encoding(variables, encoding, words):
    text = shown(variables).stdout.decode(encoding)
    assert [each for each in ["demo 1 -> found", *words] if each not in text] == []
    assert "Café 速" in Path("é/report.md").read_text("utf-8")


def test_a_path_that_the_locale_cannot_spell_is_repeated_as_it_was_given():
    assert "--script coût.py\n".encode() in shown(ASCII, "--script", "coût.py").stdout


def test_json_is_not_spelt_plainly():
    done = shown(ASCII, "--json", "-")
    assert json.loads(done.stdout)["culprits"][0]["subject"] == "Café 速"
    assert done.stderr.endswith("are in é\n".encode())
