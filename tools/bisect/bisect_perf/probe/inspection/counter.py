"""Counting the calls of each Python function."""

from __future__ import annotations

import collections
import contextlib
import cProfile
from typing import Any, Iterator

from .recorder import Recorder


class CallCounter(Recorder):
    def __init__(self, request: dict[str, Any]) -> None:
        super().__init__(request)
        self._profiles: dict[str, cProfile.Profile] = {}
        self._turns: collections.Counter[str] = collections.Counter()

    @contextlib.contextmanager
    def window(self, name: str) -> Iterator[None]:
        if name not in self._profiles:
            self._profiles[name] = cProfile.Profile(subcalls=False, builtins=False)
        self._turns[name] += 1
        with self._profiles[name]:
            yield

    def summary(self) -> dict[str, Any]:
        calls = {
            name: [
                (entry.code.co_filename, entry.code.co_firstlineno, entry.callcount / self._turns[name])
                for entry in profile.getstats()
                if not isinstance(entry.code, str) and not entry.code.co_name.startswith("<")
            ]
            for name, profile in self._profiles.items()
        }
        return {"calls": calls}
