"""Call stacks, as lists of numbers into one table of files and lines."""

from __future__ import annotations

import os
from types import CodeType, FrameType
from typing import Iterable, Iterator, Tuple

CodeLine = Tuple[CodeType, int]
_HIDDEN = (os.path.dirname(os.path.dirname(__file__)), "<frozen ")


def code_lines(frame: FrameType | None) -> Iterator[CodeLine]:
    """The line that each frame of a stack is running, from the innermost frame outwards."""
    while frame:
        yield frame.f_code, frame.f_lineno or frame.f_code.co_firstlineno
        frame = frame.f_back


def is_hidden(code: CodeType) -> bool:
    return code.co_filename.startswith(_HIDDEN)


class Frames:
    def __init__(self) -> None:
        self._numbers: dict[tuple[str, int], int] = {}

    def stack(self, found: Iterable[CodeLine]) -> tuple[int, ...]:
        numbers = self._numbers
        return tuple(
            numbers.setdefault((code.co_filename, line), len(numbers)) for code, line in found if not is_hidden(code)
        )

    @property
    def table(self) -> list[tuple[str, int]]:
        return list(self._numbers)
