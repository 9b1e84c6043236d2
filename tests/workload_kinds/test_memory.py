"""Running out of memory is a lower bound on the peak."""

from pathlib import Path

import pytest

from bisect_perf.probe.events import refused_bytes

pytestmark = pytest.mark.every_process
REFUSED = "def work(): raise MemoryError('Unable to allocate 7.45 GiB for an array')"


def publish(index, *sources):
    for number, source in enumerate(sources, 1):
        index.publish("demo", f"{number}.0", f"# {number}\n{source}")
    Path("use.py").write_text("import demo\ndemo.work()\n")


@pytest.mark.parametrize(
    ("error", "size"),
    [
        (MemoryError("Unable to allocate 74.5 GiB for an array with shape (100000, 100000)"), 74.5 * 2**30),
        (RuntimeError("RESOURCE_EXHAUSTED: Out of memory allocating 400000000000 bytes."), 4e11),
        (RuntimeError("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 40.00GiB."), 40 * 2**30),
        (ValueError("cannot allocate 40 GiB"), 0),
    ],
)
def test_a_failed_allocation_says_how_much_was_needed(error, size):
    assert refused_bytes(error) == size


@pytest.mark.parametrize("workload", [("--script", "use.py"), ("--setup", "import demo", "--stmt", "demo.work()")])
def test_a_failed_allocation_is_bisected_unasked(index, run, workload):
    publish(index, "def work(): pass", "def work(): pass", REFUSED, REFUSED)
    outcome = run("demo", "1.0", "4.0", *workload, "--no-explain", "--no-reduce")
    [change] = outcome.report["culprits"][0]["changes"]
    assert outcome.releases == [("demo", "3.0")]
    assert (change["unit"], change["after"], change["interval"][1]) == ("bytes", pytest.approx(7.45 * 2**30), None)
    assert "It runs out of memory at 4.0" in " ".join(outcome.report["warnings"])


@pytest.mark.slow
def test_a_process_over_the_limit_is_bisected_and_explained(index, run):
    publish(index, "def work(): pass", "import time\ndef work():\n    data = b'x' * 2**28\n    time.sleep(5)")
    outcome = run("demo", "1.0", "2.0", "--script", "use.py", "--metric", "memory", "--max-memory", "0.1", "--reduce")
    [culprit] = outcome.report["culprits"]
    assert "2.0 runs out of memory under inspection" in " ".join(outcome.out.split())
    assert culprit["changes"][0]["after"] == pytest.approx(0.1 * 2**30)
    assert culprit["explanation"]["memory"][0]["code"] == "data = b'x' * 2**28"


def test_running_out_at_both_ends_is_no_all_clear(index, run):
    publish(index, REFUSED, REFUSED)
    report = run("demo", "1.0", "2.0", "--script", "use.py").report
    assert report["verdict"] == "inconclusive" and "out of memory on both versions" in " ".join(report["warnings"])
