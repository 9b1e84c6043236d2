"""Runs tests/workloads, which check what each workload computes, inside measured environments."""

import subprocess
import sys

import pytest

from bisect_perf.profiles import profile, profiles
from bisect_perf.tracking.lock_table import LockTable
from tracked import REPOSITORY


@pytest.mark.slow
@pytest.mark.parametrize("package", profiles())
def test_the_workloads_compute_the_right_thing(package, real_cache):
    newest = LockTable(REPOSITORY, package).versions[-1]
    tests = f"tests/workloads/test_{profile(package).suite_prefix.rstrip('_')}.py"
    environment = ["env", package, newest, "--with", "pytest", "--cache-dir", real_cache]
    command = [sys.executable, "-m", "bisect_perf", *environment, "--", "python", "-m", "pytest", "-q", tests]
    done = subprocess.run([*command, "-p", "no:cacheprovider"], cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout + done.stderr
