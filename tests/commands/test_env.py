"""`bisect-perf env`. A command replaces the process, so those tests start one."""

import subprocess
import sys
from pathlib import Path


def visit(*arguments, **keywords):
    command = [sys.executable, "-m", "bisect_perf", "env", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **keywords)


def value(python, expression):
    return subprocess.check_output([python.strip(), "-c", f"import demo; print({expression})"], text=True).strip()


def test_it_prints_only_the_python_of_that_revision(project, run):
    slow = project.commit(factor=3)
    project.commit(factor=5)
    outcome = run("env", project.folder, slow)
    assert (outcome.status, value(outcome.out, "demo.COST")) == (0, "3")


def test_the_working_tree_outlasts_the_command(project, run):
    (project.root / "demo/new.py").write_text("FACTOR = 7\n")
    assert value(run("env", project.folder, "WORKTREE").out, "demo.COST") == "7"


def test_a_release_has_the_dependencies_of_its_day_unless_pinned(project, index, run):
    for version, day in (("1", "2024-01-01"), ("2", "2024-06-01")):
        index.publish("helper", version, f"VERSION = {version}\n", day=day)
    project.requires = ["helper"]
    project.release("1.0", index, day="2024-02-01")
    helper = "__import__('helper').VERSION"
    assert value(run("env", "demo", "1.0").out, helper) == "1"
    assert value(run("env", "demo", "1.0", "--with", "helper==2").out, helper) == "2"


def test_a_command_runs_in_it_with_its_own_input_and_status(project, monkeypatch):
    project.commit(factor=3)
    Path("elsewhere").mkdir()
    Path("elsewhere/demo.py").write_text("COST = 'leaked'\n")
    monkeypatch.setenv("PYTHONPATH", "elsewhere")
    code = "import demo, sys; print(demo.COST, input(), sys.argv[1]); sys.exit(9)"
    done = visit(project.folder, "HEAD", "--", "python", "-c", code, "--help", input="typed\n")
    assert (done.returncode, done.stdout) == (9, "3 typed --help\n")


def test_a_command_that_does_not_exist(project):
    done = visit(project.folder, "HEAD", "--", "no-such-command")
    assert done.returncode == 2
    assert "Cannot run no-such-command" in done.stderr


def test_a_revision_that_does_not_exist_or_build(project, run):
    outcome = run("env", project.folder, "mian")
    assert (outcome.status, outcome.out) == (2, "")
    project.commit(files={"BROKEN": ""})
    outcome = run("env", project.folder, "HEAD")
    assert (outcome.status, outcome.out) == (3, "")
    assert "this commit does not build" in outcome.err
    assert "Choose another revision" in outcome.err
