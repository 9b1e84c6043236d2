import errno
import fcntl
import os
import stat
import subprocess
import sys

import pytest

import bisect_perf
from bisect_perf.commands import find
from bisect_perf.errors import InputError
from bisect_perf.system.cache import Cache
from bisect_perf.system.locks import locked

pytestmark = pytest.mark.own_cache


def test_locks_work_under_the_rules_of_nfs(tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", fcntl.lockf)  # NFS turns one into the other.
    for mode in (fcntl.LOCK_EX, fcntl.LOCK_SH, fcntl.LOCK_EX):
        with locked(tmp_path / "lock", mode):
            assert stat.S_IMODE((tmp_path / "lock").stat().st_mode) == 0o666


def test_a_lock_that_only_another_user_may_write_still_excludes(tmp_path, monkeypatch):
    (path := tmp_path / "lock").touch()
    real = os.open

    def read_only(path, flags):
        if flags & os.O_RDWR and not flags & os.O_EXCL:
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path, flags)

    monkeypatch.setattr(os, "open", read_only)
    with locked(path), pytest.raises(BlockingIOError), locked(path, fcntl.LOCK_EX | fcntl.LOCK_NB):
        pass


def test_a_cache_in_use_is_not_pruned(run):
    entry = Cache().entry("wheels", "key", lambda folder: None)
    with Cache().in_use():
        outcome = run("cache", "--prune", "0")
    assert (outcome.status, entry.exists()) == (0, True)
    assert "Removed nothing, because a running command" in outcome.err
    assert "Removed 1 entries" in run("cache", "--prune", "0").err


def test_a_call_holds_its_cache_until_it_ends_even_by_an_error(tmp_path, monkeypatch):
    cache = Cache(tmp_path / "chosen")

    def prune_and_fail(*arguments):
        raise InputError(f"pruned {cache.prune(0)}")

    monkeypatch.setattr(find, "open_package", prune_and_fail)
    with pytest.raises(InputError, match="pruned None"):
        bisect_perf.find("demo", "1", "2", bisect_perf.Options(cache_dir=tmp_path / "chosen"))
    assert cache.prune(0) == 0


@pytest.mark.slow
def test_a_command_that_runs_in_an_environment_holds_the_cache(project):
    tool = (sys.executable, "-m", "bisect_perf")
    source = f"PYTHONPATH={os.environ.get('PYTHONPATH', '')}"
    command = [*tool, "env", project.folder, "HEAD", "--", "env", source, *tool, "cache", "--prune", "0"]
    assert "Removed nothing" in subprocess.run(command, capture_output=True, text=True).stderr
