"""Processes that live at one time: pairs, references and forks. The work declares its cost by moving a clock."""

import os
from pathlib import Path

import psutil
import pytest

from bisect_perf.measure.timing import with_methods
from bisect_perf.model import Point
from bisect_perf.model.samples import Measured, has_value, timed_out
from bisect_perf.search.requests import Settings
from one_process import OneProcess

pytestmark = pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="it needs Linux's scheduler")
TICKING = """
import demo
now = calls = 0
def time_work():
    global now, calls
    now, calls = now + demo.COST, calls + 1
    {more}
time_work.timer, time_work.number, time_work.warmup_time = lambda: now, 1, 0
"""
WORK, BUSY = "work.time_work", "sum(i * i for i in range(400_000))\n"
SLICES = {"methods": ((WORK, "slices"),)}


@pytest.fixture
def workload(index):
    opened = []

    def workload(**spec):
        opened.append(OneProcess(index, **spec))
        return opened[-1]

    yield workload
    for each in opened:
        each.runner.close()
    assert not probes()


def probes():
    children = psutil.Process().children(recursive=True)
    return [each for each in children if each.status() != "zombie" and "bisect_perf_probe" in each.cmdline()]


def suite(workload, more=""):
    Path("suite").mkdir()
    Path("suite/__init__.py").touch()
    Path("suite/work.py").write_text(TICKING.format(more=more))
    return workload(suite=Path("suite"))


def script(workload, text):
    Path("use.py").write_text(f"import demo\n{text}")
    return workload(script=Path("use.py"))


def test_a_reference_rests_between_blocks_and_gives_each_partner_its_ratio(workload):
    process = suite(workload)
    first = process.block(["1.0", "2.0", "1.0"], WORK, **SLICES)
    assert [(s.value, s.reference, s.timing) for (s,) in first] == [
        (1, 1, "paired"),
        (2, 1, "paired"),
        (1, 1, "paired"),
    ]
    (reference,) = probes()
    assert reference.status() == "stopped"

    again, (partner,) = process.block(["1.0", "2.0"], WORK, **SLICES)
    assert (again, partner.value / partner.reference, probes()) == ([], 2, [reference])

    _, (partner,) = process.block(["2.0", "1.0"], WORK, **SLICES)
    assert partner.value / partner.reference == 0.5
    assert not reference.is_running()


@pytest.mark.slow
def test_a_reference_that_keeps_growing_is_replaced(workload):
    process = suite(workload, "globals().setdefault('kept', []).append(b'x' * 2**20); __import__('time').sleep(0.01)")
    process.block(["1.0", "2.0"], WORK, **SLICES)
    assert any(process.block(["1.0", "2.0"], WORK, **SLICES)[0] for _ in range(12))


def test_no_place_in_a_block_always_has_the_first_turn(workload, tmp_path):
    turns = tmp_path / "turns"
    process = workload(stmt=f"print(demo.COST, file=open({str(turns)!r}, 'a'), flush=True)", setup="import demo")
    vars(process.workload).update(is_users=False)

    def goes_first():
        turns.write_text("")
        process.block(["1.0", "2.0"], "stmt: first")
        return turns.read_text().split()[0]

    assert all(any(goes_first() == cost for _ in range(30)) for cost in "12")


def test_a_hang_in_a_slice_is_a_bound_and_gets_no_second_try(workload):
    process = suite(workload, "if demo.COST == 2 and calls == 3: import time; time.sleep(600)")
    _, (hung,) = process.block(["1.0", "2.0"], WORK, **SLICES, timeout=1.5)
    assert timed_out(hung) and has_value(hung)


def test_a_script_shares_one_core_with_its_reference(workload):
    process = script(workload, f"import os\nassert len(os.sched_getaffinity(0)) == 1\n{BUSY}")
    (reference,), (partner,) = process.block(["1.0", "2.0"], "use.py: wall", methods=(("use.py: wall", "one core"),))
    assert (partner.method, partner.reference) == ("one core", pytest.approx(reference.value))


@pytest.mark.parametrize(
    ("text", "work"),
    [
        (BUSY, "one busy thread"),
        ("from time import sleep\nsleep(0.2)", "other"),
        (f"import threading\n(t := threading.Thread(target=lambda: {BUSY})).start()\nt.join()", "other"),
        (f"import time\ntime.perf_counter()\n{BUSY}", "other"),
    ],
    ids=["busy", "sleeping", "threaded", "with a clock"],
)
def test_only_one_busy_thread_that_keeps_to_itself_may_share_a_core(workload, text, work):
    (sample,) = script(workload, text)("use.py: wall")
    assert sample.work == work


def test_a_script_whose_writes_last_runs_alone(process, tmp_path):
    assert process(f"import demo\nopen('{tmp_path}/log', 'w').close()\n{BUSY}")["wall"].work == "other"


def test_a_process_that_sleeps_on_a_shared_core_keeps_its_sample(workload):
    process = script(workload, "from time import sleep\nsleep(0.2)")
    _, (partner,) = process.block(["1.0", "2.0"], "use.py: wall", methods=(("use.py: wall", "one core"),))
    assert partner.method == "one core"
    assert partner.value > 0.1


def test_a_process_that_fails_beside_others_is_run_again_alone(workload, tmp_path):
    # The reference gets the address first, and goes on holding it while it rests.
    address = chr(0) + tmp_path.name + str(os.getpid())
    setup = (
        "import importlib.metadata as m, socket, time; time.sleep(0.5 * (m.version('demo') == '2.0'))\n"
        f"(s := socket.socket(socket.AF_UNIX)).bind({address!r})"
    )
    process, name = workload(stmt="pass", setup=setup), "stmt: steady"
    _, *partners = process.block(["1.0", "2.0", "2.0"], name, methods=((name, "slices"),))
    assert [(sample.reason, sample.timing) for (sample,) in partners] == [("", "in turn")] * 2


def test_live_processes_share_the_memory_cap(workload):
    process, name = workload(stmt="pass", setup="import time; held = b'x' * 2**27; time.sleep(0.7)"), "stmt: steady"
    _, (partner,) = process.block(["1.0", "2.0"], name, methods=((name, "slices"),), memory=2**28 - 2**25)
    assert (partner.reason, partner.timing) == ("", "in turn")


@pytest.mark.parametrize(("memory", "most"), [(None, 4), (500, 3), (250, 1), (200, 0)])
def test_a_block_holds_no_more_processes_than_fit(memory, most):
    trials = [Measured(Point("3"), "time", 0.01, work="repeated calls", peak=100)] * 2
    settings = with_methods(Settings(may_pair=True), ["time"], trials, memory, runs_whole=False)
    assert (settings.most_together if settings.methods else 0) == most


@pytest.mark.parametrize(
    ("ratio", "seconds", "min_change", "method"),
    [(3, 2, 0.2, "side by side"), (1.2, 2, 0.2, "one core"), (3, 0.1, 0.2, "one core"), (3, 2, 0.05, "one core")],
)
def test_only_long_processes_that_plainly_differ_do_without_a_reference(ratio, seconds, min_change, method):
    trials = [Measured(Point("3"), "time", value, seconds=seconds, work="one busy thread") for value in (1, ratio)]
    settings = with_methods(Settings(min_change, may_pair=True), ["time"], trials, None, runs_whole=False)
    assert settings.methods == {"time": method}


def test_there_is_nothing_to_pair_when_no_benchmark_can_be_compared():
    assert not with_methods(Settings(may_pair=True), [], [], None, runs_whole=True).methods


def test_forked_processes_have_their_own_revision_and_a_confirmation_renews_their_parent(workload):
    told = "raise OSError(f\"{demo.COST} {hash('a')} {hash(os.environ['TMPDIR'])} {sys.modules['this'].__name__}\")"
    process = workload(stmt=told, setup="import demo, os, sys")
    vars(process.workload).update(is_users=False, preload=lambda points, names: ("this",))

    def children(role):
        samples = process.block(["1.0", "2.0"], "stmt: first", role=role, may_fork=True)
        return [sample.error.rpartition("OSError: ")[2].split() for (sample,) in samples]

    costs, seeds, folders, _ = zip(
        *(c for role in ["search"] * 3 + ["confirm"] * 3 for c in children(role)), strict=True
    )
    assert (costs, len(set(folders))) == (("1", "2") * 6, 12)
    assert [seeds.count(seed) for seed in dict.fromkeys(seeds)] == [6, 4, 2]


def test_a_dependency_that_starts_a_thread_is_never_forked(workload, index):
    process = workload(stmt="assert 'this' not in sys.modules", setup="import sys")
    vars(process.workload).update(is_users=False, preload=lambda points, names: ("this", "spinning"))
    index.publish("spinning", "1.0", "import threading, time\nthreading.Timer(600, print).start()\n")
    samples = process.block(["1.0", "2.0"], "stmt: first", pins=(("spinning", "1.0"),), may_fork=True)
    assert [sample.reason for (sample,) in samples] == ["", ""]
