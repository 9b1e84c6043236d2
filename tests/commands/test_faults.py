"""What goes wrong around a search: signals, rivals, wild benchmarks, the index and the disk."""

import errno
import json
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

import psutil
import pytest

from bisect_perf.history import transport
from bisect_perf.measure import executor
from bisect_perf.system.budget import Budget
from bisect_perf.system.cache import Cache
from projects import Project, printing


@pytest.fixture
def culprit(project):
    project.commits(1)
    culprit = project.commit(factor=3)
    project.commits(1)
    return culprit


def start(project, *options):
    command = [sys.executable, "-m", "bisect_perf", project.folder, project.first, "HEAD", "--script", "cost.py"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*command, "--no-explain", "--json", "-", *options], text=True, **pipes)


def commits(search):
    out, err = search.communicate(timeout=300)
    assert search.returncode == 0, err
    return [culprit["commit"] for culprit in json.loads(out)["culprits"]]


def stored():
    with suppress(sqlite3.Error), closing(sqlite3.connect(Cache().root / "samples/samples.sqlite")) as database:
        return set(database.execute("SELECT key, samples FROM blocks"))
    return set()


def survivors(tmp_path):
    """The processes that were started for this test and still run."""

    def ours(process):
        with suppress(psutil.Error):
            lock = process.environ().get("BISECT_PERF_LOCK", "")
            return process.pid != os.getpid() and lock == str(tmp_path / "host.lock")

    return [process for process in psutil.wait_procs(list(filter(ours, psutil.process_iter())), 10)[1] if ours(process)]


@pytest.mark.parametrize("times", [6, pytest.param(50, marks=pytest.mark.exhaustive)])
@pytest.mark.own_cache
@pytest.mark.slow
def test_a_killed_search_goes_on_and_loses_nothing(project, tmp_path, times):
    project.commits(10)
    culprits = [project.commit(factor=1.5) for _ in range(times // 3)]
    rng, kept = random.Random(0), set()
    for _ in range(times):
        search = start(project)
        search.stderr.readline()  # It has begun.
        time.sleep(rng.uniform(0, 1))
        search.send_signal(sent := rng.choice([signal.SIGKILL, signal.SIGINT]))
        _, err = search.communicate()
        assert search.returncode in (0, 130, -sent), err
        assert not survivors(tmp_path)
        assert kept <= (kept := stored())
    assert commits(start(project)) == culprits
    assert kept <= stored()


@pytest.mark.slow
@pytest.mark.parametrize("caches", [("one", "one"), ("one", "two")], ids=["one cache", "two caches"])
def test_two_searches_at_once_never_time_together(project, culprit, tmp_path, caches):
    log = tmp_path / "log"
    note = f"with open({str(log)!r}, 'a') as log: print(%r, file=log)\n"
    Path("cost.py").write_text(note % "in" + "import time; time.sleep(0.02)\n" + printing("demo") + note % "out")
    searches = [start(project, "--reduce", "--cache-dir", tmp_path / cache) for cache in caches]
    assert [commits(search) for search in searches] == [[culprit], [culprit]]
    assert all(one != other for one, other in pairwise(log.read_text().split()))


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("import ctypes; ctypes.string_at(0)", "killed by signal 11"),
        ("import os; os._exit(9)", "exited with status 9"),
        ("input()", "EOFError"),
        ("import time; held = b'x' * 2**28; time.sleep(60)", "--max-memory"),
        ("import time; time.sleep(600)", "times out on both versions"),
    ],
    ids=["crash", "exit", "standard input", "memory", "hang"],
)
def test_a_wild_benchmark_gets_a_message(culprit, search, tmp_path, code, said):
    Path("cost.py").write_text(code)
    outcome = search("--max-memory", "0.2", "--timeout", "1" if "600" in code else "60")
    assert outcome.status == 3
    assert said in outcome.err
    assert not survivors(tmp_path)


@pytest.mark.every_process
@pytest.mark.parametrize(
    "code",
    [
        "import subprocess; subprocess.Popen(['sleep', '600'])",
        "import subprocess; subprocess.Popen(['sleep', '600'], start_new_session=True)",
        "for _ in range(20): print('x' * 2**20)",
    ],
    ids=["child", "daemon", "flood"],
)
@pytest.mark.slow
def test_an_untidy_benchmark_is_measured_and_cleaned_up_after(culprit, search, tmp_path, code):
    Path("cost.py").write_text(f"{code}\n{printing('demo')}")
    assert search().commits == [culprit]
    assert not survivors(tmp_path)


@pytest.mark.slow
def test_a_timeout_at_the_bad_end_is_a_lower_bound(project, search):
    culprit = project.commit(files={"demo/slow.py": "import time\ntime.sleep(600)\n"})
    Path("cost.py").write_text("import demo\n")
    outcome = search("--timeout", "1")
    assert outcome.commits == [culprit]
    assert outcome.report["culprits"][0]["changes"][0]["interval"][1] is None


@pytest.fixture
def released(project, index, run, monkeypatch):
    monkeypatch.setattr(transport, "PAUSES", (0, 0))
    monkeypatch.setattr(transport, "TIMEOUT", 1)
    index.publish("engine", "1.0", "")
    for version, cost in (("1.0", 1), ("2.0", 3)):
        index.publish("demo", version, f"COST = {cost}\n", ["engine"])
    return lambda *options: run("demo", "1.0", "2.0", "--script", "cost.py", "--no-explain", *options)


@pytest.mark.parametrize("fault", ["down", "silent", "cut"])
@pytest.mark.own_cache
@pytest.mark.slow
def test_a_faulty_index_is_tried_a_few_times_and_then_named(released, index, fault):
    index.fault = fault
    outcome = released()
    assert outcome.status == 3
    assert "after 3 tries" in outcome.err
    assert len(index.requests) <= 4
    index.fault = None
    assert released().releases == [("demo", "2.0")]


@pytest.mark.own_cache
@pytest.mark.slow
def test_a_cached_search_works_offline(released, index, tmp_path):
    first = released()
    index.fault = "down"
    for page in (tmp_path / "cache/v1/pages").iterdir():
        os.utime(page, (0, 0))
    assert released().report["culprits"] == first.report["culprits"]
    assert released("--fresh").releases == [("demo", "2.0")]


@pytest.mark.own_cache
def test_credentials_reach_the_index_and_nothing_else(released, index, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", index.url.replace("://", "://someone:hunter2@"))
    outcome = released()
    assert outcome.releases == [("demo", "2.0")]
    assert index.requests[0][1].startswith("Basic ")
    index.fault = "down"
    assert "hunter2" not in outcome.out + outcome.err + released("--cache-dir", tmp_path / "other").err
    files = (path for path in (tmp_path / "cache").rglob("*") if path.is_file() and not path.is_symlink())
    assert not [path for path in files if b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize(
    "pattern", ["wheels/*/*/*.whl", "revisions/*/demo.py", "samples/*.sqlite", "pages/*", "resolutions/*"]
)
@pytest.mark.own_cache
@pytest.mark.slow
def test_a_damaged_cache_entry_is_made_anew(released, tmp_path, pattern):
    released()
    damaged = list((tmp_path / "cache/v1").glob(pattern))
    for path in damaged:
        path.write_text("COST = 1  # " + "damaged " * 200)
    assert damaged
    assert released("--fresh").releases == [("demo", "2.0")]


@pytest.mark.own_cache
def test_a_full_disk_gets_a_message_and_blames_nobody(culprit, search, monkeypatch):
    def full(path, *arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))

    with monkeypatch.context() as disk:
        disk.setattr(Path, "write_text", full)
        outcome = search()
    assert (outcome.status, outcome.out) == (3, "")
    assert "No space left on device" in outcome.err
    assert search().commits == [culprit]


@pytest.mark.slow
def test_a_spent_budget_gives_the_range_so_far(project, search, monkeypatch):
    project.commits(9)
    culprit = project.commit(factor=3)
    project.commits(20)
    clock, measure = [time.monotonic()], executor.run_block

    def taking_a_minute_to_narrow(runner, block, *arguments):
        clock[0] += 60 * (block.points[0].revision.commit not in (project.first, project.git("rev-parse", "HEAD")))
        return measure(runner, block, *arguments)

    monkeypatch.setattr(executor, "run_block", taking_a_minute_to_narrow)
    monkeypatch.setattr("bisect_perf.pipeline.setup.Budget", partial(Budget, clock=lambda: clock[0]))
    outcome = search("--budget", "150s")
    assert (outcome.status, outcome.report["verdict"], outcome.commits) == (3, "inconclusive", [])
    candidates = outcome.report["narrowed"]["candidates"]
    assert culprit in candidates
    assert len(candidates) < 16
    assert search().commits == [culprit]


def test_odd_paths_refs_and_subjects_do_no_harm(index, run, tmp_path):
    project = Project(tmp_path / "mon dépôt")
    project.git("update-ref", "refs/tags/--output=x", project.first)
    culprit = project.commit("\x1b[2J\x07Slow [bold]down | <b>@all</b>", factor=3)
    Path("mon coût.py").write_text(printing("demo"))
    options = ("--script", "mon coût.py", "--cache-dir", tmp_path / "un cache é", "--out", "où ça", "--no-explain")
    outcome = run("find", *options, "--", project.folder, "--output=x", "HEAD")
    assert outcome.commits == [culprit]
    assert "Slow [bold]down | <b>@all</b>" in outcome.out
    assert not {"\x1b", "\x07"} & set(outcome.out + outcome.err)
    assert r"Slow \[bold\]down \| \<b\>@<!---->all" in Path("où ça/report.md").read_text()
    assert not list(tmp_path.rglob("x"))


@pytest.mark.slow
@pytest.mark.own_cache
def test_the_cache_is_shown_and_pruned(culprit, search, run, tmp_path):
    search()
    assert "revisions" in run("cache").out
    assert "Removed 0 entries" in run("cache", "--prune", "1").err
    run("cache", "--prune", "0")
    assert not list((tmp_path / "cache/v1/revisions").iterdir())
    assert search().commits == [culprit]
    shutil.rmtree(tmp_path / "cache")
    assert run("cache").status == 0
