"""`[tool.bisect-perf]`, and shell completion."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import bisect_perf
from bisect_perf import cli
from bisect_perf.errors import MeasureError
from bisect_perf.options import Options


def settle(text):
    Path("pyproject.toml").write_text(f"[tool.bisect-perf]\n{text}\n")


@pytest.fixture
def chosen(run, monkeypatch):
    """The options that `compare` is given."""
    seen = []

    def compare(package, base, head, options, progress):
        seen.append(options)
        raise MeasureError("far enough")

    monkeypatch.setattr(bisect_perf, "compare", compare)

    def chosen(*arguments):
        assert "far enough" in run("compare", "demo", "1", "2", *arguments).err
        return seen[-1]

    return chosen


def test_every_kind_of_setting(chosen, monkeypatch):
    monkeypatch.delenv("BISECT_PERF_CACHE")
    settle(
        'min-change = 35\nbudget = "1h30m"\nwith = ["a<2", "b"]\nfresh = true\nfixes = false\npython = "3.10"\n'
        'device = "gpu"\nadvice = false\nrounds = 3\nrepo = "https://example.org/demo"'
    )
    assert chosen() == Options(
        min_change=35,
        budget=5400,
        requirements=("a<2", "b"),
        fresh=True,
        python="3.10",
        device="gpu",
        repo="https://example.org/demo",
    )


def test_paths_start_from_the_file_even_below_another_project(chosen, monkeypatch):
    settle('suite = "benchmarks"\nrepo = "."\nwith = "a"')
    top = Path.cwd()
    Path("inner").mkdir()
    Path("inner/pyproject.toml").write_text('[project]\nname = "inner"\ndependencies = ["bisect-perf"]\n')
    monkeypatch.chdir("inner")
    options = chosen()
    assert (options.suite, options.repo, options.requirements) == (top / "benchmarks", str(top), ("a",))


def test_the_command_line_then_the_environment_come_first(chosen, monkeypatch):
    settle('tier = "full"\ntimeout = 5')
    assert chosen().tier == "full"
    monkeypatch.setenv("BISECT_PERF_TIER", "quick")
    assert chosen().tier == "quick"
    options = chosen("--tier", "core")
    assert (options.tier, options.timeout) == ("core", 5)


def test_a_workload_on_the_command_line_replaces_the_one_in_the_settings(chosen):
    settle('suite = "benchmarks"\nbench = "fast"\ntimeout = 5')
    options = chosen("--stmt=pass")
    assert (options.suite, options.bench, options.stmt, options.timeout) == (None, None, "pass", 5)
    assert chosen("--", "tool").suite is None
    settle('script = "slow.py"')
    assert chosen("--", "--stmt").script


def test_a_repeated_option_that_drops_part_of_the_workload_draws_a_warning(run, chosen):
    assert chosen("--bench", "first", "--bench=second").bench == "second"
    assert "--bench 'A|B'" in run("compare", "demo", "1", "2", "--bench", "first", "--bench=second").err
    assert "--setup is given more than once" in run("compare", "demo", "1", "2", "--setup", "a", "--setup", "b").err
    for repeated in (["--pytest", "a", "--pytest", "b"], ["--", "tool", "--bench", "a", "--bench", "b"]):
        assert "warning" not in run("compare", "demo", "1", "2", *repeated).err


def test_a_search_follows_the_settings(project, run):
    project.commit()
    settle('script = "cost.py"\nexplain = false\nmin-change = 50\nbudget = "0s"')
    outcome = run(project.folder, project.first, "HEAD")
    assert "--budget of 0 s ran out" in outcome.out
    assert "--min-change 50 --no-explain" in outcome.report["command"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("min_change = 5", "Did you mean min-change?"),
        ("timeout = -1", "timeout is wrong: -1 is not a positive number"),
        ('tier = "all"', "tier is wrong"),
        ("python = 3.10", "Put it in quotes"),
        ('fresh = "no"', "fresh is not true or false"),
        ("bench = true", "bench is not one string or number"),
        ('bench = ["a", "b"]', "bench is not one string or number"),
        ("bench = ", "Cannot read"),
    ],
)
def test_a_wrong_setting_is_named_with_its_file(run, text, message):
    settle(text)
    outcome = run("demo", "1", "2")
    assert outcome.status == 2
    assert message in outcome.err
    assert "pyproject.toml" in outcome.err


def test_a_broken_file_that_is_not_ours_is_ignored(run):
    Path("pyproject.toml").write_text("[project")
    assert run("cache").status == 0


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("c", ["cache", "compare"]),
        ("f", ["find", "findings", "flax"]),
        ("jax 1 2 --ti", ["--tier", "--timeout"]),
        ("jax 1 2 --tier q", ["quick"]),
        ("compare e3", ["e3nn-jax"]),
        ("env jax 1 --device g", ["gpu"]),
    ],
)
def test_completion_in_bash(typed, offered):
    settle("wrong = ")
    script = """
        eval "$(_BISECT_PERF_COMPLETE=bash_source bisect-perf)"
        COMP_WORDS=(bisect-perf "$@") COMP_CWORD=$#
        _bisect_perf_completion bisect-perf
        echo "${COMPREPLY[@]}"
    """
    variables = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    shown = subprocess.check_output(["bash", "-c", script, "-", *typed.split()], env=variables, text=True)
    assert sorted(shown.split()) == offered


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_a_script(shell, monkeypatch, capfd):
    monkeypatch.setenv("_BISECT_PERF_COMPLETE", f"{shell}_source")
    with pytest.raises(SystemExit):
        cli.run([])
    assert f"_BISECT_PERF_COMPLETE={shell}_complete" in capfd.readouterr().out
