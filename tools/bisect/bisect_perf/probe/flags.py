"""Adding XLA flags to a process, to try whether they help. A `.pth` file starts this where `ADDED_FLAGS` is set."""

from __future__ import annotations

import os
from collections.abc import Callable

ADDED_FLAGS = "BISECT_PERF_XLA_FLAGS"


def start() -> None:
    """XLA reads the process's own variables, so whatever a reproducer puts in `XLA_FLAGS` gets ours after it."""
    put, added = os.putenv, os.environ[ADDED_FLAGS]

    def putenv(name: bytes | str, value: bytes | str) -> None:
        put(name, f"{os.fsdecode(value)} {added}" if os.fsdecode(name) == "XLA_FLAGS" else value)

    def unsetenv(name: bytes | str, unset: Callable[[bytes | str], None] = os.unsetenv) -> None:
        putenv(name, "") if os.fsdecode(name) == "XLA_FLAGS" else unset(name)

    if os.putenv.__module__ != __name__:  # Python may read a `.pth` file twice.
        vars(os).update(putenv=putenv, unsetenv=unsetenv)
        putenv("XLA_FLAGS", os.environ.get("XLA_FLAGS", ""))
