"""Containers, batch jobs, forks, and other searches on the same machine."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from bisect_perf.system import limits, processes


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/job/step", {"job/memory.max": "1000000", "job/step/memory.max": "max", "job/cpu.max": "150000 100000"}),
        (
            "4:memory:/job\n3:cpu,cpuacct:/job",
            {
                "memory/job/memory.limit_in_bytes": "1000000",
                "cpu/job/cpu.cfs_quota_us": "50000",
                "cpu/job/cpu.cfs_period_us": "100000",
            },
        ),
    ],
    ids=["version 2", "version 1"],
)
def test_the_limits_of_a_cgroup_and_of_those_above_it(tmp_path, monkeypatch, groups, files):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (limits.cores(tmp_path), limits.memory(tmp_path) > 10**6) == (64, True)
    for name, text in {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{n}": t for n, t in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert (limits.cores(tmp_path), limits.memory(tmp_path)) == (1, 10**6)


@pytest.mark.parametrize(("each", "ending"), [(0, "exited"), (100, "out of memory")])
def test_memory_that_forks_share_counts_once(each, ending):
    code = "import os, time\nheld = b'x' * 100 * 2**20\nos.fork(), os.fork()\n"
    code += f"own = b'y' * {each} * 2**20\ntime.sleep(1.5)"
    with processes.start([sys.executable, "-c", code], processes.Launch(os.environ)) as running:
        processes.watch([running], 30, 250 * 2**20)
        assert running.finish().ending == ending


@pytest.mark.every_process
def test_a_wait_for_another_search_names_it_and_ends_with_the_budget(project, search):
    project.commit(factor=3)
    hold = "import sys\nfrom bisect_perf.system.locks import host\n"
    hold += "with host(alone=True):\n    print(flush=True)\n    sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        outcome = search("--budget", "1s")
    assert (outcome.status, "waiting for another search" in outcome.err) == (3, True)
    assert f"process {other.pid} of" in outcome.err or not Path("/proc/locks").exists()
