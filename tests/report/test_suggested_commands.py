"""Every command in a report is read back by the real command line, and asks what it should."""

import io
import random
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest
from rich.console import Console

import bisect_perf
from bisect_perf import cli
from bisect_perf.commands import explain as explain_module
from bisect_perf.errors import MeasureError
from bisect_perf.options import Options, command_line
from bisect_perf.pipeline.conclusion import _after_no_change
from bisect_perf.report.advice import Explain
from bisect_perf.report.content import search_content
from bisect_perf.report.markdown import markdown
from bisect_perf.report.model import Report
from bisect_perf.report.terminal import show
from bisect_perf.search.compare import Comparison
from bisect_perf.search.findings import Answer
from bisect_perf.system.cache import Cache
from bisect_perf.tracking.site.build import _recorded
from bisect_perf.tracking.site.cards import cards_of
from bisect_perf.workloads import open_workload
from bisect_perf.workloads.protocol import WorkloadSpec, matching

CODE = ["-x", "--", "f('a  b')", "for i in x:\n    g(i)", 'print("$HOME")', "é"]
OPERANDS = ["demo", "demo[a,b]", "find", "./my repo", "-odd", "WORKTREE", "HEAD~1", "1.0"]
EVERYWHERE = {
    "--timeout": ["0.000001", "1234567", "600", "1e20"],
    "--min-change": ["20", "7.25%", "0.1234567"],
    "--max-memory": ["0.5"],
    "--with": ["numpy<2", "a[b]; python_version > '3'"],
    "--device": ["cpu", "gpu"],
    "--repo": ["-dir"],
}
FLAGS = {"compare": ["--fixes", "--releases-only"], "explain": []}
SEARCH_FLAGS = ["--fixes", "--build-compiled", "--advice", "--no-advice", "--explain", "--no-explain"]
SETTINGS = (
    'min-change = 50\ntimeout = 5\ndevice = "gpu"\nadvice = false\nwith = ["c"]\nscript = "x.py"\ncluster = "c:1"'
)


@pytest.fixture
def asked(monkeypatch, capsys):
    """Gives the command, the operands and each reproducer's options that some words lead to."""
    seen = []

    def recorder(command):
        def record(*arguments):
            *operands, options, _ = arguments
            seen.append((command, operands, options if command == "explain" else [options]))
            raise MeasureError("far enough")

        return record

    for command in ("find", "deps", "compare"):
        monkeypatch.setattr(bisect_perf, command, recorder(command))
    monkeypatch.setattr(explain_module, "explain", recorder("explain"))

    def asked(words):
        assert cli.run(words) == 3, (words, capsys.readouterr().err)
        return seen.pop()

    return asked


def suggested(operands, options, benchmark, entry=""):
    """The advice after a search that found no change."""
    workload = SimpleNamespace(entry=entry, is_users=True)
    question = SimpleNamespace(package="demo", measuring=SimpleNamespace(workload=workload))
    [advice] = _after_no_change(operands, options, question, Answer((Comparison(benchmark, "same", None),)))
    return advice


def generated_words(chance):
    command = chance.choice(["find", "deps", "compare", "explain"])
    words = [f"{flag}={chance.choice(values)}" for flag, values in EVERYWHERE.items() if chance.random() < 0.4]
    words += [flag for flag in FLAGS.get(command, SEARCH_FLAGS) if chance.random() < 0.3]
    operands = chance.sample(OPERANDS, 2 if command in ("deps", "explain") else 3)
    times = chance.randint(1, 2) if command == "explain" else 1
    if chance.random() < 0.5:
        words += [f"--script={name}" for name in chance.sample(["a b.py", "./-c.py"], times)]
        operands += chance.sample(["--", "--steps", "-1", "", "a b"], chance.randrange(4))
    else:
        words += [f"--stmt={code}" for code in chance.sample(CODE, chance.randint(1, times))]
        words += [f"--setup={code}" for code in chance.sample(["", *CODE], times)]
    return [command, *words, "--", *operands]


@pytest.mark.parametrize("settings", ["", SETTINGS], ids=["no settings", "settings"])
def test_the_command_to_repeat_asks_the_same_question(asked, settings):
    Path("pyproject.toml").write_text(f"[tool.bisect-perf]\n{settings}\n")
    for seed in range(80):
        command, operands, variants = question = asked(generated_words(random.Random(seed)))
        line = command_line(operands, variants[0], command, variants[-1])
        assert asked(shlex.split(line)[1:]) == question, line

        if command == "find" and not variants[0].fixes:
            advice = suggested(operands, variants[0], "run", entry="use.py")
            _, (package, revision), [chosen] = asked(shlex.split(advice.command)[1:])
            assert (package, revision, chosen.cluster) == (operands[0], operands[-1], None)
            for name in ("script", "arguments", "stmt", "setup", "requirements", "device", "timeout"):
                assert getattr(chosen, name) == getattr(variants[0], name), advice


def test_a_command_with_several_lines_can_be_copied_from_any_format():
    options = Options(stmt="f('a  b')", setup="def f(x):\n    pass\nf(1)")
    again, explain = command_line(["demo", "1", "2"], options), command_line(["demo", "2"], options, "explain")
    report = Report(
        verdict="no-change", package="demo", good="1", bad="2", command=again, recommended=(Explain(command=explain),)
    )
    show(search_content(report), Console(file=(screen := io.StringIO()), width=20))
    for text in (screen.getvalue(), markdown(search_content(report))):
        assert explain in text
    assert again in markdown(search_content(report))


def test_explain_is_suggested_for_one_benchmark_of_a_suite(asked):
    names = ["bench.time_a", "bench.time_ab", "other_bench.time_a"]
    advice = suggested(["demo", "1", "2"], Options(suite=Path("suite")), names[0])
    _, _, [options] = asked(shlex.split(advice.command)[1:])
    assert matching(names, options.bench) == (names[0],)


@pytest.mark.slow
def test_each_command_of_the_site_selects_the_benchmark_of_its_card(asked):
    cards = [card for each in _recorded(Path(__file__).parents[2]) for card in cards_of(each)]
    assert cards
    for card in cards:
        _, (package, *_), [options] = asked(shlex.split(card.command)[1:])
        workload = open_workload(WorkloadSpec(package=package, bench=options.bench, tier=options.tier), Cache())
        [selected] = workload.benchmarks
        assert selected in [series.name for series, _ in card.steps]
