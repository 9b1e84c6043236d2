"""Answers as they come, and the report that an interrupt leaves. The signals are real, and sent at chosen moments."""

import json
import os
import pkgutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import bisect_perf
from bisect_perf.measure import executor
from bisect_perf.system import interrupts
from projects import printing

PRINTED = "cost.py: printed time"


@pytest.fixture
def culprit(project):
    project.commits(1)
    culprit = project.commit("Drop the cache", factor=3)
    project.commits(1)
    return culprit


@pytest.fixture
def interrupt(monkeypatch):
    """Presses Ctrl-C once, as a function is called. Gives a list of the blocks that were started after that."""

    def interrupt(target, when=lambda *arguments: True):
        owner, _, name = target.rpartition(".")
        owner = pkgutil.resolve_name(f"bisect_perf.{owner}")
        original, pressed, later = getattr(owner, name), [], []

        def pressing(*arguments, **more):
            if not pressed and when(*arguments):
                pressed.append(True)
                signal.raise_signal(signal.SIGINT)
            return original(*arguments, **more)

        def noting(runner, block, *rest, run_block=executor.run_block):
            later.extend([block] if pressed else [])
            return run_block(runner, block, *rest)

        monkeypatch.setattr(owner, name, pressing)
        monkeypatch.setattr(executor, "run_block", noting)
        return later

    monkeypatch.setattr("bisect_perf.cli.output.html", lambda parts: "")  # Plots take long to draw.
    yield interrupt
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert not interrupts.asked()


def lines_with(word, text):
    return [line.partition("] ")[2] for line in text.splitlines() if word in line]


@pytest.mark.parametrize("target", ["commands.find.open_package", "measure.locks.LockValidator.held"])
def test_before_any_run_there_is_a_report_of_the_question(culprit, search, interrupt, target):
    later = interrupt(target)
    outcome = search("--json", "-")
    assert (outcome.status, outcome.report["verdict"], outcome.report["ends"], later) == (130, "inconclusive", [], [])
    assert json.loads(outcome.out) == outcome.report
    assert "interrupted" in outcome.report["warnings"][-1]


def test_the_trial_runs_give_the_ends_numbers_and_the_whole_range_remains(culprit, search, interrupt):
    later = interrupt("measure.trial_runs.TrialRuns.prepare")
    outcome = search()
    [end] = [end for end in outcome.report["ends"] if end["benchmark"] == PRINTED]
    assert (end["verdict"], end["change"]["ratio"], end["change"]["interval"]) == ("unclear", 3, [0, None])
    assert (outcome.status, outcome.commits, later) == (130, [], [])
    assert culprit in outcome.report["narrowed"]["candidates"]


def test_a_step_is_in_the_report_once_it_is_announced(culprit, search, interrupt):
    later = interrupt("report.progress.Progress.event", lambda self, state, text: state == "confirmed")
    outcome = search("--explain")
    assert (outcome.status, outcome.report["verdict"], outcome.commits, later) == (130, "found", [culprit], [])
    assert "explaining" not in outcome.err
    assert culprit[:9] in lines_with("suspect", outcome.err)[0]
    assert lines_with("confirmed", outcome.err) == [
        f'confirmed: demo {culprit[:9]} "Drop the cache", 3.00× in "cost.py: time"'
    ]


@pytest.mark.slow
def test_the_culprits_outlive_an_interrupt_of_what_follows_the_search(culprit, search, interrupt):
    for target, note in (
        ("lines.attribution.Attributor.attribute", "goes on from here"),  # These come before the search for more.
        ("advice.releases.Adviser.advise", "goes on from here"),
        ("explain.culprits.StepExplainer.explain", "goes on from here"),
        ("reduce.reducer.StepReducer.reduce", "may be missing"),
    ):
        interrupt(target)
        outcome = search("--explain", "--reduce")
        assert (outcome.status, outcome.commits) == (130, [culprit])
        assert note in outcome.out
    interrupt("cli.output.show")
    outcome = search()
    assert (outcome.status, outcome.commits) == (130, [culprit])


@pytest.mark.slow
def test_an_innocent_history_is_no_all_clear_until_the_dependencies_are_tried(project, search, interrupt):
    project.commit()
    interrupt("measure.locks.LockValidator.with_own_days")
    report = search().report
    assert (report["verdict"], report["ends"][0]["verdict"], report["narrowed"]) == ("inconclusive", "same", None)


def test_an_interrupted_clone_is_not_begun_again(project, index, run, interrupt, monkeypatch):
    project.release("1.0", index)
    project.commit(factor=3)
    project.release("1.1", index)
    interrupt("lines.refinement.CommitLines.commits_between")
    monkeypatch.setattr("bisect_perf.history.package.Repository", None)
    monkeypatch.setattr(
        "bisect_perf.history.package.Package.learn_location", lambda self, _: setattr(self, "location", "x:y")
    )
    outcome = run("demo", "1.0", "1.1", "--script", "cost.py")
    assert (outcome.status, outcome.releases) == (130, [("demo", "1.1")])


@pytest.mark.slow
def test_a_dependency_is_announced_by_name_and_version(index, run, interrupt):
    for version, cost in (("1.0", 1), ("1.1", 3)):
        index.publish("engine", version, f"COST = {cost}")
        Path(version).write_text(f"engine=={version}\n")
    Path("cost.py").write_text(printing("engine"))
    interrupt("advice.releases.Adviser.advise")
    outcome = run("deps", "1.0", "1.1", "--script", "cost.py")
    assert (outcome.status, outcome.releases) == (130, [("engine", "1.1")])
    assert lines_with("confirmed", outcome.err) == ['confirmed: engine 1.0 → 1.1, 3.00× in "cost.py: time"']


def test_the_api_raises_with_the_gates_numbers_and_the_gate_announces_head(culprit, project, run, interrupt):
    later = interrupt("search.gate.proof_needed")  # This is inside the search, where no reply is awaited.
    with pytest.raises(KeyboardInterrupt) as raised:
        bisect_perf.compare(str(project.folder), project.first, "HEAD", bisect_perf.Options(script=Path("cost.py")))
    report = raised.value.report
    assert (report.verdict, report.ends[0].change.ratio, later) == ("inconclusive", pytest.approx(3), [])
    outcome = run("compare", project.folder, project.first, "main", "--script", "cost.py")
    assert lines_with("confirmed", outcome.err)[0].startswith("confirmed: demo main (")
    assert list(outcome.report["timing"]) == [PRINTED]


def test_a_child_that_the_same_ctrl_c_killed_is_no_failure(interrupt):
    def asking_git():
        if not interrupts.asked():
            with suppress(KeyboardInterrupt):  # As Python does in a finalizer.
                signal.raise_signal(signal.SIGINT)
            raise OSError("git died")
        return "the answer"

    answers = []
    with pytest.raises(KeyboardInterrupt), interrupts.held():
        answers.append(interrupts.insisting(asking_git))
    assert answers == ["the answer"]


def started(program, *arguments):
    """The program as a terminal's foreground job: in a process group of its own, and with Ctrl-C not ignored."""
    code = f"import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n{program}\ncli.main()"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", code, *arguments], text=True, process_group=0, **pipes)


@pytest.mark.parametrize("number", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.slow)])
def test_a_signal_to_the_whole_group_leaves_every_format(culprit, project, number):
    arguments = (project.folder, project.first, "HEAD", "--script", "cost.py", "--json", "-", "--out", "out")
    with started("from bisect_perf import cli", *arguments) as search:
        next(line for line in search.stderr if "suspect" in line)
        search.send_signal(number)  # As `timeout` does, which then signals the group too.
        os.killpg(search.pid, number)
        out, err = search.communicate(timeout=60)
    assert (search.returncode, "Traceback" in err) == (130, False)
    assert json.loads(out)["narrowed"]["candidates"] == [culprit]
    assert sorted(os.listdir("out")) == ["report.html", "report.json", "report.md"]


def test_a_second_ctrl_c_ends_at_once():
    program = (
        "import time, bisect_perf\nfrom bisect_perf import cli\n"
        "bisect_perf.find = lambda *arguments: (arguments[-1].stage('busy'), time.sleep(600))"
    )
    with started(program, "demo", "1", "2") as search:
        search.stderr.readline()
        search.send_signal(signal.SIGINT)
        time.sleep(0.3)
        assert search.poll() is None
        while search.poll() is None:
            search.send_signal(signal.SIGINT)
            time.sleep(0.2)
        assert (search.returncode, search.stderr.read()) == (130, "")
