"""Call stacks, as lists of numbers into one table of places."""

from __future__ import annotations

import os
from types import CodeType, FrameType
from typing import Iterable, Iterator, Tuple

Place = Tuple[CodeType, int]
_HIDDEN = (os.path.dirname(os.path.dirname(__file__)), "<frozen ")


def places(frame: FrameType | None) -> Iterator[Place]:
    """Innermost first."""
    while frame:
        yield frame.f_code, frame.f_lineno or frame.f_code.co_firstlineno
        frame = frame.f_back


def is_hidden(code: CodeType) -> bool:
    return code.co_filename.startswith(_HIDDEN)


class Frames:
    def __init__(self) -> None:
        self._numbers: dict[tuple[str, int], int] = {}

    def stack(self, found: Iterable[Place]) -> tuple[int, ...]:
        numbers = self._numbers
        return tuple(
            numbers.setdefault((code.co_filename, line), len(numbers)) for code, line in found if not is_hidden(code)
        )

    @property
    def table(self) -> list[tuple[str, int]]:
        return list(self._numbers)
