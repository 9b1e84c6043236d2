"""The script in a bug report runs as it stands, with uv alone."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from bisect_perf import Options, find
from bisect_perf.pipeline.reproducer import End, reproducer
from bisect_perf.profiles import profiles
from bisect_perf.system.cache import Cache
from bisect_perf.workloads import open_workload
from bisect_perf.workloads.asv_suite import AsvSuite
from bisect_perf.workloads.protocol import WorkloadSpec
from bisect_perf.workloads.standalone import Standalone
from bisect_perf.workloads.standalone_suite import of_benchmark


def run_with_uv(markdown, **variables):
    [script] = re.findall(r"^(`{3,})python\n(.*?)^\1$", markdown, re.MULTILINE | re.DOTALL)
    Path("elsewhere").mkdir()
    Path("elsewhere/reproducer.py").write_text(script[1])
    environment = {**os.environ, "UV_CACHE_DIR": str(Path("uv").resolve()), **variables}
    command = [find_uv_bin(), "run", "--python", sys.executable, "reproducer.py"]
    done = subprocess.run(command, cwd="elsewhere", env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_it_shows_a_release_and_a_commit_with_their_pins(run, project, index):
    index.publish("helper", "1.0", "UNIT = 's'")
    project.release("1.0", index)
    bad = project.commit(factor=9)
    Path("local.py").write_text("QUOTES = '''\"\"\"```'''\n")
    block = '# /// script\n# dependencies = ["helper"]\n# ///\n'
    Path("cost.py").write_text(f"{block}import demo, helper, local\nprint(f'took {{demo.COST:.1f}}', helper.UNIT)\n")
    quick = ("--no-explain", "--no-reduce", "--no-advice", "--python", f"3.{sys.version_info.minor}", "--out", "out")
    run("demo", "1.0", bad, "--repo", project.folder, "--script", "cost.py", *quick)
    index.publish("helper", "2.0", "UNIT = 'ms'")

    report = Path("out/report.md").read_text()
    assert re.match(r'# demo \w+ Change 3: 9.00× slower in "cost.py: time"\n', report)
    shown = run_with_uv(report, UV_DEFAULT_INDEX=index.url)
    assert re.findall("took (.*s)$", shown, re.MULTILINE)[::2] == ["1.0 s", "9.0 s"]
    assert len(re.findall("^== demo ", shown, re.MULTILINE)) == 2


@pytest.mark.parametrize("failing", [None, "A", "B"])
def test_two_culprits_in_two_benchmarks_have_a_script_each_or_a_note(project, monkeypatch, failing):
    def standalone(suite, benchmark, real=AsvSuite.standalone):
        if benchmark == f"costs.track_{failing}":
            raise OSError("the suite is unreadable")
        return real(suite, benchmark)

    monkeypatch.setattr(AsvSuite, "standalone", standalone)
    good = project.commit(files={"demo/sizes.py": "A, B = 1, 1\n"})
    project.commit(files={"demo/sizes.py": "A, B = 3, 1\n"})
    bad = project.commit(files={"demo/sizes.py": "A, B = 3, 9\n"})
    Path("suite").mkdir()
    Path("suite/__init__.py").touch()
    tracks = (f"def track_{name}():\n    from demo.sizes import {name}\n    return {name}\n" for name in "AB")
    Path("suite/costs.py").write_text("".join(tracks))

    report = find(str(project.folder), good, bad, Options(suite=Path("suite"), explain=False, reduce=False))

    assert list(report.scripts) == [f"costs.track_{name}" for name in "BA" if name != failing]
    assert any("the suite is unreadable" in str(note) for note in report.notes) == bool(failing)
    assert all(f"print({name!r}" in script for name, script in report.scripts.items())


def test_a_release_whose_wheel_is_empty_comes_from_its_tag(run, project, index):
    project.release("1.0", index)
    project.commit(factor=9)
    project.release("1.1", index)
    index.files["demo"].pop()
    index.publish("demo", "1.1", {})
    Path("cost.py").write_text("import demo\nprint(f'took {demo.COST:.1f} s')\n")
    quick = ("--no-explain", "--no-reduce", "--no-advice", "--python", f"3.{sys.version_info.minor}", "--out", "out")
    run("demo", "1.0", "1.1", "--repo", project.folder, "--script", "cost.py", *quick)

    shown = run_with_uv(Path("out/report.md").read_text(), UV_DEFAULT_INDEX=index.url)
    assert re.findall("^took (.*s)$", shown, re.MULTILINE) == ["1.0 s", "9.0 s"]


def output_of(standalone):
    for name, text in standalone.files.items():
        Path("alone", name).parent.mkdir(parents=True, exist_ok=True)
        Path("alone", name).write_text(text)
    return subprocess.check_output([sys.executable, *standalone.command[1:]], cwd="alone", text=True)


@pytest.mark.parametrize(
    ("file", "spec", "said"),
    [
        ("", {"stmt": "x = sum(items)\nx += 1", "setup": "items = range(9)"}, "the statement, first call"),
        (">>> items = range(9)\n>>> %timeit -n1 sum(items)\n", {"script": Path("given")}, "sum(items), first call"),
        ("items = range(9)\n%time sum(items)\n", {"script": Path("given")}, "sum(items): "),
        ("import sys\nprint(sys.argv[1:])\n", {"arguments": ("python", "test_it.py", "a b")}, "['a b']"),
        ("def test_it():\n    pass\n", {"pytest": ("test_it.py",)}, "call     test_it.py::test_it"),
    ],
)
def test_each_kind_of_workload_stands_alone(tmp_path, file, spec, said):
    for name in ("given", "test_it.py"):
        Path(name).write_text(file)
    workload = open_workload(WorkloadSpec(package="demo", **spec), Cache(tmp_path / "cache"))
    assert said in output_of(workload.standalone("test_it.py::test_it"))


def test_a_benchmark_brings_only_the_modules_that_it_imports():
    Path("suite").mkdir()
    for name, text in {
        "__init__": "",
        "common": "SIZES = [1, 2]\n",
        "other": "",
        "bench": "from .common import SIZES\nclass Sum:\n    params = (SIZES, ['a', 'b'])\n"
        "    def setup(self, n, s):\n        self.text = n * s\n"
        "    def track_it(self, n, s):\n        return self.text\n",
    }.items():
        Path(f"suite/{name}.py").write_text(text)
    standalone = of_benchmark(Path("suite"), "bench.Sum.track_it(2, 'b')", 3)
    assert "benchmarks/other.py" not in standalone.files
    assert output_of(standalone) == "bench.Sum.track_it(2, 'b') bb\n"


def test_every_built_in_benchmark_stands_alone_and_a_jitted_one_without_the_harness():
    for package in profiles():
        workload = open_workload(WorkloadSpec(package=package, tier="quick"), Cache())
        for name in workload.benchmarks:
            files = workload.standalone(name).files
            assert f"benchmarks/{name.partition('.')[0]}.py" in files
            assert all(compile(text, file, "exec") for file, text in files.items())
            if "HaikuLinear.track_grad_x_run" in name:
                assert sum(map(len, files.values())) < 6000


def test_credentials_and_data_stay_behind(tmp_path):
    Path("settings.json").write_text('{"key": "hunter2hunter2"}')
    Path("use.py").write_text("API_KEY = 'hunter2hunter2'\nopen('settings.json')\nprint('https://me:hunter2@host/x')\n")
    standalone = open_workload(WorkloadSpec(script=Path("use.py")), Cache(tmp_path / "cache")).standalone("")
    end = End("demo", "3.11", ("demo @ git+https://me:hunter2@host/demo@abc",), {})
    assert standalone.beside == ["settings.json"]
    assert "hunter2" not in reproducer(standalone, end, end)


def test_any_text_survives_as_a_file():
    end = End("demo", "3.11", (), {})
    for text in ("a = '''x'''\n", "a = \"\"\"\\n\"\"\" + ''''''\n", "a = 'é\\\\'\n"):
        script = reproducer(Standalone({"a.py": text}, ["python"]), end, end)
        exec(script.partition("is_earlier =")[0], names := {})
        assert names["FILES"] == {"a.py": text}
