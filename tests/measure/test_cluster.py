"""`--cluster`, on a real scheduler and two worker processes on loopback, and on simulated clusters."""

import gc
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from cluster import simulate

import bisect_perf
from bisect_perf.measure.cluster.payloads import WorkloadPayload
from bisect_perf.model.samples import Sample
from bisect_perf.search.pairing import WorkerSpeeds
from bisect_perf.system.cache import Cache
from bisect_perf.workloads import open_workload
from bisect_perf.workloads.protocol import WorkloadSpec
from tracked import RUN, tracking

distributed = pytest.importorskip("distributed")

# A worker's SLOWNESS scales the declared cost. One with a FUSE is killed in the middle of that many-th process.
SCRIPT = """
import os, pathlib, demo, scale
if (log := os.environ.get("RUNS")) and "BISECT_PERF_INSPECTION" not in os.environ:
    with open(log, "a") as file:
        file.write("run\\n")
    if str(len(pathlib.Path(log).read_text().split())) == os.environ.get("FUSE"):
        os.kill(os.getppid(), 9)
print(f"took {demo.COST * scale.UNIT * float(os.environ.get('SLOWNESS', 1))} s")
"""


def log_of(folder):
    """It lies outside the worker's own folder, in which writes do not last."""
    return folder.with_name(f"runs of {folder.name}")


@contextmanager
def dask(folder, *arguments, **variables):
    folder.mkdir()
    own = {"BISECT_PERF_CACHE": folder / "cache", "BISECT_PERF_LOCK": folder / "lock", "RUNS": log_of(folder)}
    command = [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
    variables = {**os.environ, **{name: str(value) for name, value in {**own, **variables}.items()}}
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=variables, stdout=log, stderr=log)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.workers, file = folder, stack, [], folder / "scheduler.json"
        ports = ("--port", 0, "--dashboard-address", "127.0.0.1:0")
        self.scheduler = stack.enter_context(dask(folder / "scheduler", "scheduler", *ports, "--scheduler-file", file))
        while not (file.exists() and file.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]

    def start(self, *variables, nanny="--no-nanny"):
        """A worker for each set of variables. None can run git, and so none can reach the repository."""
        for each in variables:
            arguments = ("worker", self.address, "--nthreads", 1, nanny, "--dashboard-address", "127.0.0.1:0")
            folder = self.folder / f"worker{len(list(self.folder.glob('worker*')))}"
            self.workers.append(self.stack.enter_context(dask(folder, *arguments, PATH=folder, **each)))
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(len(self.workers), timeout=120)
        return self.address

    def runs(self, worker):
        return len(log_of(self.folder / f"worker{worker}").read_text().split())


@pytest.fixture
def cluster(tmp_path, index):
    with ExitStack() as stack:
        yield Cluster(tmp_path, stack)


@pytest.fixture
def guilty(project):
    Path("cost.py").write_text(SCRIPT)
    Path("scale.py").write_text("UNIT = 0.5\n")
    project.commit()
    guilty = project.commit(factor=1.6)
    project.commit()
    project.commit(files={"BROKEN": ""})
    project.commit(files={"BROKEN": None})
    return guilty


def answer(outcome):
    assert outcome.report, outcome.err
    culprits = outcome.report["culprits"]
    return outcome.status, [(c["commit"], [round(change["ratio"], 3) for change in c["changes"]]) for c in culprits]


@pytest.mark.slow
@pytest.mark.own_cache
def test_the_same_answer_as_here_though_one_worker_is_twice_as_slow(tmp_path, cluster, guilty, search):
    address = cluster.start({}, {"SLOWNESS": 2})
    there = search("--cluster", address)
    assert cluster.runs(0) + cluster.runs(1) <= there.report["runs"]
    assert min(cluster.runs(0), cluster.runs(1)) > 5
    assert not list(tmp_path.glob("cache/*/environments/*"))
    assert not list(tmp_path.glob("worker*/cache/*/scratch/*"))

    assert answer(there) == answer(search()) == (0, [(guilty, [1.6])])


@pytest.mark.slow
def test_a_killed_worker_costs_only_its_unfinished_block(cluster, guilty, search):
    outcome = search("--cluster", cluster.start({}, {"FUSE": 8}))
    assert (cluster.workers[1].poll(), cluster.runs(1)) == (-9, 8)
    assert answer(outcome) == (0, [(guilty, [1.6])])
    assert cluster.runs(0) + cluster.runs(1) <= outcome.report["runs"] + 2


@pytest.mark.slow
def test_workers_fetch_releases_and_receive_a_suite(cluster, project, index, run):
    project.release("1.0", index)
    project.commit(factor=2)
    project.release("2.0", index)
    Path("suite/inner").mkdir(parents=True)
    Path("suite/__init__.py").touch()
    Path("suite/inner/__init__.py").write_text(
        "import demo\ndef track_cost(repr_that_differs):\n    return demo.COST\ntrack_cost.params = [demo.COST]\n"
    )
    outcome = run("compare", "demo", "1.0", "2.0", "--suite", "suite", "--cluster", cluster.start({}, {}))
    assert (outcome.status, outcome.releases) == (1, [("demo", "2.0")])


@pytest.mark.slow
def test_a_nannys_variables_do_not_reach_what_is_measured(cluster, project, run, monkeypatch):
    names = ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_TRIM_THRESHOLD_", "PYTHONHASHSEED"]
    for name in names:
        monkeypatch.delenv(name, raising=False)
    address = cluster.start({}, nanny="--nanny")
    with distributed.Client(address, set_as_default=False) as client:
        (on_worker,) = client.run(lambda: [os.environ.get(name) for name in names]).values()
    assert all(on_worker)

    monkeypatch.setenv("MKL_NUM_THREADS", "3")
    Path("cost.py").write_text(
        f"import os, demo\nseen = [os.environ.get(name) for name in {names}]\n"
        f"assert seen[:4] == [None, '3', None, None] and seen[4] != {on_worker[4]!r}, seen\n"
        "print(f'took {demo.COST:.4f} s')\n"
    )
    guilty = project.commit(factor=2)
    outcome = run("compare", project.folder, "HEAD~1", "HEAD", "--script", "cost.py", "--cluster", address)
    assert answer(outcome) == (1, [(guilty, [2])])


@pytest.mark.slow
def test_a_sweep_shares_its_releases_among_the_workers(tmp_path, cluster):
    with tracking(tmp_path / "tracked") as demo:
        for version in ("1.0", "2.0", "3.0"):
            demo.release(version, factor=2)
        shared = {name: demo.variables[name] for name in ("PYTHONPATH", "PIP_INDEX_URL")}
        logs = [tmp_path / name for name in ("first.log", "second.log")]
        demo.sweep("1.0..", "--rounds", 2, "--cluster", cluster.start(*({**shared, "DEMO_LOG": log} for log in logs)))
        table = bisect_perf.read_history("demo", demo.root)
    assert list(table[table["benchmark"] == RUN]["value"]) == [2, 4, 8]
    assert all(log.exists() for log in logs)
    assert not demo.calls()


@pytest.mark.slow
def test_a_cluster_that_cannot_serve(cluster, guilty, search, monkeypatch):
    monkeypatch.setattr("bisect_perf.measure.cluster.client.WORKERLESS_SECONDS", 0)
    outcome = search("--cluster", cluster.address)
    assert (outcome.status, "has no workers" in outcome.err) == (3, True)

    cluster.start({"FUSE": 3})
    outcome = search("--cluster", cluster.address, "--device", "gpu")
    assert (outcome.status, "No GPU answers" in outcome.err) == (3, True)
    with monkeypatch.context() as patch:
        patch.setattr("bisect_perf.measure.cluster.worker.version", lambda name: "0.0")
        outcome = search("--cluster", cluster.address)
    assert (outcome.status, "Install the same version" in outcome.err) == (2, True)

    outcome = search("--cluster", cluster.address)
    assert (outcome.status, "has no workers" in outcome.err) == (3, True)

    Path("bisect_perf.py").write_text("raise ImportError('not installed here')")
    cluster.workers.clear()
    outcome = search("--cluster", cluster.start({"PYTHONPATH": Path.cwd()}))
    assert (outcome.status, "not installed here" in outcome.err) == (2, True)


@pytest.mark.slow
def test_a_lost_scheduler(cluster, guilty, search, monkeypatch):
    monkeypatch.setattr("bisect_perf.measure.cluster.client.CONNECT_SECONDS", 2)
    monkeypatch.setattr(
        "bisect_perf.report.progress.Progress.measured", lambda self, why, samples: samples and cluster.scheduler.kill()
    )
    outcome = search("--cluster", cluster.start({}))
    assert (outcome.status, "no longer answers" in outcome.err) == (3, True)
    assert "Traceback" not in outcome.err


def test_a_wrong_address(guilty, search, monkeypatch):
    monkeypatch.setattr("bisect_perf.measure.cluster.client.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcome = search("--cluster", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert (outcome.status, "No scheduler answers" in outcome.err) == (3, True)
    # A client that failed takes a lock of Dask's as it is collected, which would block the start of the next one.
    gc.collect()
    for address in ("", "tpc://127.0.0.1:1", "127.0.0.1:port"):
        outcome = search("--cluster", address)
        assert (outcome.status, "dask scheduler" in outcome.err) == (2, True)
        gc.collect()


@pytest.mark.slow
def test_without_the_option_nothing_of_dask_is_imported(project):
    project.commit(factor=3)
    code = (
        "import sys; from bisect_perf import cli; status = cli.run(sys.argv[1:]); "
        "print(status, sorted({name.split('.')[0] for name in sys.modules} & {'dask', 'distributed', 'tornado'}))"
    )
    command = [sys.executable, "-c", code, project.folder, "HEAD~1", "HEAD", "--script", "cost.py"]
    assert subprocess.check_output([*command, "--no-explain"], text=True).splitlines()[-1] == "0 []"


def test_without_dask_the_option_names_the_extra(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = run("demo", "1", "2", "--cluster", "tcp://127.0.0.1:1")
    assert (outcome.status, "[dask]" in outcome.err) == (2, True)


def test_only_the_files_that_a_script_uses_travel():
    Path("data").mkdir()
    Path("data/table.csv").write_text("1,2")
    Path("data/loop").symlink_to(Path("data").resolve())
    Path("private.txt").write_text("stays here")
    Path("cost.py").write_text("open('data/table.csv')")
    payload = WorkloadPayload.of(open_workload(WorkloadSpec(script=Path("cost.py")), Cache()))
    assert not payload.workload.files.paths
    with Cache().scratch() as folder:
        assert set(payload.open(folder).files.paths) == {"cost.py", "data"}
        assert {str(path.relative_to(folder)) for path in folder.rglob("*.*")} == {"cost.py", "data/table.csv"}


def test_the_reference_point_ends_once_the_workers_are_known_and_returns_for_a_new_one():
    speeds = WorkerSpeeds()
    fast, slow, new = (Sample(None, "time", worker=name) for name in ("fast", "slow", "new"))
    for burst in (0.0, 0.5, 0.0):
        assert not speeds.known(["time"])
        speeds.add(fast, 3.0)
        speeds.add(slow, 4.0 + burst)
        speeds.review([fast, slow])
    assert speeds.known(["time"])
    assert [speeds.of(sample) for sample in (fast, slow, new)] == [0.0, 1.0, 0.0]
    speeds.review([fast, new])
    assert not speeds.known(["time"])


def test_in_simulation_more_workers_of_mixed_speed_answer_sooner():
    runs = {workers: [simulate(workers, True, 3.0, 100, seed) for seed in range(3)] for workers in (1, 4, 16)}
    assert all(run.exact for each in runs.values() for run in each)
    one, four, sixteen = (sum(run.elapsed for run in each) for each in runs.values())
    assert one > sixteen < four


@pytest.mark.slow
def test_workers_time_patches(cluster, project, run):
    project.commit(files={"demo/work.py": "FACTOR = 1\nOTHER = 1\n"})
    project.commit(files={"demo/work.py": "FACTOR = 9\nOTHER = 2\n"})
    options = ("--script", "cost.py", "--no-explain", "--reduce", "--cluster", cluster.start({}))
    [culprit] = run(project.folder, "HEAD^", "HEAD", *options).report["culprits"]
    assert "-FACTOR = 9\n+FACTOR = 1\n OTHER = 2\n" in culprit["reduction"]["patch"]
