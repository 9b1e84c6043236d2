"""An application's questions: what can be upgraded, and is it safe to?"""

import sys
from pathlib import Path

import pytest

from bisect_perf.environments.pythons import Pythons
from bisect_perf.errors import OutOfTime
from bisect_perf.search.remainder import Remainder
from projects import Project, printing

OLD = "engine==1.0 extra==1.0 plugin==1.0"


@pytest.fixture
def deps(index, run):
    """engine is slow from 3.0 on, which the newest plugin needs."""
    for number, cost in enumerate((1, 1, 3, 3), 1):
        index.publish("engine", f"{number}.0", f"COST = {cost}  # {number}")
    for number, needs in ((1, "engine"), (2, "engine>=3")):
        index.publish("plugin", f"{number}.0", "", [needs])
        index.publish("extra", f"{number}.0", "")
    Path("cost.py").write_text(printing("engine"))

    def deps(good, bad, *options):
        for name, text in (("good.txt", good), ("bad.txt", bad)):
            Path(name).write_text(text.replace(" ", "\n"))
        bad = bad if bad == "latest" else "bad.txt"
        return run("deps", "good.txt", bad, "--script", "cost.py", "--no-explain", "--out", "../out", *options)

    return deps


def constraints():
    lines = Path("../out/constraints.txt").read_text().splitlines()
    return [line.partition(" ")[0] for line in lines if not line.startswith("#")]


def test_constraints_hold_back_the_guilty_pin_and_what_cannot_do_without_it(deps, run):
    outcome = deps(OLD, "engine==4.0 extra==2.0 plugin==2.0")
    assert constraints() == ["engine==2.0", "extra==2.0", "plugin==1.0"]
    assert outcome.report["advice"][0].startswith(
        "Go back to engine 2.0, and keep the other upgrades. Go back to plugin 1.0 too"
    )
    assert run("deps", "good.txt", "../out/constraints.txt", "--script", "cost.py").report["verdict"] == "no-change"


def test_there_are_no_constraints_unless_they_were_measured_to_be_fast(deps, index, monkeypatch):
    index.publish("extra", "3.0", "COST = 9")
    Path("cost.py").write_text("import engine, extra\nprint('took', max(engine.COST, getattr(extra, 'COST', 1)), 's')")
    outcome = deps("engine==1.0 extra==1.0", "engine==4.0 extra==3.0", "--no-advice")
    assert constraints() == ["engine==2.0", "extra==2.0"]
    assert outcome.err.count("] holding back") >= 2  # engine alone was tried first, and was still slow.

    def only_the_first(self, next_span=Remainder.next_span):
        if self._findings.steps:
            raise OutOfTime
        return next_span(self)

    monkeypatch.setattr(Remainder, "next_span", only_the_first)
    Path("../out/constraints.txt").unlink()
    outcome = deps("engine==1.0 extra==1.0", "engine==4.0 extra==3.0", "--no-advice")
    assert "is not enough" in outcome.report["advice"][0]
    assert not Path("../out/constraints.txt").exists()


def test_a_users_own_constraints_are_not_overwritten(deps):
    Path("../out").mkdir()
    Path("../out/constraints.txt").write_text("mine==1\n")
    assert deps(OLD, "engine==4.0").status == 2
    assert constraints() == ["mine==1"]


@pytest.mark.parametrize(
    ("options", "pins", "verdict"),
    [
        ((), "engine==4.0 extra==2.0 plugin==2.0", "found"),
        (("--upgrade-package", "Extra"), "engine==1.0 extra==2.0 plugin==1.0", "no-change"),
        (("--upgrade-package", "plugin"), "engine==4.0 extra==1.0 plugin==2.0", "found"),
    ],
)
def test_latest_upgrades_everything_or_one_package_with_what_it_needs(deps, options, pins, verdict):
    report = deps(OLD, "latest", "--no-advice", *options).report
    assert (report["environments"][-1]["pins"], report["verdict"]) == (pins.split(), verdict)


@pytest.mark.parametrize(
    ("good", "bad", "name", "message"),
    [
        (OLD, "latest", "other", "GOOD pins no release of other"),
        (OLD, "engine==4.0", "engine", "Give a lock as GOOD, and `latest` as BAD"),
        ("engine==4.0", "latest", "engine", "has the newest versions that it can have already"),
    ],
)
def test_an_upgrade_that_cannot_be_made_is_refused(deps, good, bad, name, message):
    outcome = deps(good, bad, "--upgrade-package", name)
    assert outcome.status == 2 and message in outcome.err


def test_a_projects_own_python_and_caps_hold(deps, run, tmp_path, monkeypatch):
    others = {"3.11", "3.12"} - {f"3.{sys.version_info.minor}"}
    if not (python := min(others & Pythons(None)._found.keys(), default=None)):
        pytest.skip("needs a second Python")
    (app := Project(tmp_path / "app", "app")).requires = ["engine<3"]
    table = f'[project]\nname = "app"\nversion = "1"\ndependencies = ["engine<3"]\nrequires-python = "=={python}.*"'
    app.commit(files={"pyproject.toml": table, "requirements.txt": "engine==1.0", "cost.py": printing("engine")})
    monkeypatch.chdir(app.folder)
    monkeypatch.setattr(Pythons, "ranked", lambda self, day: [f"3.{sys.version_info.minor}", python])
    report = run("deps", "HEAD", "latest", "--script", "cost.py").report
    assert [(each["python"], each["pins"]) for each in report["environments"]] == [
        (python, ["engine==1.0"]),
        (python, ["engine==2.0"]),
    ]


def test_the_pin_where_the_time_grew_is_tried_first(deps, index):
    names = [f"p{number}" for number in range(6)]
    for name, version in ((name, version) for name in names for version in (1, 2)):
        rounds = 300 if (name, version) == ("p4", 2) else 1
        index.publish(name, f"{version}.0", f"import time\nCOST = {rounds}\nfor _ in range(COST): time.sleep(0.001)\n")
    Path("cost.py").write_text(printing(*names[2:]))
    outcome = deps(*(" ".join(f"{name}=={version}.0" for name in names) for version in (1, 2)), "--no-advice")
    assert outcome.releases == [("p4", "2.0")]
    assert {line.split("· trying ")[1].split(" ·")[0] for line in outcome.err.splitlines() if "· trying" in line} == {
        "p4 2.0"
    }
