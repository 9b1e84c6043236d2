import platform
import subprocess
import sys

import pytest

from bisect_perf.environments import pythons
from bisect_perf.errors import BuildError
from bisect_perf.model import Point
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import open_toolchain


@pytest.fixture
def installed(monkeypatch, tmp_path):
    """Commands that answer as Python 3.11.7, 3.11.4 and 3.12.1 do."""
    found = {}
    for version in ("3.11.7", "3.11.4", "3.12.1"):
        (path := tmp_path / version).write_text(f'#!/bin/sh\necho cpython {version} "$0"\n')
        path.chmod(0o755)
        found.setdefault(pythons.series(version), []).append(path)
    monkeypatch.setattr(pythons, "_installed", lambda: found)
    return pythons.Pythons(None)


@pytest.mark.parametrize(
    ("chosen", "requires", "expected"),
    [
        (None, "==3.11.7", ["3.11"]),
        (None, "==3.11.4", ["3.11.4"]),
        (None, "==3.11.2", ["3.11.2"]),
        (None, ">=3.11.9", ["3.12", "3.11.9"]),
        ("3.11", "<3.11.5", ["3.11.4"]),
        ("3.11.4", ">=3.11", ["3.11.4"]),
    ],
)
def test_a_requirement_is_judged_by_the_interpreter_that_would_run(installed, chosen, requires, expected):
    assert list(installed.choices("2023-06-01", chosen, requires)) == expected


def test_markers_and_executables_are_that_interpreters(installed):
    assert pythons.markers("3.11")["python_full_version"] == "3.11.7"
    assert installed.executable("3.11.4").name == "3.11.4"
    with pytest.raises(BuildError, match=r"Python 3\.11\.7 does not meet the requirement >=3\.11\.9"):
        list(installed.choices(None, "3.11.7", ">=3.11.9"))


def test_an_exact_python_gets_a_working_environment(index):
    index.publish("lib", "1.0", "")
    exact = platform.python_version()
    environment = open_toolchain(Options(python=exact)).builder.environment(Point(exact, (("lib", "1.0"),)))
    shown = subprocess.check_output([environment.python, "-c", "import lib, sys; print(sys.hexversion)"])
    assert int(shown) == sys.hexversion


def test_a_search_runs_on_the_oldest_python(project, search):
    if (oldest := f"3.{pythons.OLDEST}") not in pythons._installed():
        pytest.skip(f"Python {oldest} is not installed.")
    culprit = project.commit(factor=3)
    outcome = search("--python", oldest)
    assert outcome.commits == [culprit]
    assert [each["python"] for each in outcome.report["environments"]] == [oldest]
