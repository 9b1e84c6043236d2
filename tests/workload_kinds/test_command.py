"""A command as the reproducer."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from bisect_perf.errors import InputError
from bisect_perf.workloads import open_workload
from bisect_perf.workloads.protocol import WorkloadSpec

TOOL = """
import sys
def main():
    assert sys.argv[1:] == ["a b", "$HOME", "*", "--flag=.", "", "data.txt"], sys.argv
    print("took", COST * float(open("data.txt").read()), "s")
    open("data.txt", "w").write("spoilt")
    return STATUS
if __name__ == "__main__":
    sys.exit(main())
"""
ARGUMENTS = ("a b", "$HOME", "*", "--flag=.", "", "data.txt")


@pytest.fixture
def publish(index):
    Path("data.txt").write_text("0.5")

    def publish(*costs, status=0):
        for minor, cost in enumerate(costs):
            sources = {
                "demo.py": f"COST, STATUS = {cost}, {status}\n{TOOL}",
                "entry_points.txt": "[console_scripts]\ndemo-tool = demo:main\n",
            }
            index.publish("demo", f"1.{minor}", sources)

    return publish


@pytest.mark.parametrize("command", ["demo-tool", "uv run python3 -m demo", "env A=1 demo-tool"])
def test_the_arguments_arrive_unchanged_and_no_file_is_written_to(run, publish, command):
    publish(1, 1, 4)
    outcome = run("demo", "1.0", "1.2", "--no-explain", "--no-advice", "--", *command.split(), *ARGUMENTS)
    assert outcome.releases == [("demo", "1.2")], outcome.err
    assert Path("data.txt").read_text() == "0.5"


def test_a_command_that_exits_with_an_error_can_be_slower_but_never_unchanged(run, publish):
    publish(1, 1, 4, status=1)
    assert run("compare", "demo", "1.1", "1.2", "--", "demo-tool", *ARGUMENTS).status == 1
    outcome = run("compare", "demo", "1.0", "1.1", "--", "demo-tool", *ARGUMENTS)
    assert (outcome.status, "exit status 1" in outcome.out) == (3, True)


def test_a_console_script_of_the_users_own_environment_is_not_run(run, publish, tmp_path, monkeypatch):
    publish(1, 4)
    (tool := tmp_path / "other-tool").write_text(f"#!{sys.executable}\nprint('took 1 s')\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    outcome = run("demo", "1.0", "1.1", "--", "other-tool")
    assert (outcome.status, "--with other-tool" in outcome.err) == (2, True), outcome.err


def test_timeits_own_time_is_read_and_a_command_is_explained_and_swept(run, publish):
    publish(1, 4)
    explained = run("explain", "demo", "1.0", "--", "python", "-m", "timeit", "-n1", "-simport demo", "demo.COST")
    assert [figure["name"].startswith("timeit: printed") for figure in explained.report["measured"]] == [True]
    Path("pyproject.toml").write_text('[tool.bisect-perf]\nstmt = "pass"\n')
    assert "1.0 → 1.1" in run("sweep", "demo", "--rounds", 1, "--", "demo-tool", *ARGUMENTS).out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["uv", "run", "--frozen", "x"], "environment of its own"),
        (["A=1", "x"], "shell's syntax"),
        (["tool --fast x"], "Leave out the quotes"),
        (["python"], "runs nothing"),
        (["python", "absent.py"], "Cannot read"),
    ],
)
def test_what_cannot_be_meant_is_refused(words, message):
    with pytest.raises(InputError) as raised:
        open_workload(WorkloadSpec(arguments=tuple(words)), None)
    assert message in f"{raised.value} {raised.value.hint}"


def test_a_stray_operand_is_no_command(run):
    assert "Unexpected argument 3.0" in run("demo", "1.0", "2.0", "3.0").err


def test_every_run_gets_the_standard_input(index, tmp_path):
    for minor, cost in enumerate((1, 4)):
        index.publish("demo", f"1.{minor}", f"import sys\nprint('took', 1 + {cost} * len(sys.stdin.read()), 's')\n")
    words = ["compare", "demo", "1.0", "1.1", "--json", "-", "--", "python", "-m", "demo"]
    done = subprocess.run([sys.executable, "-m", "bisect_perf", *words], input="ab", capture_output=True, text=True)
    (change,) = json.loads(done.stdout)["culprits"][0]["changes"]
    assert change["ratio"] == pytest.approx(3)
