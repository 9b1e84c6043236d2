"""Tuning and overruling the gate, and setting it up."""

import json
import shlex
from pathlib import Path

import pytest
import yaml

from projects import Project

SCRIPT = "import demo\nprint(f'fit took {demo.COST:.3f} s')\nprint(f'load took {demo.COST**2:.3f} s')\n"


@pytest.fixture
def gate(project, run):
    """The last commit makes `fit` 2× slower, and `load` 4×."""
    project.commit(factor=2)
    Path("use.py").write_text(SCRIPT)

    def gate(*options, settings="", base="HEAD~1"):
        Path("pyproject.toml").write_text(settings)
        return run("compare", project.folder, base, "HEAD", "--script", "use.py", "--no-explain", *options)

    return gate


def test_a_benchmark_has_a_threshold_of_its_own_or_is_ignored(gate):
    settings = '[tool.bisect-perf.benchmarks."fit"]\nmin-change = 300\n'
    assert [end["verdict"] for end in gate(settings=settings).report["ends"]] == ["same", "slower"]
    outcome = gate(settings=settings + '[tool.bisect-perf.benchmarks."lo.d"]\nignore = true\n')
    assert (outcome.status, len(outcome.report["ends"])) == (0, 1)
    assert "no slowdown of 300%" in outcome.out and "own threshold" in outcome.out and "Ignored" in outcome.out


@pytest.mark.parametrize(
    "table",
    ['"("]\nignore = true', "a]\nmin-change = -1", "a]\nignroe = true", "a]\nmin-change = true", '"."]\nignore = true'],
)
def test_wrong_settings(gate, table):
    assert gate(settings=f"[tool.bisect-perf.benchmarks.{table}").status == 2


def test_an_accepted_slowdown_is_shown_and_passes(gate):
    outcome = gate("--accept", "fit")
    assert (outcome.status, [end["accepted"] for end in outcome.report["ends"]]) == (1, ["--accept fit", None])
    outcome = gate("--accept", "fit", "--accept", "load", "--reason", "It checks its input now.")
    assert (outcome.status, outcome.report["verdict"]) == (0, "found")
    assert "4.00× slower" in outcome.out and "It checks its input now." in outcome.out


def test_an_accepted_finding_excuses_its_own_commit_and_no_more(gate, project, run):
    assert run("sweep", project.folder, "HEAD~1..main", "--script", "use.py", "--bisect", "--no-reduce").status == 0
    [finding] = Path("findings").glob("*/*.json")
    assert gate().status == 1
    run("findings", finding.stem, "--accept", "It is safer.")
    outcome = gate()
    assert (outcome.status, "It is safer." in outcome.out) == (0, True)
    project.commit(factor=2)
    assert (gate().status, gate(base="HEAD~2").status) == (1, 1)


def test_a_failure_says_why_and_how_to_find_the_commit(project, run):
    work = "import time\ndef work():\n    time.sleep({})\n"
    base = project.commit(files={"demo/work.py": work.format(0)})
    project.commit(factor=2, files={"demo/work.py": work.format(0.3)})
    project.commit()
    Path("use.py").write_text("import demo.work\ndemo.work.work()\nprint(f'took {demo.COST:.3f} s')\n")
    Path("pyproject.toml").write_text('[tool.bisect-perf]\nroot = "."\n')
    outcome = run("compare", project.folder, base, "HEAD", "--script", "use.py")
    assert (outcome.status, "work (demo/work.py:3), a line that changed" in outcome.out) == (1, True)
    assert f"bisect-perf {project.folder} {base} HEAD --script use.py\n" in outcome.out


@pytest.mark.parametrize(
    ("files", "option"),
    [
        ({"asv/asv.conf.json": '{"benchmark_dir": "b"}', "asv/b/speed.py": "def time_it(): pass"}, "--suite=asv/b"),
        (
            {"tests/test_a.py": "def test_a(x, benchmark): pass", "tests/test_b.py": "def test_b(): pass"},
            "--pytest=tests/test_a.py",
        ),
    ],
)
def test_init_uses_the_benchmarks_that_a_project_has(run, index, tmp_path, monkeypatch, files, option):
    (project := Project(tmp_path / "other")).commit(files={**files, ".gitignore": "*.pyc"})
    monkeypatch.chdir(project.folder)
    printed = run("init").out
    assert option in shlex.split(next(line for line in printed.splitlines() if "sweep" in line))
    assert not [*Path().rglob("example.py")]
    gate, sweep = (
        yaml.safe_load(Path(f".github/workflows/{n}.yml").read_text()) for n in ("performance", "bisect-perf")
    )
    assert option in gate["jobs"]["compare"]["steps"][-1]["with"]["options"].split()
    assert sweep["env"]["BENCHMARKS"] == option
    assert project.git("check-ignore", "a.pyc", f"{sweep['env']['ROOT']}/site/index.html").count("\n") >= 1
    assert "Added" not in run("init").out


def test_a_sweep_says_what_it_left_out(run, project):
    for _ in range(6):
        project.commit()
    outcome = run("sweep", project.folder, "main", "--script", "cost.py", "--rounds", 1, "--json", "swept.json")
    [left] = json.loads(Path("swept.json").read_text())["left_out"].values()
    assert project.first[:9] in left and project.first[:9] in outcome.out
