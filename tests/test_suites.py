"""Runs tests/workloads, which check what each workload computes, inside measured environments."""

import subprocess
import sys

import pytest

from bisect_perf.profiles import profile, profiles
from bisect_perf.tracking.lock_table import LockTable
from tracked import REPOSITORY


def check(package, version, requirements, tests, cache):
    environment = ["env", package, version, *(f"--with={each}" for each in requirements), "--cache-dir", cache]
    command = [sys.executable, "-m", "bisect_perf", *environment, "--", "python", "-m", "pytest", "-q", tests]
    done = subprocess.run([*command, "-p", "no:cacheprovider"], cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout + done.stderr


def file_of(package):
    return f"tests/workloads/test_{profile(package).suite_prefix.rstrip('_')}.py"


@pytest.mark.slow
@pytest.mark.parametrize("package", profiles())
def test_the_workloads_compute_the_right_thing_on_the_pinned_stack(package, real_cache):
    _, first, *others = (REPOSITORY / "tests/workloads/stack.txt").read_text().splitlines()
    check(*first.split("=="), others, file_of(package), real_cache)


@pytest.mark.exhaustive
@pytest.mark.parametrize("package", profiles())
def test_they_do_on_the_newest_recorded_release(package, real_cache):
    check(package, LockTable(REPOSITORY, package).versions[-1], ["pytest"], file_of(package), real_cache)
