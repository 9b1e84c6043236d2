"""Standard output and error that survive a reader who has left, and an encoding that lacks a character.

Every writer (click, rich, a traceback) goes through them, so none needs a guard of its own.
"""

import codecs
import io
import os
import sys
from typing import Any, TextIO

_HANDLER = "bisect-perf"
_SPINNER = map(chr, range(0x2800, 0x2900))  # The live line's spinner is drawn with Braille patterns.
# A sign that can stand in a table is replaced by a single character, so that the columns stay aligned.
_PLAIN = {"→": "->", "×": "x", "–": "-", "…": "...", "µ": "u", "≥": ">=", "≤": "<=", "·": "-", "\ufffd": "?"}
_PLAIN |= dict.fromkeys(_SPINNER, "*")


class _Outlet(io.FileIO):
    """A descriptor that drops what nobody is left to read, as after `| head -1`."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except ConnectionError:
            return len(data)


def _spelt_plainly(error: UnicodeError) -> tuple[str | bytes, int]:
    """Our own signs become ASCII, a path's undecodable bytes stay as they were, and the rest is escaped."""
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    how = "surrogateescape" if "\udc80" <= character <= "\udcff" else "backslashreplace"
    return _PLAIN.get(character) or character.encode("ascii", how), error.start + 1


def _tolerant(stream: TextIO | None) -> TextIO:
    """Python has no stream for a descriptor that was closed before it started, as by `>&-`."""
    outlet = _Outlet(stream.fileno(), "w", closefd=False) if stream else _Outlet(os.devnull, "w")
    encoding = stream.encoding if stream else "utf-8"
    return io.TextIOWrapper(io.BufferedWriter(outlet), encoding, _HANDLER, line_buffering=True)


def make_tolerant() -> None:
    codecs.register_error(_HANDLER, _spelt_plainly)
    sys.stdout, sys.stderr = _tolerant(sys.stdout), _tolerant(sys.stderr)
