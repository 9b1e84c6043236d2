"""The standard input that the command was given, which each run of a reproducer gets too."""

import os
import select
import sys
from contextlib import suppress

from bisect_perf.errors import InputError

_MOST_BYTES = 2**30  # It is held in memory.
_PATIENCE_SECONDS = 1.0  # A pipe may stay open and empty for ever, as under ssh or some CI systems.


def _read(most: int, seconds: float) -> bytes:
    with suppress(OSError, ValueError, AttributeError):  # It may be closed, or replaced by what is no file.
        if not os.isatty(sys.stdin.fileno()) and select.select([sys.stdin], [], [], seconds)[0]:
            return sys.stdin.buffer.read(most)
    return b""


def given() -> bytes:
    data = _read(_MOST_BYTES + 1, _PATIENCE_SECONDS)
    if len(data) > _MOST_BYTES:
        raise InputError("Standard input holds more than 1 GiB.", "Put it in a file that the reproducer opens.")
    return data


def came_late() -> bool:
    """Whether a pipe that was silent at first has brought something since."""
    return bool(_read(1, 0.0))
